/* Prints vmctl-journal's results, with paths as users know them and conflicts as sentences. */
#include "base/files.h"
#include "project/areas.h"
#include "project/conflicts.h"
#include "project/git/merge.h"
#include "project/layout.h"

#include <stdio.h>

void
vmctl_worker_print (VmctlLineKind kind, gpointer value)
{
  VmctlJobLine line = { kind };

  *vmctl_job_line_value (&line) = value;

  g_autofree char *text = vmctl_value_print (&vmctl_job_line_type, &line);

  puts (text);
}

void
vmctl_worker_print_outcome (VmctlWorker *worker, VmctlLineKind kind, VmctlPathOutcome outcome)
{
  g_autofree char *path = vmctl_share_show_path (worker->share, outcome.path);
  g_autofree char *why =
      kind == VMCTL_LINE_CONFLICT ? vmctl_conflict_explain (outcome.conflict, outcome.why) : NULL;

  outcome.path = path;
  outcome.why = why;
  vmctl_worker_print (kind, &outcome);
}

char *
vmctl_worker_show_repository (VmctlWorker *worker, const char *folder)
{
  static const char worktrees[] = VMCTL_AREA_REPOSITORY "/worktrees/";
  gboolean is_projects_own = g_str_equal (folder, VMCTL_AREA_PROJECT)
                             || g_str_equal (folder, VMCTL_AREA_PROJECT "/.git")
                             || g_str_equal (folder, VMCTL_AREA_REPOSITORY)
                             || (g_str_has_prefix (folder, worktrees)
                                 && strchr (folder + strlen (worktrees), '/') == NULL);

  return is_projects_own ? NULL : vmctl_share_show_path (worker->share, folder);
}

void
vmctl_worker_print_move (VmctlWorker *worker, const VmctlRepository *repository,
                         const VmctlGitMove *move)
{
  gsize checkout_length = vmctl_git_checkout_length (move->name);
  g_autofree char *checkout = g_strndup (move->name, checkout_length > 0 ? checkout_length - 1 : 0);
  g_autofree char *folder = vmctl_path (repository->folder, checkout);
  g_autofree char *shown = vmctl_worker_show_repository (worker, folder);

  vmctl_worker_print (VMCTL_LINE_REF, &(VmctlRefMove){ vmctl_git_ref_name (move->name),
                                                       move->old_base,
                                                       move->new_base,
                                                       { vmctl_git_target (move->old),
                                                         vmctl_git_target (move->new) },
                                                       shown });
}

/* The path of @outcome is one in the repository's own folder. */
static void
print_git_outcome (const VmctlMerge *merge, VmctlLineKind kind, VmctlPathOutcome outcome)
{
  g_autofree char *path = vmctl_path (merge->repository->folder, outcome.path);

  outcome.path = path;
  outcome.git = TRUE;
  vmctl_worker_print_outcome (merge->worker, kind, outcome);
}

void
vmctl_merge_print (const VmctlMerge *merge, const gboolean by_bytes[VMCTL_GIT_UNITS])
{
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);
  g_autofree char *shown = vmctl_worker_show_repository (merge->worker, merge->repository->folder);

  VMCTL_FOREACH_ELEMENT (const VmctlPathOutcome, conflict, merge->conflicts)
    print_git_outcome (merge, VMCTL_LINE_CONFLICT, *conflict);
  VMCTL_FOREACH_ELEMENT (const VmctlTip, tip, merge->branches)
    vmctl_worker_print (VMCTL_LINE_BRANCH, &(VmctlTip){ tip->name, tip->commit, shown });
  VMCTL_FOREACH_ELEMENT (const VmctlTip, tip, merge->dropped)
    vmctl_worker_print (VMCTL_LINE_DROPPED, &(VmctlTip){ tip->name, tip->commit, shown });
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->mended)
    vmctl_worker_print_move (merge->worker, merge->repository, move);
  if (merge->conflicts->len > 0 && !merge->has_moved_refs)
    return;
  for (guint i = 0; i < merge->steps->len; i++)
    {
      VmctlGitMove step = g_array_index (merge->steps, VmctlGitMove, i);
      gboolean is_indexed = vmctl_git_indexed_path (step.name) != NULL;
      const char *file = vmctl_git_file_of (step.name);
      gboolean is_own_file = g_str_equal (file, step.name);

      step.old_base = vmctl_git_resolve (merge->now, step.name);
      step.new_base = vmctl_git_resolve (merge->after, step.name);
      if (!is_indexed)
        vmctl_worker_print_move (merge->worker, merge->repository, &step);
      if (!g_hash_table_add (files, (gpointer) file) || (is_indexed && merge->conflicts->len > 0)
          || by_bytes[is_indexed ? VMCTL_GIT_INDEX : VMCTL_GIT_REFS])
        continue;

      VmctlFileAction action = is_own_file && step.new == NULL     ? VMCTL_FILE_ACTION_REMOVE
                               : (is_own_file && step.old == NULL) ? VMCTL_FILE_ACTION_CREATE
                                                                   : VMCTL_FILE_ACTION_REPLACE;

      print_git_outcome (merge, VMCTL_LINE_RESTORED, (VmctlPathOutcome){ file, action });
    }
}
