/* VmctlClient's calls about evidence. */
#include "api/objects-private.h"
#include "history/archive.h"

JsonNode *
vmctl_client_verify (VmctlClient *client, const char *session, const char *digest,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return evidence != NULL
             ? vmctl_object_result (vmctl_evidence_verify (evidence, digest, cancellable, error))
             : NULL;
}

char *
vmctl_client_report (VmctlClient *client, const char *session, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return evidence != NULL ? vmctl_evidence_report (evidence, cancellable, error) : NULL;
}

gboolean
vmctl_client_export (VmctlClient *client, const char *session, const char *path,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return evidence != NULL && vmctl_archive_write (evidence, path, cancellable, error);
}

gboolean
vmctl_client_replay (VmctlClient *client, const char *session, VmctlReplayFunc func,
                     gpointer user_data, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return evidence != NULL && vmctl_evidence_replay (evidence, func, user_data, error)
         && !g_cancellable_set_error_if_cancelled (cancellable, error);
}
