/* VmctlClient's calls about what a session changed. */
#include "project/changes.h"

#include "api/objects-private.h"
#include "base/error.h"
#include "base/json.h"
#include "history/inspect.h"
#include "history/record.h"
#include "history/undo.h"

JsonNode *
vmctl_client_diff (VmctlClient *client, const char *session, const char *only, const char *engine,
                   VmctlDiffFlags flags, GCancellable *cancellable, GError **error)
{
  if (only != NULL && !g_str_equal (only, "project") && !g_str_equal (only, "disk"))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is no part of a diff\nUse project or disk.", only);

  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  if (evidence != NULL)
    evidence->against_clean = (flags & VMCTL_DIFF_AGAINST_CLEAN) != 0;
  return evidence != NULL ? vmctl_object_result (vmctl_evidence_diff (
             evidence, only, engine, (flags & VMCTL_DIFF_PATCHES) != 0, cancellable, error))
                          : NULL;
}

static JsonNode *
restore (VmctlClient *client, const char *session, const char *verb, const char *const *paths,
         VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find_to_change (client->store, session, error);
  VmctlUndo undo = { verb, paths, (flags & VMCTL_RESTORE_FORCE) != 0,
                     (flags & VMCTL_RESTORE_DRY_RUN) != 0 };

  return record != NULL ? vmctl_object_result (
             vmctl_session_restore (client->store, record, &undo, cancellable, error))
                        : NULL;
}

JsonNode *
vmctl_client_undo (VmctlClient *client, const char *session, const char *const *paths,
                   VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, "undo", paths, flags, cancellable, error);
}

JsonNode *
vmctl_client_redo (VmctlClient *client, const char *session, const char *const *paths,
                   VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, "redo", paths, flags, cancellable, error);
}

JsonNode *
vmctl_client_apply (VmctlClient *client, const char *session, const char *const *paths,
                    VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, "apply", paths, flags, cancellable, error);
}

JsonNode *
vmctl_client_list_versions (VmctlClient *client, const char *session, const char *folder,
                            GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  return record != NULL ? vmctl_object_result (
             vmctl_session_versions (client->store, record, folder, cancellable, error))
                        : NULL;
}
