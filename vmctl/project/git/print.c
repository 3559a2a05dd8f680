/* Prints what a run did to a repository's values, or why it didn't. */
#include "base/files.h"
#include "base/json.h"
#include "project/git/merge.h"
#include "project/journal/history.h"

static JsonObject *
new_step (const VmctlMerge *merge, const char *name)
{
  JsonObject *line = vmctl_json_new ("is", "step");
  g_autofree char *path = vmctl_path (merge->repository->folder, name);

  vmctl_json_set_bytes (line, "path", path);
  json_object_set_boolean_member (line, "git", TRUE);
  return line;
}

static void
print_conflict (const VmctlMerge *merge, const VmctlGitConflict *conflict)
{
  g_autoptr (JsonObject) line = new_step (merge, conflict->name);
  const char *local = vmctl_git_local_name (conflict->name);

  json_object_set_string_member (line, "conflict", conflict->reason);
  if (g_str_equal (local, "HEAD") || g_str_has_prefix (local, "refs/"))
    vmctl_json_set_bytes (line, "ref", local);
  if (conflict->detail != NULL)
    vmctl_json_set_bytes (line, "detail", conflict->detail);
  vmctl_history_print (line);
}

static void
print_tips (const VmctlMerge *merge, const char *kind, const GArray *tips)
{
  for (guint i = 0; i < tips->len; i++)
    {
      g_autoptr (JsonObject) line = vmctl_json_new ("is", kind);

      vmctl_json_set_bytes (line, "name", g_array_index (tips, VmctlGitTip, i).name);
      vmctl_json_set_bytes (line, "commit", g_array_index (tips, VmctlGitTip, i).commit);
      vmctl_json_set_bytes (line, "repository", merge->repository->folder);
      vmctl_history_print (line);
    }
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

  for (guint i = 0; i < merge->conflicts->len; i++)
    print_conflict (merge, &g_array_index (merge->conflicts, VmctlGitConflict, i));
  print_tips (merge, "branch", merge->branches);
  print_tips (merge, "dropped", merge->dropped);
  for (guint i = 0; merge->mended != NULL && i < merge->mended->len; i++)
    vmctl_move_print (merge->repository, &g_array_index (merge->mended, VmctlGitMove, i));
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
        vmctl_move_print (merge->repository, &step);
      if (!g_hash_table_add (files, file) || (is_indexed && merge->conflicts->len > 0)
          || by_bytes[is_indexed ? VMCTL_GIT_INDEX : VMCTL_GIT_REFS])
        continue;

      g_autoptr (JsonObject) line = new_step (merge, file);

      json_object_set_string_member (line, "action",
                                     is_own_file && step.new == NULL  ? "remove"
                                     : is_own_file &&step.old == NULL ? "create"
                                                                      : "replace");
      vmctl_history_print (line);
    }
}
