/* VmctlClient's calls about evidence. */
#include "api/objects-private.h"
#include "history/archive.h"
#include "history/redacted.h"
#include "history/signers.h"
#include "history/signing.h"
#include "session/log-reader.h"

gboolean
vmctl_client_read_log (VmctlClient *client, const char *session, gboolean follow, VmctlLogFunc func,
                       gpointer user_data, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return vmctl_return (evidence != NULL
                           && vmctl_session_read_log (evidence->store, evidence->record, follow,
                                                      func, user_data, cancellable, error),
                       error);
}

JsonNode *
vmctl_client_verify (VmctlClient *client, const char *session, const char *digest,
                     GCancellable *cancellable, GError **error)
{
  return vmctl_client_verify_signed (client, session, digest, NULL, cancellable, error);
}

JsonNode *
vmctl_client_verify_signed (VmctlClient *client, const char *session, const char *digest,
                            const char *signers, GCancellable *cancellable, GError **error)
{
  g_autofree char *list = signers != NULL ? vmctl_signers_read (signers, error) : NULL;
  g_autoptr (VmctlEvidence) evidence =
      signers == NULL || list != NULL
          ? vmctl_evidence_open (client->store, session, cancellable, error)
          : NULL;

  if (evidence == NULL)
    return vmctl_return_object (NULL, error);
  evidence->signers = list;
  return vmctl_return_value (vmctl_verification,
                             vmctl_evidence_verify (evidence, digest, cancellable, error), error);
}

JsonNode *
vmctl_client_show_signer (VmctlClient *client, GCancellable *cancellable, GError **error)
{
  return vmctl_return_value (vmctl_own_signer,
                             vmctl_signing_describe (client->store, cancellable, error), error);
}

char *
vmctl_client_report (VmctlClient *client, const char *session, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);
  char *page = evidence != NULL ? vmctl_evidence_report (evidence, cancellable, error) : NULL;

  vmctl_error_publish (error);
  return page;
}

static gboolean
write_export (VmctlClient *client, const char *session, gboolean full, const char *path,
              GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return vmctl_return (
      evidence != NULL
          && vmctl_archive_write (client->store, evidence, full, path, cancellable, error),
      error);
}

gboolean
vmctl_client_export (VmctlClient *client, const char *session, const char *path,
                     GCancellable *cancellable, GError **error)
{
  return write_export (client, session, FALSE, path, cancellable, error);
}

gboolean
vmctl_client_export_full (VmctlClient *client, const char *session, const char *path,
                          GCancellable *cancellable, GError **error)
{
  return write_export (client, session, TRUE, path, cancellable, error);
}

gboolean
vmctl_client_replay (VmctlClient *client, const char *session, VmctlReplayFunc func,
                     gpointer user_data, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return vmctl_return (evidence != NULL && vmctl_redacted_refuse (evidence, "recording", error)
                           && vmctl_evidence_replay (evidence, func, user_data, error)
                           && !g_cancellable_set_error_if_cancelled (cancellable, error),
                       error);
}
