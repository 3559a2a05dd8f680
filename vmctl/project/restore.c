/* Has vmctl-journal undo, redo or apply, or list the versions that those have replaced. */
#include "project/restore.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "ipc/message.h"
#include "project/areas.h"
#include "project/changes.h"
#include "project/conflicts.h"
#include "project/held-notes.h"
#include "project/job.h"
#include "project/layout.h"

void
vmctl_changes_add_damage (VmctlRestoreResult *result, const char *damage)
{
  VmctlPathOutcome outcome = { ".", .conflict = VMCTL_CONFLICT_DAMAGED, .why = damage };

  g_ptr_array_add (result->conflicts, vmctl_path_outcome_copy (&outcome));
}

VmctlRestoreResult *
vmctl_changes_restore (const char *dir, const VmctlShare *share, const VmctlRestoreRequest *request,
                       GCancellable *cancellable, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autoptr (VmctlRestoreResult) result = vmctl_restore_result_new ();
  g_autoptr (GPtrArray) conflicts = vmctl_list_new (&vmctl_path_outcome_type);
  g_autoptr (GPtrArray) arrived = vmctl_list_new (&vmctl_path_outcome_type);
  VmctlJob job = { dir,
                   share,
                   { VMCTL_JOB_RESTORE, *request },
                   VMCTL_JOB_READS_WORK
                       | (request->dry_run ? VMCTL_JOB_READS_TARGET
                                           : VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_WRITES_TARGET),
                   { [VMCTL_LINE_RESTORED] = result->changed,
                     [VMCTL_LINE_CONFLICT] = conflicts,
                     [VMCTL_LINE_KEPT] = result->kept,
                     [VMCTL_LINE_ARRIVED] = arrived,
                     [VMCTL_LINE_REF] = result->refs,
                     [VMCTL_LINE_BRANCH] = result->branches,
                     [VMCTL_LINE_DROPPED] = result->dropped } };

  if (!g_file_test (journal, G_FILE_TEST_IS_DIR))
    return vmctl_fail_null (error, INVALID_DATA,
                            "the session's journal is missing, so its changes are not known\nIf "
                            "there is a backup of %s, put it back.",
                            journal);
  /* The seal may fail: a full disk must not stand in the way of an undo. */
  vmctl_changes_seal_late (dir, cancellable);

  vmctl_autofd int lock = vmctl_job_lock (dir, cancellable, error);
  g_autoptr (VmctlJobSummary) summary = lock >= 0 ? vmctl_job_run (&job, cancellable, error) : NULL;
  g_autofree char *damage = summary != NULL ? vmctl_job_describe_damage (&job, summary) : NULL;

  /* If this fails, as on a full disk, the changes merely go on waiting until the next run. */
  if (!request->dry_run)
    vmctl_held_note (dir, arrived,
                     request->verb == VMCTL_VERB_UNDO ? VMCTL_HELD_UNDONE : VMCTL_HELD_APPLIED,
                     NULL);
  /* The damage comes first, since it may explain the other conflicts. */
  if (damage != NULL)
    vmctl_changes_add_damage (result, damage);
  g_ptr_array_extend_and_steal (result->conflicts, g_steal_pointer (&conflicts));
  return summary != NULL ? g_steal_pointer (&result) : NULL;
}

static void
add_outcome (VmctlRestoreResult *result, const VmctlShare *share, VmctlPathOutcome outcome)
{
  gboolean is_conflict = outcome.conflict != VMCTL_CONFLICT_NONE;
  g_autofree char *path = vmctl_share_show_path (share, outcome.path);
  g_autofree char *why =
      is_conflict ? vmctl_conflict_explain (outcome.conflict, outcome.why) : NULL;

  outcome.path = path;
  outcome.why = why;
  outcome.action = is_conflict ? VMCTL_FILE_ACTION_NONE : outcome.action;
  g_ptr_array_add (is_conflict ? result->conflicts : result->changed,
                   vmctl_path_outcome_copy (&outcome));
}

VmctlRestoreResult *
vmctl_changes_apply_running (const char *dir, const VmctlShare *share,
                             const VmctlRestoreRequest *request, GCancellable *cancellable,
                             GError **error)
{
  g_autoptr (VmctlRestoreResult) result = vmctl_restore_result_new ();
  g_autoptr (GError) failure = NULL;
  vmctl_autofd int view = vmctl_message_connect (dir, VMCTL_SHARE_SOCKET, NULL);

  if (view >= 0)
    vmctl_send (view, &vmctl_restore_request_type, request, NULL, 0, &failure);
  while (view >= 0 && failure == NULL)
    {
      g_autoptr (VmctlApplied) applied =
          vmctl_receive_value (view, &vmctl_applied_type, VMCTL_NO_DEADLINE, cancellable, &failure);

      if (applied != NULL && applied->outcomes->len == 0)
        return g_steal_pointer (&result);
      if (applied != NULL)
        VMCTL_FOREACH (const VmctlPathOutcome, outcome, applied->outcomes)
          add_outcome (result, share, *outcome);
    }
  if (view < 0 || vmctl_error_is (failure, CONNECTION_CLOSED))
    return vmctl_fail_null (error, BUSY,
                            "can't reach the session's view of the project, as when the session "
                            "is ending\nRun this again once it has ended.");
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

GPtrArray *
vmctl_changes_versions (const char *dir, const VmctlShare *share, const char *folder,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) versions = vmctl_list_new (&vmctl_saved_version_type);
  VmctlJob job = {
    dir, share, { VMCTL_JOB_VERSIONS }, .lists[VMCTL_LINE_VERSION] = versions, .output = folder
  };
  /* A running session's preserver keeps the lock until the end. */
  gboolean is_running = vmctl_lock_dir_is_held (dir);
  vmctl_autofd int lock = is_running ? -1 : vmctl_job_lock (dir, cancellable, error);
  g_autoptr (VmctlJobSummary) summary =
      is_running || lock >= 0 ? vmctl_job_run (&job, cancellable, error) : NULL;
  g_autofree char *damage = summary != NULL ? vmctl_job_describe_damage (&job, summary) : NULL;

  if (damage != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s\n%s", damage,
                            folder != NULL
                                ? "The versions that are intact have been written."
                                : "With --output, the versions that are intact are still written.");
  return summary != NULL ? g_steal_pointer (&versions) : NULL;
}
