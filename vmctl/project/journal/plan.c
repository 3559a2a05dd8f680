/* Lays out the steps of an undo, a redo or an apply, and minds how they depend on each other. */
#include "base/error.h"
#include "base/files.h"
#include "project/areas.h"
#include "project/journal/steps.h"

static gboolean
is_asked_for (GStrv paths, const char *path)
{
  for (GStrv each = paths; *each != NULL; each++)
    if (vmctl_path_within (path, *each))
      return TRUE;
  return *paths == NULL;
}

/* Choosing a path also chooses the other end of its rename, the rest of its repository, and the
 * folders above it. */
static void
widen_choice (VmctlRestore *restore)
{
  g_autoptr (GArray) changes = vmctl_worker_list_deltas (restore->worker);
  g_autoptr (GHashTable) repositories = g_hash_table_new (NULL, NULL);

  VMCTL_FOREACH_ELEMENT (const VmctlDelta, change, changes)
    {
      VmctlStep *to = g_hash_table_lookup (restore->by_path, change->entry->path);
      VmctlStep *from =
          change->from != NULL ? g_hash_table_lookup (restore->by_path, change->from->path) : NULL;

      if (from != NULL)
        from->chosen = to->chosen = from->chosen || to->chosen;
      if (to->chosen && to->repository != NULL
          && (to->kind < VMCTL_GIT_UNITS || to->repository->made))
        g_hash_table_add (repositories, (gpointer) to->repository);
    }
  for (guint i = restore->steps->len; i-- > 0;)
    {
      VmctlStep *step = VMCTL_STEP (restore, i);
      g_autofree char *folder = g_path_get_dirname (step->entry->path);
      VmctlStep *parent = g_hash_table_lookup (restore->by_path, folder);

      step->chosen |= g_hash_table_contains (repositories, step->repository);
      if (!step->chosen || parent == NULL || parent->chosen)
        continue;

      const VmctlStoredEntry *stored = &parent->entry->stored;

      parent->chosen = S_ISDIR (stored->before.mode) != S_ISDIR (stored->after.mode)
                       && (S_ISDIR (restore->undo ? stored->before.mode : stored->after.mode)
                           || (restore->undo ? stored->before.mode : stored->after.mode) == 0);
    }
}

/* Whether @journal has a path at or below @path. With @is_replaced, its paths have a prefix. */
static gboolean
mentions (const VmctlJournal *journal, const char *path, gboolean is_replaced)
{
  VMCTL_FOREACH (const VmctlEntry, entry, journal->all)
    if (vmctl_path_within (is_replaced && strchr (entry->path, '/') != NULL
                               ? strchr (entry->path, '/') + 1
                               : entry->path,
                           path))
      return TRUE;
  VMCTL_FOREACH_PAIR (lost, unused, journal->lost)
    if (vmctl_path_within (lost, path))
      return TRUE;
  return FALSE;
}

gboolean
vmctl_restore_check_paths (VmctlRestore *restore, GError **error)
{
  const VmctlWorker *worker = restore->worker;

  for (GStrv path = worker->request->restore.paths; *path != NULL; path++)
    if (strchr (*path, '/') != NULL && !mentions (worker->journal, *path, FALSE)
        && !mentions (worker->held->journal, *path, FALSE)
        && !mentions (restore->replaced, *path, TRUE))
      {
        g_autofree char *shown = vmctl_share_show_path (worker->share, *path);

        return vmctl_fail (error, NOT_FOUND,
                           "the session did not change %s\n`vmctl session diff` lists what it did.",
                           shown);
      }
  return TRUE;
}

static void
choose (VmctlRestore *restore)
{
  GStrv paths = restore->worker->request->restore.paths;

  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    step->chosen = is_asked_for (paths, step->entry->path)
                   && !g_hash_table_contains (restore->pretended, step->entry->path);
  if (*paths != NULL)
    widen_choice (restore);
}

static gboolean
removes_folder (const VmctlStep *step)
{
  return step->acts && S_ISDIR (step->now.mode) && !S_ISDIR (step->goal.state->mode);
}

/* Only a folder that the run empties is removed, so no hidden file or file of the user's is
 * lost. */
static void
keep_full_folders (VmctlRestore *restore)
{
  g_autoptr (GHashTable) parents = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gboolean applies_held = restore->worker->shared != NULL && !restore->undo;

  for (guint i = restore->steps->len; i-- > 0;)
    {
      VmctlStep *step = VMCTL_STEP (restore, i);
      /* A held removal of nothing but a folder would otherwise go on waiting, with no reason given.
       */
      gboolean is_alone = applies_held && !g_hash_table_contains (parents, step->entry->path);
      g_autoptr (GPtrArray) names =
          removes_folder (step) ? vmctl_list_beneath (restore->worker->target, step->entry->path)
                                : NULL;

      for (guint n = 0; names != NULL && n < names->len && step->acts; n++)
        {
          g_autofree char *path = vmctl_path (step->entry->path, names->pdata[n]);
          const VmctlStep *inner = g_hash_table_lookup (restore->by_path, path);

          if (g_hash_table_contains (restore->pretended, path))
            continue;
          if (inner == NULL || !(inner->acts || inner->done) || inner->goal.state->mode != 0)
            vmctl_step_give_up (step, step->goal.state->mode != 0 || is_alone
                                          ? VMCTL_CONFLICT_NOT_EMPTY
                                          : VMCTL_CONFLICT_NONE);
        }
      if (applies_held
          && !vmctl_state_untouched (&step->entry->stored.before, &step->entry->stored.after))
        g_hash_table_add (parents, g_path_get_dirname (step->entry->path));
    }
}

/* Whether @folder will be one, or is missing and can be made. */
static gboolean
has_room (VmctlRestore *restore, const char *folder)
{
  const VmctlStep *step = g_hash_table_lookup (restore->by_path, folder);
  g_autofree char *above = g_path_get_dirname (folder);
  VmctlState now;

  if (step != NULL && (step->acts || step->done))
    return S_ISDIR (step->goal.state->mode);
  return vmctl_state_read (restore->worker->target, folder, &now)
         && (S_ISDIR (now.mode)
             || (now.mode == 0 && strchr (folder, '/') != NULL && has_room (restore, above)));
}

static void
mind_parents (VmctlRestore *restore)
{
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    {
      g_autofree char *folder = g_path_get_dirname (step->entry->path);

      if (step->acts && step->now.mode == 0 && !has_room (restore, folder))
        vmctl_step_give_up (step, VMCTL_CONFLICT_NO_FOLDER);
    }
}

/* A file that can't get its other name keeps the one that it has. */
static void
mind_renames (VmctlRestore *restore)
{
  gboolean any_conflict = FALSE;

  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    any_conflict |= step->conflict != VMCTL_CONFLICT_NONE && step->repository == NULL;

  g_autoptr (GArray) changes = any_conflict ? vmctl_worker_list_deltas (restore->worker) : NULL;

  for (guint i = 0; changes != NULL && i < changes->len; i++)
    {
      const VmctlDelta *change = &g_array_index (changes, VmctlDelta, i);

      if (change->from == NULL)
        continue;

      VmctlStep *leaving = g_hash_table_lookup (
          restore->by_path, (restore->undo ? change->entry : change->from)->path);
      VmctlStep *coming = g_hash_table_lookup (
          restore->by_path, (restore->undo ? change->from : change->entry)->path);

      if (coming->conflict != VMCTL_CONFLICT_NONE)
        vmctl_step_give_up (leaving, VMCTL_CONFLICT_RENAMED);
      /* A later session has changed or moved the file, so it would be in the project twice. */
      if (leaving->conflict == VMCTL_CONFLICT_LATER && coming->acts)
        {
          vmctl_step_give_up (coming, VMCTL_CONFLICT_LATER);
          coming->detail = leaving->detail;
        }
    }
}

/* A file whose other name has lost its entry keeps the name that it has. */
static void
mind_lost_origins (VmctlRestore *restore)
{
  const VmctlJournal *journal = restore->worker->journal;
  g_autoptr (GHashTable) origins = g_hash_table_new (g_int64_hash, g_int64_equal);

  VMCTL_FOREACH (VmctlEntry, entry, journal->all)
    if (!g_hash_table_contains (journal->lost, entry->path))
      g_hash_table_add (origins, &entry->stored.before.origin);
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    {
      const gint64 *origin = &step->entry->stored.after.origin;

      if (*origin != 0 && !g_hash_table_contains (origins, origin))
        vmctl_step_give_up (step, VMCTL_CONFLICT_RENAMED);
    }
}

void
vmctl_restore_mind_others (VmctlRestore *restore)
{
  mind_parents (restore);
  mind_renames (restore);
  keep_full_folders (restore);
  mind_parents (restore);
}

/* Adds an empty entry for @path, unless it has an entry already. */
static void
add_blank (VmctlRestore *restore, GPtrArray *entries, const char *path)
{
  if (vmctl_journal_find (restore->worker->journal, path) != NULL
      || g_hash_table_contains (restore->blanks, path))
    return;

  VmctlEntry *entry = g_new (VmctlEntry, 1);

  *entry = (VmctlEntry){ .path = g_strdup (path), .first = entry };
  g_hash_table_insert (restore->blanks, entry->path, entry);
  g_ptr_array_add (entries, entry);
}

static void
add_tree (VmctlRestore *restore, GPtrArray *entries, const char *folder)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (restore->worker->target, folder);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *path = vmctl_path (folder, names->pdata[i]);

      add_blank (restore, entries, path);
      add_tree (restore, entries, path);
    }
}

/* The entries of the session's paths, and empty ones for the paths that damage took, that earlier
 * runs replaced, or that lie in a repository which the guest made. */
static GPtrArray *
list_entries (VmctlRestore *restore)
{
  VmctlWorker *worker = restore->worker;
  GPtrArray *entries = g_ptr_array_copy (worker->entries, NULL, NULL);

  VMCTL_FOREACH_PAIR (path, unused, worker->journal->lost)
    add_blank (restore, entries, path);
  VMCTL_FOREACH (const VmctlEntry, entry, restore->replaced->all)
    if (worker->shared == NULL
        && (g_str_has_prefix (entry->path, "undo/") || g_str_has_prefix (entry->path, "redo/")))
      add_blank (restore, entries, strchr (entry->path, '/') + 1);
  VMCTL_FOREACH (const VmctlRepository, repository, worker->repositories)
    {
      if (!repository->made)
        continue;
      add_blank (restore, entries, repository->folder);
      add_tree (restore, entries, repository->folder);
    }
  if (entries->len > worker->entries->len)
    g_ptr_array_sort (entries, vmctl_entry_by_path);
  return entries;
}

gboolean
vmctl_restore_plan (VmctlRestore *restore, GError **error)
{
  g_autoptr (GPtrArray) entries = list_entries (restore);

  g_array_set_size (restore->steps, entries->len);
  for (guint i = 0; i < entries->len; i++)
    {
      VmctlStep *step = VMCTL_STEP (restore, i);

      step->entry = entries->pdata[i];
      step->repository = vmctl_moves_find (restore->worker, step->entry->path, &step->kind);
      g_hash_table_insert (restore->by_path, step->entry->path, step);
    }
  choose (restore);
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    {
      if (!step->chosen)
        continue;
      if (!vmctl_state_read (restore->worker->target, step->entry->path, &step->now))
        return vmctl_fail_errno (error, "can't look at %s", step->entry->path);
      vmctl_step_decide (restore, step, restore->force ? VMCTL_FORCED : VMCTL_CAREFUL);
    }
  if (restore->undo && !restore->force && restore->worker->journal->damaged)
    mind_lost_origins (restore);
  return TRUE;
}
