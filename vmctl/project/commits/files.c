/* Says which files a commit changes: a plain one, a merge, or an entry of the stash. */
#include "base/program.h"
#include "evidence/patch.h"
#include "project/commits/work.h"

#include <git2.h>

/* What an octopus merge takes from further parents is listed as its own. */
#define MAX_PARENTS 16

static GHashTable *
index_by_path (const GPtrArray *files)
{
  GHashTable *index = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH (VmctlCommitFile, file, files)
    g_hash_table_insert (index, (gpointer) file->path, file);
  return index;
}

static gboolean
ends_alike (const VmctlCommitFile *a, const VmctlCommitFile *b)
{
  return a->mode == b->mode && g_strcmp0 (a->id, b->id) == 0;
}

static git_merge_file_input
merge_input (GBytes *content)
{
  return (git_merge_file_input){ GIT_MERGE_FILE_INPUT_VERSION, g_bytes_get_data (content, NULL),
                                 g_bytes_get_size (content) };
}

/* Whether @merged is what git makes by itself of its old version and the change @theirs. */
static gboolean
is_plain_merge (VmctlCommitSearch *search, const VmctlCommitFile *merged,
                const VmctlCommitFile *theirs)
{
  guint mode = theirs->mode != theirs->old_mode ? theirs->mode : merged->old_mode;

  if (!S_ISREG (merged->mode) || merged->mode != mode)
    return FALSE;

  g_autoptr (GBytes) base = vmctl_files_read_blob (search, theirs->old_id);
  g_autoptr (GBytes) first = vmctl_files_read_blob (search, merged->old_id);
  g_autoptr (GBytes) second = vmctl_files_read_blob (search, theirs->id);

  if (base == NULL || first == NULL || second == NULL)
    return FALSE;

  git_merge_file_input inputs[] = { merge_input (base), merge_input (first), merge_input (second) };
  git_merge_file_result result = { 0 };
  gboolean is_clean = git_merge_file (&result, &inputs[0], &inputs[1], &inputs[2], NULL) == 0
                      && result.automergeable;
  g_autoptr (GBytes) content = g_bytes_new (result.ptr, result.len);
  VmctlGitId id = vmctl_git_id_of ("blob", content, strlen (merged->id) / 2);

  git_merge_file_result_free (&result);
  return is_clean && g_str_equal (vmctl_git_id_print (&id).text, merged->id);
}

/* Takes out of @files what the parent @other has changed since it parted from @first. An old
 * version that a merge only picks from a parent stays, since no other commit shows that change. */
static void
leave_out_brought (VmctlCommitSearch *search, GPtrArray *files, const char *first,
                   const char *other)
{
  g_autoptr (GString) base = vmctl_git_run (search->git, search->git->scratch, NULL,
                                            VMCTL_ARGV ("merge-base", first, other), NULL);
  gboolean lacked_files = search->lacks_files;
  g_autoptr (GPtrArray) brought =
      vmctl_files_compare (search, base != NULL ? g_strchomp (base->str) : NULL, other);
  g_autoptr (GHashTable) by_path = index_by_path (brought);

  search->lacks_files = lacked_files;
  for (guint i = files->len; i > 0; i--)
    {
      const VmctlCommitFile *file = files->pdata[i - 1];
      const VmctlCommitFile *theirs = g_hash_table_lookup (by_path, file->path);

      if (theirs != NULL && (ends_alike (file, theirs) || is_plain_merge (search, file, theirs)))
        g_ptr_array_remove_index_fast (files, i - 1);
    }
}

GPtrArray *
vmctl_files_of_commit (VmctlCommitSearch *search, const VmctlNode *node)
{
  const char *first = node->parents->len > 0 ? node->parents->pdata[0] : NULL;
  GPtrArray *files = vmctl_files_compare (search, first, node->id);

  for (guint i = 1; i < MIN (node->parents->len, MAX_PARENTS) && files->len > 0
                    && g_get_monotonic_time () < search->deadline;
       i++)
    leave_out_brought (search, files, first, node->parents->pdata[i]);
  vmctl_files_pair_renames (search, files);
  return files;
}

/* The second parent has the index, and the third the untracked files. */
GPtrArray *
vmctl_files_of_stash (VmctlCommitSearch *search, const VmctlNode *node)
{
  const char *head = node->parents->pdata[0];
  GPtrArray *files = vmctl_files_compare (search, head, node->id);
  g_autoptr (GHashTable) by_path = index_by_path (files);
  g_autoptr (GPtrArray) staged = vmctl_files_compare (search, head, node->parents->pdata[1]);
  GPtrArray *all = vmctl_list_new (&vmctl_commit_file_type);

  VMCTL_FOREACH (const VmctlCommitFile, file, staged)
    {
      const VmctlCommitFile *working = g_hash_table_lookup (by_path, file->path);

      if (working == NULL || !ends_alike (working, file))
        g_ptr_array_add (all, vmctl_commit_file_copy (file));
    }
  g_ptr_array_extend_and_steal (all, files);
  if (node->parents->len > 2)
    g_ptr_array_extend_and_steal (all, vmctl_files_compare (search, NULL, node->parents->pdata[2]));
  vmctl_files_pair_renames (search, all);
  return all;
}

/* The patch of @file without its line numbers; NULL if there is none. */
static GString *
describe_edit (VmctlCommitSearch *search, const VmctlCommitFile *file)
{
  g_autoptr (GBytes) old = vmctl_files_read_blob (search, file->old_id);
  g_autoptr (GBytes) new = vmctl_files_read_blob (search, file->id);
  g_autoptr (GString) patch = g_string_new (NULL);

  if (old == NULL || new == NULL)
    return NULL;
  vmctl_patch_append (patch, &(VmctlPatchSide){ file->path, file->old_mode, old },
                      &(VmctlPatchSide){ file->path, file->mode, new });

  GString *edit = g_string_new (NULL);

  for (char *rest = patch->str; rest != NULL;)
    {
      const char *line = strsep (&rest, "\n");

      g_string_append_c (g_string_append (edit, g_str_has_prefix (line, "@@") ? "@@" : line), '\n');
    }
  return edit;
}

static gboolean
is_same_edit (VmctlCommitSearch *search, const VmctlCommitFile *a, const VmctlCommitFile *b)
{
  if (!g_str_equal (a->path, b->path) || g_strcmp0 (a->from, b->from) != 0 || a->mode != b->mode)
    return FALSE;
  if (g_strcmp0 (a->old_id, b->old_id) == 0)
    return ends_alike (a, b);

  g_autoptr (GString) one = describe_edit (search, a);
  g_autoptr (GString) other = describe_edit (search, b);

  return one != NULL && other != NULL && g_string_equal (one, other);
}

gboolean
vmctl_files_are_alike (VmctlCommitSearch *search, const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; a->len == b->len && i < a->len; i++)
    if (!is_same_edit (search, a->pdata[i], b->pdata[i]))
      return FALSE;
  return a->len == b->len;
}
