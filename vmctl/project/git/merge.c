/* Decides which refs and index entries an undo, a redo or an apply moves. */
#include "project/git/merge.h"

#include "base/files.h"
#include "base/program.h"
#include "project/git/objects.h"
#include "project/layout.h"

VmctlMerge *
vmctl_merge_new (VmctlWorker *worker, const VmctlRepository *repository, GHashTable *found)
{
  VmctlMerge merge = { worker,
                       repository,
                       NULL,
                       worker->request->restore.verb == VMCTL_VERB_UNDO,
                       worker->request->restore.force,
                       found,
                       vmctl_git_values_new (),
                       g_hash_table_new (g_str_hash, g_str_equal),
                       g_array_new (FALSE, FALSE, sizeof (VmctlGitMove)),
                       g_array_new (FALSE, FALSE, sizeof (VmctlGitMove)),
                       g_array_new (FALSE, FALSE, sizeof (VmctlPathOutcome)),
                       g_array_new (FALSE, FALSE, sizeof (VmctlTip)),
                       g_array_new (FALSE, FALSE, sizeof (VmctlTip)) };

  return g_memdup2 (&merge, sizeof merge);
}

void
vmctl_merge_free (VmctlMerge *merge)
{
  g_clear_pointer (&merge->git, vmctl_git_free);
  g_hash_table_unref (merge->after);
  g_hash_table_unref (merge->now);
  g_array_unref (merge->steps);
  g_array_unref (merge->mended);
  g_array_unref (merge->conflicts);
  g_array_unref (merge->branches);
  g_array_unref (merge->dropped);
  g_free (merge);
}

void
vmctl_merge_add_conflict (VmctlMerge *merge, const char *name, VmctlConflict reason,
                          const char *detail)
{
  const char *file = vmctl_git_file_of (name);
  const char *local = vmctl_git_local_name (file);
  gboolean is_ref = g_str_equal (local, "HEAD") || g_str_has_prefix (local, "refs/");
  VmctlPathOutcome conflict = { file, .conflict = reason, .why = g_intern_string (detail),
                                .ref = is_ref ? local : NULL };
  guint count = merge->conflicts->len;

  /* The entries of an index come one after another, and share one conflict. */
  if (count == 0 || g_array_index (merge->conflicts, VmctlPathOutcome, count - 1).path != file)
    g_array_append_val (merge->conflicts, conflict);
}

gboolean
vmctl_merge_read (VmctlMerge *merge, GError **error)
{
  const VmctlRepository *repository = merge->repository;
  g_autofree char *worktrees = vmctl_path (repository->folder, "worktrees");
  g_autoptr (GPtrArray) names = vmctl_list_beneath (merge->worker->target, worktrees);
  g_autoptr (GHashTable) checkouts = g_hash_table_new (g_str_hash, g_str_equal);
  VmctlGit *git = merge->git = vmctl_git_new (VMCTL_JAIL_TARGET, repository->folder, error);

  if (git == NULL || !vmctl_git_read_refs (git, git->folder, "", merge->now, error))
    return FALSE;
  /* A broken worktree has no values, and so conflicts with any move of its own. */
  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *checkout = g_strconcat ("worktrees/", names->pdata[i], "/", NULL);

      vmctl_git_read_refs (git, git->folder, checkout, merge->now, NULL);
    }
  if (repository->made)
    g_hash_table_add (checkouts, (gpointer) g_intern_string (""));
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, repository->moves)
    if (vmctl_git_indexed_path (move->name) != NULL)
      g_hash_table_add (checkouts, (gpointer) vmctl_git_beside (move->name, ""));
  VMCTL_FOREACH_PAIR (checkout, unused, checkouts)
    {
      gboolean may_be_missing = vmctl_moves_whole_worktree (merge->worker, repository, checkout);

      if (!vmctl_git_read_index (git, git->folder, checkout, merge->now,
                                 may_be_missing ? NULL : error)
          && !may_be_missing)
        return FALSE;
    }
  return TRUE;
}

/* The key of a note in "found": "direction" says which way the last run went, and "forced" is there
 * if that run was forced. */
static char *
note_key (const VmctlMerge *merge, const char *note)
{
  return g_strconcat (merge->repository->folder, "//", note, NULL);
}

static char *
found_key (const VmctlMerge *merge, const char *name, gboolean is_new)
{
  return g_strconcat (merge->repository->folder, is_new ? "//new/" : "//old/", name, NULL);
}

static const char *
side_of (const VmctlMerge *merge, const VmctlGitMove *move, gboolean is_new)
{
  g_autofree char *key = found_key (merge, move->name, is_new);
  const char *found = g_hash_table_lookup (merge->found, key);

  if (found == NULL)
    return is_new ? move->new : move->old;
  return *found != '\0' ? g_intern_string (found) : NULL;
}

gboolean
vmctl_merge_was_forced (VmctlMerge *merge)
{
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->repository->moves)
    if (side_of (merge, move, FALSE) != move->old || side_of (merge, move, TRUE) != move->new)
      return TRUE;
  return FALSE;
}

gboolean
vmctl_merge_has_run (VmctlMerge *merge)
{
  g_autofree char *key = note_key (merge, "direction");

  return g_hash_table_contains (merge->found, key);
}

/* Notes the values that the user has put back already, so the opposite run leaves them alone. */
static void
note_arrived (VmctlMerge *merge)
{
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->repository->moves)
    {
      const char *now = g_intern_string (g_hash_table_lookup (merge->now, move->name));

      if (now == side_of (merge, move, !merge->undo) && move->old != move->new)
        g_hash_table_insert (merge->found, found_key (merge, move->name, merge->undo),
                             g_strdup (now != NULL ? now : ""));
    }
}

void
vmctl_merge_note_found (VmctlMerge *merge, const char *first_direction)
{
  g_autofree char *forced = note_key (merge, "forced");
  char *direction = note_key (merge, "direction");
  const char *last = g_hash_table_lookup (merge->found, direction);
  const char *way = merge->undo ? VMCTL_MERGE_OUT : VMCTL_MERGE_IN;

  last = last != NULL ? last : first_direction;
  if (merge->steps->len > 0 && last != NULL && !g_str_equal (last, way))
    note_arrived (merge);
  g_hash_table_insert (merge->found, direction, g_strdup (way));
  if (merge->force)
    g_hash_table_insert (merge->found, g_steal_pointer (&forced), g_strdup (""));
  else if (merge->steps->len > 0)
    g_hash_table_remove (merge->found, forced);
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    {
      g_autofree char *key = found_key (merge, step->name, merge->undo);

      if (step->old == step->middle)
        g_hash_table_remove (merge->found, key);
      else
        g_hash_table_insert (merge->found, g_steal_pointer (&key),
                             g_strdup (step->old != NULL ? step->old : ""));
    }
}

/* A step's "middle" is the value that the session itself has at the step's start, and for an index
 * entry its "new_base" is the commit that the goal belongs with. */
static void
decide (VmctlMerge *merge, const VmctlGitMove *move)
{
  const char *now = g_intern_string (g_hash_table_lookup (merge->now, move->name));
  const char *goal = side_of (merge, move, !merge->undo);
  const char *start = merge->undo ? move->new : move->old;
  gboolean is_mended = merge->undo && merge->repository->wrecked != 0 && now == move->middle;
  gboolean expected = (now == start || now == side_of (merge, move, merge->undo) || is_mended)
                      && !(merge->undo && move->between != NULL);
  VmctlGitMove step = { move->name, now, goal, .middle = is_mended ? now : start };

  if (merge->is_mended && now == goal && start != goal
      && vmctl_git_indexed_path (move->name) == NULL
      && !g_str_equal (move->name, VMCTL_GIT_STASH_REF))
    g_array_append_vals (merge->mended,
                         &(VmctlGitMove){ move->name, start, goal, move->new_base, move->old_base },
                         1);
  /* The stash's entries move one by one, and its ref follows. */
  if (now == goal || g_str_equal (move->name, VMCTL_GIT_STASH_REF)
      || (!expected && vmctl_git_is_remote (move->name)))
    return;
  if (goal == (merge->undo ? move->old : move->new))
    step.new_base = merge->undo ? move->old_base : move->new_base;
  if (!expected && !merge->force && !g_str_has_prefix (move->name, VMCTL_GIT_STASH_PREFIX))
    vmctl_merge_add_conflict (merge, move->name, VMCTL_CONFLICT_MOVED,
                              vmctl_git_indexed_path (move->name));
  else if (goal == NULL && merge->undo && merge->repository->outdated
           && g_str_has_prefix (move->name, "refs/"))
    vmctl_merge_add_conflict (merge, move->name, VMCTL_CONFLICT_OUTDATED, NULL);
  else if (goal == NULL && g_str_equal (vmctl_git_local_name (move->name), "HEAD")
           && !vmctl_moves_whole_worktree (merge->worker, merge->repository, move->name))
    vmctl_merge_add_conflict (merge, move->name, VMCTL_CONFLICT_WRECKED, NULL);
  else
    g_array_append_val (merge->steps, step);
}

static void
work_out_after (VmctlMerge *merge)
{
  VMCTL_FOREACH_PAIR (name, value, merge->now)
    g_hash_table_insert (merge->after, name, value);
  g_hash_table_remove (merge->after, VMCTL_GIT_STASH_REF);
  VMCTL_FOREACH_ELEMENT (VmctlGitMove, step, merge->steps)
    if (step->new != NULL)
      g_hash_table_insert (merge->after, (gpointer) step->name, (gpointer) step->new);
    else
      g_hash_table_remove (merge->after, step->name);
}

/* Neither refs nor an index can have both "a" and "a/b". */
static void
mind_clashes (VmctlMerge *merge)
{
  g_autoptr (GHashTable) fresh = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH_ELEMENT (VmctlGitMove, step, merge->steps)
    if (step->old == NULL)
      g_hash_table_add (fresh, (gpointer) step->name);
  if (g_hash_table_size (fresh) == 0)
    return;
  VMCTL_FOREACH_PAIR (name, value, merge->after)
    {
      g_autofree char *above = g_strdup (name);
      gboolean is_fresh = g_hash_table_contains (fresh, name);

      for (char *slash = NULL; (slash = strrchr (above, '/')) != NULL;)
        {
          *slash = '\0';
          if (g_hash_table_contains (merge->after, above)
              && is_fresh != g_hash_table_contains (fresh, above))
            vmctl_merge_add_conflict (merge, is_fresh ? name : above, VMCTL_CONFLICT_CLASH, NULL);
        }
    }
}

static gboolean
is_moved (const VmctlMerge *merge, const char *name)
{
  return g_strcmp0 (g_hash_table_lookup (merge->now, name),
                    g_hash_table_lookup (merge->after, name))
         != 0;
}

static void
fail_checked_out (VmctlMerge *merge, const char *branch, const char *head)
{
  g_autofree char *checkout = g_path_get_dirname (head);

  vmctl_merge_add_conflict (merge, branch, VMCTL_CONFLICT_CHECKED_OUT,
                            vmctl_git_checkout_length (head) > 0 ? checkout : NULL);
}

/* During a rebase HEAD is on no branch, and a file says which one the rebase will move. */
static void
mind_rebase (VmctlMerge *merge, const char *head)
{
  for (const char *const *name = VMCTL_ARGV ("rebase-merge/head-name", "rebase-apply/head-name");
       *name != NULL; name++)
    {
      g_autofree char *path =
          vmctl_path (merge->repository->folder, vmctl_git_beside (head, *name));
      const VmctlEntry *entry = vmctl_journal_find (merge->worker->journal, path);
      g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
      VmctlState now;

      if (!vmctl_state_read (merge->worker->target, path, &now) || !S_ISREG (now.mode)
          || (entry != NULL
              && (vmctl_time_equal (entry->stored.after.mtime, now.mtime)
                  || vmctl_time_equal (entry->stored.before.mtime, now.mtime)))
          || !vmctl_content_open (merge->worker->target, path, &now, &content))
        continue;

      g_autoptr (GBytes) bytes = vmctl_content_read (&content, PATH_MAX);
      g_autofree char *branch = g_strdup (bytes != NULL ? g_bytes_get_data (bytes, NULL) : "");

      if (is_moved (merge, g_strchomp (branch)))
        fail_checked_out (merge, branch, head);
    }
}

/* A branch doesn't move under a checkout that the user has since put on it. */
static void
mind_checkouts (VmctlMerge *merge)
{
  VMCTL_FOREACH_PAIR (name, value, merge->after)
    {
      const char *branch =
          g_str_equal (vmctl_git_local_name (name), "HEAD") ? vmctl_git_target (value) : NULL;
      g_autofree char *pair = g_strconcat (name, " ", branch, NULL);
      g_autofree char *unborn = g_strconcat (pair, VMCTL_GIT_UNBORN, NULL);

      if (g_str_equal (vmctl_git_local_name (name), "HEAD"))
        mind_rebase (merge, name);
      if (branch == NULL || !is_moved (merge, branch))
        continue;
      if (g_hash_table_contains (merge->after, branch)
              ? !merge->force && !g_hash_table_contains (merge->repository->heads, pair)
              : !g_hash_table_contains (merge->repository->heads, unborn))
        fail_checked_out (merge, branch, name);
    }
}

/* The set of paths in which two commits differ. Either may be NULL, for none. */
static GHashTable *
list_differing (VmctlMerge *merge, const char *one, const char *other)
{
  GHashTable *paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) output = vmctl_git_run (
      merge->git, merge->git->scratch, NULL,
      one != NULL && other != NULL
          ? VMCTL_ARGV ("diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other)
          : VMCTL_ARGV ("ls-tree", "-r", "-z", "--name-only", one != NULL ? one : other),
      NULL);
  const char *path = NULL;

  for (gsize at = 0; output != NULL && (path = vmctl_git_next (output, &at, '\0')) != NULL;)
    g_hash_table_add (paths, g_strdup (path));
  return paths;
}

/* If the user has committed what the guest staged, taking it out of the index would only stage its
 * reversal, and leave the commit. So that is a conflict. */
static void
mind_commits (VmctlMerge *merge)
{
  g_autoptr (GHashTable) differences =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref);

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    {
      const char *path = vmctl_git_indexed_path (step->name);
      const char *head = vmctl_git_resolve (merge->after, vmctl_git_beside (step->name, "HEAD"));

      if (path == NULL || g_strcmp0 (head, step->new_base) == 0)
        continue;

      g_autofree char *key =
          g_strdup_printf ("%p %p", (gconstpointer) head, (gconstpointer) step->new_base);

      if (!g_hash_table_contains (differences, key))
        g_hash_table_insert (differences, g_strdup (key),
                             list_differing (merge, head, step->new_base));
      if (g_hash_table_contains (g_hash_table_lookup (differences, key), path))
        vmctl_merge_add_conflict (merge, step->name, VMCTL_CONFLICT_COMMITTED, path);
    }
}

void
vmctl_merge_plan (VmctlMerge *merge)
{
  g_autofree char *forced = note_key (merge, "forced");

  VMCTL_FOREACH_ELEMENT (VmctlGitMove, move, merge->repository->moves)
    decide (merge, move);
  work_out_after (merge);
  mind_clashes (merge);
  if (merge->conflicts->len == 0)
    mind_checkouts (merge);
  /* The opposite of a forced run leads to an index that the user had, whatever HEAD is. */
  if (merge->conflicts->len == 0 && !merge->force && !g_hash_table_contains (merge->found, forced)
      && !vmctl_merge_was_forced (merge))
    mind_commits (merge);
}

void
vmctl_merge_gather_objects (VmctlMerge *merge, gboolean is_whole_history)
{
  g_autoptr (GPtrArray) tips =
      is_whole_history ? vmctl_git_list_tips (merge->after) : g_ptr_array_new ();
  g_autoptr (GPtrArray) blobs = g_ptr_array_new ();
  g_autoptr (GPtrArray) holders =
      is_whole_history ? g_ptr_array_new () : vmctl_git_list_tips (merge->now);

  VMCTL_FOREACH_ELEMENT (VmctlGitMove, step, merge->steps)
    vmctl_git_add_ids (step->name, step->new, tips, blobs);
  if (merge->git->borrows || vmctl_git_has_objects (merge->git, tips, blobs, holders))
    return;
  vmctl_git_recover (merge->git, merge->repository);
  if (vmctl_git_has_objects (merge->git, tips, blobs, holders))
    return;
  if (is_whole_history)
    vmctl_merge_add_conflict (merge, "shallow", VMCTL_CONFLICT_NO_OBJECTS, NULL);
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    if (!is_whole_history && step->new != NULL)
      vmctl_merge_add_conflict (merge, step->name, VMCTL_CONFLICT_NO_OBJECTS, NULL);
}

gboolean
vmctl_merge_has_foreign_values (VmctlMerge *merge)
{
  g_autoptr (GHashTable) left = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->repository->moves)
    {
      if (move->old != NULL || move->between != NULL)
        return TRUE;
      g_hash_table_insert (left, (gpointer) move->name, (gpointer) move->new);
    }
  VMCTL_FOREACH_PAIR (name, value, merge->now)
    if (!vmctl_git_is_remote (name) && g_strcmp0 (value, g_hash_table_lookup (left, name)) != 0)
      return TRUE;
  return FALSE;
}
