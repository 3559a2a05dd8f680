/* VmctlClient's calls about what a session changed. */
#include "api/objects-private.h"
#include "base/program.h"
#include "history/inspect.h"
#include "history/record.h"
#include "history/undo.h"

JsonNode *
vmctl_client_diff (VmctlClient *client, const char *session, const char *only, const char *engine,
                   VmctlDiffFlags flags, GCancellable *cancellable, GError **error)
{
  if (only != NULL && !g_strv_contains (VMCTL_ARGV ("project", "held", "disk"), only))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is no part of a diff\nUse project, held or disk.", only);

  int chosen = vmctl_enum_parse (vmctl_engines, engine != NULL ? engine : "auto");

  if (chosen < 0)
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "there is no engine '%s'\nChoose ext4, guestfs or auto.", engine);

  gboolean is_quick = (flags & VMCTL_DIFF_QUICK) != 0;
  VmctlExamination how = { only,
                           (VmctlEngine) chosen,
                           .patches = (flags & VMCTL_DIFF_PATCHES) != 0,
                           .counts = (flags & VMCTL_DIFF_LINE_COUNTS) != 0,
                           .against_clean = (flags & VMCTL_DIFF_AGAINST_CLEAN) != 0,
                           .tolerant = is_quick,
                           .disk = is_quick ? VMCTL_DISK_IF_QUICK : VMCTL_DISK_NOW };
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);
  VmctlDiff *diff =
      evidence != NULL ? vmctl_evidence_diff (evidence, how, cancellable, error) : NULL;

  return vmctl_return_value (vmctl_diff, diff, error);
}

static JsonNode *
restore (VmctlClient *client, const char *session, VmctlVerb verb, const char *const *paths,
         const char *const *digests, VmctlRestoreFlags flags, GCancellable *cancellable,
         GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find_to_change (client->store, session, error);
  VmctlRestoreRequest wanted = { verb,
                                 .force = (flags & VMCTL_RESTORE_FORCE) != 0,
                                 .dry_run = (flags & VMCTL_RESTORE_DRY_RUN) != 0,
                                 .leaves_shared = (flags & VMCTL_RESTORE_HELD) != 0,
                                 .paths = (GStrv) paths,
                                 .digests = (GStrv) digests };
  VmctlRestoreResult *result =
      record != NULL ? vmctl_session_restore (client->store, record, &wanted, cancellable, error)
                     : NULL;

  return vmctl_return_value (vmctl_restore_result, result, error);
}

JsonNode *
vmctl_client_undo (VmctlClient *client, const char *session, const char *const *paths,
                   VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, VMCTL_VERB_UNDO, paths, NULL, flags, cancellable, error);
}

JsonNode *
vmctl_client_redo (VmctlClient *client, const char *session, const char *const *paths,
                   VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, VMCTL_VERB_REDO, paths, NULL, flags, cancellable, error);
}

JsonNode *
vmctl_client_apply (VmctlClient *client, const char *session, const char *const *paths,
                    VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, VMCTL_VERB_APPLY, paths, NULL, flags, cancellable, error);
}

JsonNode *
vmctl_client_apply_shown (VmctlClient *client, const char *session, const char *const *paths,
                          const char *const *digests, VmctlRestoreFlags flags,
                          GCancellable *cancellable, GError **error)
{
  const char *const none[] = { NULL };

  return restore (client, session, VMCTL_VERB_APPLY, paths, digests != NULL ? digests : none, flags,
                  cancellable, error);
}

gboolean
vmctl_client_decline (VmctlClient *client, const char *session, const char *const *paths,
                      GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find_to_change (client->store, session, error);

  return vmctl_return (
      record != NULL && vmctl_session_decline (client->store, record, paths, cancellable, error),
      error);
}

JsonNode *
vmctl_client_list_versions (VmctlClient *client, const char *session, const char *folder,
                            GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  VmctlVersionList *versions =
      record != NULL ? vmctl_session_versions (client->store, record, folder, cancellable, error)
                     : NULL;

  return vmctl_return_value (vmctl_version_list, versions, error);
}
