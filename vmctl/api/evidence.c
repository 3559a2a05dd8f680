/* VmctlClient's calls about evidence. */
#include "api/objects-private.h"
#include "history/archive.h"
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
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);
  VmctlVerification *verification =
      evidence != NULL ? vmctl_evidence_verify (evidence, digest, cancellable, error) : NULL;

  return vmctl_return_value (vmctl_verification, verification, error);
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

gboolean
vmctl_client_export (VmctlClient *client, const char *session, const char *path,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return vmctl_return (evidence != NULL && vmctl_archive_write (evidence, path, cancellable, error),
                       error);
}

gboolean
vmctl_client_replay (VmctlClient *client, const char *session, VmctlReplayFunc func,
                     gpointer user_data, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return vmctl_return (evidence != NULL && vmctl_evidence_replay (evidence, func, user_data, error)
                           && !g_cancellable_set_error_if_cancelled (cancellable, error),
                       error);
}
