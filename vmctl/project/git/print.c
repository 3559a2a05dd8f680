/* Prints what a run did to a repository's values, or why it didn't. */
#include "base/files.h"
#include "project/git/merge.h"

/* For the file @name in the repository's own folder. */
static void
print_outcome (const VmctlMerge *merge, VmctlLineKind kind, const char *name,
               VmctlPathOutcome outcome)
{
  g_autofree char *path = vmctl_path (merge->repository->folder, name);

  outcome.path = path;
  outcome.git = TRUE;
  vmctl_worker_print_outcome (merge->worker, kind, outcome);
}

static void
print_conflict (const VmctlMerge *merge, const VmctlGitConflict *conflict)
{
  const char *local = vmctl_git_local_name (conflict->name);
  gboolean is_ref = g_str_equal (local, "HEAD") || g_str_has_prefix (local, "refs/");

  print_outcome (merge, VMCTL_LINE_CONFLICT, conflict->name,
                 (VmctlPathOutcome){ .conflict = conflict->reason,
                                     .why = conflict->detail,
                                     .ref = is_ref ? local : NULL });
}

static void
print_tips (const VmctlMerge *merge, VmctlLineKind kind, const GArray *tips)
{
  g_autofree char *repository =
      vmctl_worker_show_repository (merge->worker, merge->repository->folder);

  VMCTL_FOREACH_ELEMENT (VmctlTip, tip, tips)
    vmctl_worker_print (kind, &(VmctlTip){ tip->name, tip->commit, repository });
}

/* The file that would hold the value, if the repository had one for each ref. */
static char *
file_of (const char *name)
{
  const char *path = vmctl_git_indexed_path (name);

  if (path != NULL)
    return g_strndup (name, (gsize) (path - name) - 1);
  return g_strdup (g_str_has_prefix (name, VMCTL_GIT_STASH_PREFIX) ? VMCTL_GIT_STASH_REF : name);
}

void
vmctl_merge_print (const VmctlMerge *merge, const gboolean by_bytes[VMCTL_GIT_UNITS])
{
  g_autoptr (GHashTable) files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  VMCTL_FOREACH_ELEMENT (VmctlGitConflict, conflict, merge->conflicts)
    print_conflict (merge, conflict);
  print_tips (merge, VMCTL_LINE_BRANCH, merge->branches);
  print_tips (merge, VMCTL_LINE_DROPPED, merge->dropped);
  for (guint i = 0; merge->mended != NULL && i < merge->mended->len; i++)
    vmctl_worker_print_move (merge->worker, merge->repository,
                             &g_array_index (merge->mended, VmctlGitMove, i));
  if (merge->conflicts->len > 0 && !merge->has_moved_refs)
    return;
  for (guint i = 0; i < merge->steps->len; i++)
    {
      VmctlGitMove step = g_array_index (merge->steps, VmctlGitMove, i);
      gboolean is_indexed = vmctl_git_indexed_path (step.name) != NULL;
      char *file = file_of (step.name);
      gboolean is_own_file = g_str_equal (file, step.name);

      step.old_base = vmctl_git_resolve (merge->now, step.name);
      step.new_base = vmctl_git_resolve (merge->after, step.name);
      if (!is_indexed)
        vmctl_worker_print_move (merge->worker, merge->repository, &step);
      if (!g_hash_table_add (files, file) || (is_indexed && merge->conflicts->len > 0)
          || by_bytes[is_indexed ? VMCTL_GIT_INDEX : VMCTL_GIT_REFS])
        continue;

      VmctlFileAction action = is_own_file && step.new == NULL     ? VMCTL_FILE_ACTION_REMOVE
                               : (is_own_file && step.old == NULL) ? VMCTL_FILE_ACTION_CREATE
                                                                   : VMCTL_FILE_ACTION_REPLACE;

      print_outcome (merge, VMCTL_LINE_RESTORED, file, (VmctlPathOutcome){ .action = action });
    }
}
