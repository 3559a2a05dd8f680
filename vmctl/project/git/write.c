/* Has git move a repository's refs, its stash and its index entries. */
#include "base/files.h"
#include "base/program.h"
#include "project/git/merge.h"

#include <fcntl.h>

#define STEP(merge, i) (&g_array_index ((merge)->steps, VmctlGitMove, i))

/* Gives what git printed. Its failure is a conflict of @name. */
static GString *
ask (VmctlMerge *merge, const char *name, const GString *input, const char *const *arguments)
{
  g_autofree char *dir = vmctl_path (merge->git->folder, vmctl_git_beside (name, ""));
  g_autoptr (GError) error = NULL;
  GString *output = vmctl_git_run (merge->git, dir, input, arguments, &error);

  if (output == NULL)
    vmctl_merge_add_conflict (merge, name, VMCTL_CONFLICT_REFUSED, error->message);
  return output;
}

/* With an empty @input there is nothing to do. */
static gboolean
run (VmctlMerge *merge, const char *name, const GString *input, const char *const *arguments)
{
  gboolean is_needed = input == NULL || input->len > 0;
  g_autoptr (GString) output = is_needed ? ask (merge, name, input, arguments) : NULL;

  return !is_needed || output != NULL;
}

static const char *
log_message (const VmctlMerge *merge)
{
  g_autofree char *message =
      g_strdup_printf ("vmctl: %s %s", vmctl_verbs[merge->worker->request->restore.verb],
                       merge->worker->request->restore.session);

  return g_intern_string (message);
}

static const char *
id_or_zeros (const VmctlMerge *merge, const char *id)
{
  static const char zeros[] = "0000000000000000000000000000000000000000000000000000000000000000";

  return id != NULL ? id : zeros + sizeof zeros - 1 - (merge->git->is_sha256 ? 64 : 40);
}

static void
add_update (const VmctlMerge *merge, GString *input, const char *name, const char *old,
            const char *new)
{
  g_string_append_printf (input, "update %s%c%s%c%s%c", name, 0, id_or_zeros (merge, new), 0,
                          id_or_zeros (merge, old), 0);
}

/* Makes all of the updates in @input or none, each only if the ref still has its old value. */
static gboolean
transact (VmctlMerge *merge, const char *name, const GString *input)
{
  return run (merge, name, input,
              VMCTL_ARGV ("update-ref", "-m", log_message (merge), "--no-deref", "-z", "--stdin"));
}

gboolean
vmctl_merge_write_branches (VmctlMerge *merge)
{
  g_autoptr (GString) input = g_string_new (NULL);
  const VmctlTip *branches = (const VmctlTip *) (gpointer) merge->branches->data;

  for (guint i = 0; i < merge->branches->len; i++)
    add_update (merge, input, branches[i].name, NULL, branches[i].commit);
  if (input->len == 0 || transact (merge, branches->name, input))
    return TRUE;
  g_array_set_size (merge->branches, 0);
  return FALSE;
}

static gboolean
is_plain_ref (const VmctlGitMove *step)
{
  return g_str_has_prefix (step->name, "refs/") && vmctl_git_target (step->old) == NULL
         && vmctl_git_target (step->new) == NULL;
}

static void
add_names_above (GHashTable *names, const char *name)
{
  for (const char *slash = strchr (name, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    g_hash_table_add (names, g_strndup (name, (gsize) (slash - name)));
}

static gboolean
is_below_one_of (GHashTable *names, const char *name)
{
  g_autofree char *above = g_strdup (name);

  for (char *slash = NULL; (slash = strrchr (above, '/')) != NULL;)
    if (*slash = '\0', g_hash_table_contains (names, above))
      return TRUE;
  return FALSE;
}

/* One transaction can't remove "a" and make "a/b", so such removals go first. */
static gboolean
write_plain_refs (VmctlMerge *merge)
{
  g_autoptr (GHashTable) made = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) above_made = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) first = g_string_new (NULL);
  g_autoptr (GString) rest = g_string_new (NULL);
  const char *example = NULL;

  VMCTL_FOREACH_ELEMENT (VmctlGitMove, step, merge->steps)
    if (is_plain_ref (step) && step->old == NULL)
      {
        g_hash_table_add (made, (gpointer) step->name);
        add_names_above (above_made, step->name);
      }
  for (guint i = merge->steps->len; i-- > 0;)
    {
      const VmctlGitMove *step = STEP (merge, i);

      if (!is_plain_ref (step))
        continue;
      example = step->name;
      add_update (merge,
                  g_hash_table_contains (above_made, step->name)
                          || is_below_one_of (made, step->name)
                      ? first
                      : rest,
                  step->name, step->old, step->new);
    }
  return example == NULL || (transact (merge, example, first) && transact (merge, example, rest));
}

/* Writes HEAD, a symbolic ref, or one of a worktree's own. */
static gboolean
write_other_ref (VmctlMerge *merge, const VmctlGitMove *step)
{
  const char *name = vmctl_git_local_name (step->name);
  const char *message = log_message (merge);

  if (vmctl_git_target (step->new) != NULL)
    return run (
        merge, step->name, NULL,
        VMCTL_ARGV ("symbolic-ref", "-m", message, "--", name, vmctl_git_target (step->new)));
  return run (merge, step->name, NULL,
              step->new != NULL
                  ? VMCTL_ARGV ("update-ref", "-m", message, "--no-deref", "--", name, step->new)
                  : VMCTL_ARGV ("update-ref", "--no-deref", "-d", "--", name));
}

static gboolean
drop_stash_entry (VmctlMerge *merge, guint position)
{
  g_autofree char *entry = g_strdup_printf (VMCTL_GIT_STASH_REF "@{%u}", position);

  return run (merge, VMCTL_GIT_STASH_REF, NULL,
              VMCTL_ARGV ("reflog", "delete", "--updateref", "--rewrite", entry));
}

static gboolean
drop_from_stash (VmctlMerge *merge, GPtrArray *stash, const char *id)
{
  for (guint position = stash->len; position-- > 0;)
    if (g_str_equal (stash->pdata[position], id))
      {
        if (stash->len > 1 ? !drop_stash_entry (merge, position)
                           : !run (merge, VMCTL_GIT_STASH_REF, NULL,
                                   VMCTL_ARGV ("update-ref", "-d", VMCTL_GIT_STASH_REF, id)))
          return FALSE;
        g_ptr_array_remove_index (stash, position);
      }
  return TRUE;
}

static gboolean
push_on_stash (VmctlMerge *merge, const char *id)
{
  g_autoptr (GString) subject =
      ask (merge, VMCTL_GIT_STASH_REF, NULL, VMCTL_ARGV ("log", "-1", "--format=%s", id, "--"));

  return subject != NULL
         && run (merge, VMCTL_GIT_STASH_REF, NULL,
                 VMCTL_ARGV ("update-ref", "--create-reflog", "-m",
                             *g_strchomp (subject->str) != '\0' ? subject->str : id,
                             VMCTL_GIT_STASH_REF, id));
}

static gint64
time_of (VmctlMerge *merge, const char *id)
{
  g_autoptr (GString) text =
      ask (merge, VMCTL_GIT_STASH_REF, NULL, VMCTL_ARGV ("log", "-1", "--format=%ct", id, "--"));

  return text != NULL ? g_ascii_strtoll (text->str, NULL, 10) : 0;
}

/* Puts @id below the entries that are newer. Those are pushed again before their first copies are
 * dropped, so that none is ever missing. */
static gboolean
add_to_stash (VmctlMerge *merge, GPtrArray *stash, const char *id)
{
  gint64 time = time_of (merge, id);
  guint newer = 0;

  while (newer < stash->len && time_of (merge, stash->pdata[newer]) > time)
    newer++;
  if (!push_on_stash (merge, id))
    return FALSE;
  for (guint i = newer; i-- > 0;)
    if (!push_on_stash (merge, stash->pdata[i]))
      return FALSE;
  for (guint i = 0; i < newer; i++)
    if (!drop_stash_entry (merge, newer + 1))
      return FALSE;
  g_ptr_array_insert (stash, (int) newer, g_strdup (id));
  return TRUE;
}

gboolean
vmctl_merge_write_refs (VmctlMerge *merge)
{
  g_autoptr (GPtrArray) stash = NULL;
  gboolean written = write_plain_refs (merge);

  for (guint i = 0; written && i < merge->steps->len; i++)
    {
      const VmctlGitMove *step = STEP (merge, i);

      if (g_str_has_prefix (step->name, VMCTL_GIT_STASH_PREFIX))
        {
          if (stash == NULL)
            stash = vmctl_git_read_stash (merge->git, merge->git->folder);
          written = step->new != NULL ? add_to_stash (merge, stash, step->new)
                                      : drop_from_stash (merge, stash, step->old);
        }
      else if (!is_plain_ref (step) && vmctl_git_indexed_path (step->name) == NULL
               && !vmctl_moves_whole_worktree (merge->worker, merge->repository, step->name))
        written = write_other_ref (merge, step);
    }
  merge->has_moved_refs = written;
  return written;
}

/* What each of the commands that write an index is given. */
typedef struct
{
  GString *entries;
  GString *intended;
  GString *skipped;
  GString *assumed;
} IndexInput;

/* `git add -N` is the one way to make such an entry, and it needs a file. */
static void
add_intended (VmctlMerge *merge, IndexInput *input, const char *path, guint mode)
{
  g_autofree char *file = vmctl_path (merge->git->files, path);

  if (vmctl_write_file (file, "", 0, NULL))
    chmod (file, mode & S_IXUSR ? 0700 : 0600);
  g_string_append_printf (input->intended, "%s%c", path, 0);
}

static void
add_entry (VmctlMerge *merge, IndexInput *input, const VmctlGitMove *step)
{
  const char *path = vmctl_git_indexed_path (step->name);
  VmctlGitStage stage;

  /* Mode 0 removes every stage of the entry. */
  g_string_append_printf (input->entries, "0 %s\t%s%c", id_or_zeros (merge, NULL), path, 0);
  for (const char *value = step->new; vmctl_git_next_stage (&value, &stage);)
    {
      if (stage.flags & VMCTL_GIT_INTENDED)
        add_intended (merge, input, path, stage.mode);
      else
        g_string_append_printf (input->entries, "%o %s %u\t%s%c", stage.mode, stage.id, stage.stage,
                                path, 0);
      if (stage.flags & VMCTL_GIT_SKIPPED)
        g_string_append_printf (input->skipped, "%s%c", path, 0);
      if (stage.flags & VMCTL_GIT_ASSUMED_UNCHANGED)
        g_string_append_printf (input->assumed, "%s%c", path, 0);
    }
}

/* Takes the steps from *@next on that belong to the same index. */
static gboolean
write_index (VmctlMerge *merge, guint *next)
{
  const char *name = STEP (merge, *next)->name;
  g_autofree char *prefix = g_strndup (name, (gsize) (vmctl_git_indexed_path (name) - name));
  g_autofree char *path = vmctl_path (merge->git->folder, vmctl_git_file_of (name));
  g_autoptr (GString) entries = g_string_new (NULL);
  g_autoptr (GString) intended = g_string_new (NULL);
  g_autoptr (GString) skipped = g_string_new (NULL);
  g_autoptr (GString) assumed = g_string_new (NULL);
  struct stat status;
  gboolean existed = lstat (path, &status) == 0;

  for (; *next < merge->steps->len && g_str_has_prefix (STEP (merge, *next)->name, prefix); ++*next)
    add_entry (merge, &(IndexInput){ entries, intended, skipped, assumed }, STEP (merge, *next));

  gboolean written =
      run (merge, name, entries, VMCTL_ARGV ("update-index", "-z", "--index-info"))
      && run (merge, name, intended,
              VMCTL_ARGV ("add", "-N", "-f", "--pathspec-file-nul", "--pathspec-from-file=-"))
      && run (merge, name, skipped, VMCTL_ARGV ("update-index", "--skip-worktree", "-z", "--stdin"))
      && run (merge, name, assumed,
              VMCTL_ARGV ("update-index", "--assume-unchanged", "-z", "--stdin"));

  /* Git trusts the entries that are older than the index file. It has not compared the user's files
   * here, so the index keeps its old time, and no entry comes to count as older. */
  if (existed)
    utimensat (AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim },
               AT_SYMLINK_NOFOLLOW);
  return written;
}

gboolean
vmctl_merge_write_indexes (VmctlMerge *merge)
{
  for (guint next = 0; next < merge->steps->len;)
    if (vmctl_git_indexed_path (STEP (merge, next)->name) == NULL
        || vmctl_moves_whole_worktree (merge->worker, merge->repository, STEP (merge, next)->name))
      next++;
    else if (!write_index (merge, &next))
      return FALSE;
  return TRUE;
}
