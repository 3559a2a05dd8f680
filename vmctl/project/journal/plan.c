/* Decides the steps of an undo, a redo or an apply. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "project/git.h"
#include "project/journal/steps.h"

/* The library has a sentence for each. */
#define CHANGED "changed"
#define HIDDEN "hidden"
#define NOT_KEPT "not-kept"
#define NOT_EMPTY "not-empty"
#define NO_FOLDER "no-folder"
#define RENAMED "renamed"
#define REPOSITORY "repository"
#define LOCKED "locked"

#define STEP(restore, i) (&g_array_index ((restore)->steps, VmctlStep, i))

gboolean
vmctl_restore_read (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version,
                    VmctlContent *content)
{
  return version.replaced
             ? vmctl_journal_read (restore->replaced, version.state, content)
             : vmctl_history_read (restore->history, step->entry, version.state, content);
}

static VmctlVersion
find_replaced (VmctlRestore *restore, const VmctlStep *step, gboolean for_undo)
{
  g_autofree char *path = vmctl_path (for_undo ? "undo" : "redo", step->entry->path);
  const VmctlEntry *entry = vmctl_journal_find (restore->replaced, path);

  return (VmctlVersion){ entry != NULL ? &entry->stored.before : NULL, TRUE };
}

static gboolean
is_now (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version)
{
  g_auto (VmctlContent) then = VMCTL_NO_CONTENT;
  g_auto (VmctlContent) now = VMCTL_NO_CONTENT;

  if (version.state->mode != step->now.mode)
    return FALSE;
  if (vmctl_state_untouched (version.state, &step->now)
      || (!vmctl_state_has_bytes (version.state) && !vmctl_state_has_bytes (&step->now)))
    return TRUE;
  return version.state->size == step->now.size && vmctl_restore_read (restore, step, version, &then)
         && vmctl_content_open (restore->history->target, step->entry->path, &step->now, &now)
         && vmctl_content_equal (&then, &now);
}

static gboolean
is_kept (const VmctlState *state)
{
  return !vmctl_state_has_bytes (state) || state->content != 0;
}

static gboolean
is_hidden (VmctlRestore *restore, const VmctlStep *step)
{
  const char *name = NULL;
  vmctl_autofd int dir =
      step->now.mode != 0 ? vmctl_open_parent (restore->history->target, step->entry->path, &name)
                          : -1;

  return dir >= 0
         && vmctl_rules_hide (restore->history->rules, step->entry->path, step->now.mode, dir,
                              name);
}

/* The host's `git status` rewrites the index without changing what it lists. */
static gboolean
lists_the_same (const VmctlStep *step, const VmctlState *state)
{
  return step->now.staged != 0 && step->now.staged == state->staged;
}

static void
choose_goal (VmctlRestore *restore, VmctlStep *step)
{
  const VmctlEntry *entry = step->entry;

  step->goal = find_replaced (restore, step, restore->undo);
  if (step->goal.state != NULL)
    return;
  if (!restore->undo)
    step->goal = (VmctlVersion){ &entry->stored.after };
  else
    step->goal =
        (VmctlVersion){ restore->force ? &entry->first->stored.before : &entry->stored.before };
  step->keeps_edit = restore->undo && !restore->force && entry->first != entry
                     && !vmctl_history_same (restore->history, entry, &entry->first->stored.before,
                                             &entry->stored.before);
}

/* What the path is expected to be: the other end from the goal. */
static const VmctlState *
start_of (VmctlRestore *restore, const VmctlStep *step)
{
  return restore->undo ? &step->entry->stored.after : &step->entry->stored.before;
}

static void
decide (VmctlRestore *restore, VmctlStep *step)
{
  const VmctlEntry *entry = step->entry;
  const VmctlState *start = start_of (restore, step);
  VmctlVersion known[] = { { start },
                           find_replaced (restore, step, !restore->undo),
                           { &entry->first->stored.before },
                           { &entry->stored.before } };
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  gboolean expected = FALSE;

  choose_goal (restore, step);

  const VmctlState *goal = step->goal.state;

  if (is_now (restore, step, step->goal))
    {
      step->acts = step->only_times = step->now.mode != 0 && !S_ISDIR (step->now.mode)
                                      && is_kept (goal)
                                      && vmctl_time_equal (step->now.mtime, start->mtime)
                                      && !vmctl_time_equal (step->now.mtime, goal->mtime);
      return;
    }
  /* What the guest left as it was is the user's to change. */
  if (!step->goal.replaced && known[1].state == NULL
      && vmctl_history_same (restore->history, entry, start, goal)
      && (!restore->force || entry->first == entry))
    return;
  step->unsaved = TRUE;
  for (gsize i = 0; step->unsaved && i < G_N_ELEMENTS (known); i++)
    if (known[i].state != NULL && is_now (restore, step, known[i]))
      {
        expected = TRUE;
        step->unsaved = !is_kept (known[i].state);
      }
  /* An interrupted run may have removed a folder, and not yet made the file, or the reverse. */
  if (step->now.mode == 0 && start->mode != 0 && S_ISDIR (start->mode) != S_ISDIR (goal->mode))
    expected = TRUE, step->unsaved = FALSE;
  if (!expected)
    vmctl_state_read_staged (restore->history->target, entry->path, &step->now);
  if (lists_the_same (step, goal))
    return;
  for (gsize i = 0; !expected && i < G_N_ELEMENTS (known); i++)
    if (known[i].state != NULL && lists_the_same (step, known[i].state))
      {
        expected = TRUE;
        step->unsaved = !is_kept (known[i].state);
      }
  if (!expected && is_hidden (restore, step))
    step->conflict = HIDDEN;
  else if (!expected && !restore->force)
    step->conflict = CHANGED;
  else if (!vmctl_restore_read (restore, step, step->goal, &content))
    step->conflict = NOT_KEPT;
  else
    step->acts = TRUE;
}

static void
give_up (VmctlStep *step, const char *conflict)
{
  if (step->acts && !step->only_times)
    step->conflict = conflict;
  step->acts = FALSE;
}

static char *
repository_of (const VmctlStep *step)
{
  gsize length = vmctl_git_folder_length (step->entry->path);

  return length > 0 ? g_strndup (step->entry->path, length) : NULL;
}

static gboolean
is_asked_for (GStrv paths, const char *path, gboolean *used)
{
  gboolean asked = *paths == NULL;

  for (gsize i = 0; paths[i] != NULL; i++)
    if (vmctl_path_within (path, paths[i]))
      asked = used[i] = TRUE;
  return asked;
}

/* With a path go the other end of its rename, the rest of its repository, and the folders above. */
static void
widen_choice (VmctlRestore *restore)
{
  g_autoptr (GArray) changes = vmctl_history_changes (restore->history);
  g_autoptr (GHashTable) repositories =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < changes->len; i++)
    {
      const VmctlChange *change = &g_array_index (changes, VmctlChange, i);
      VmctlStep *to = g_hash_table_lookup (restore->by_path, change->entry->path);
      VmctlStep *from =
          change->from != NULL ? g_hash_table_lookup (restore->by_path, change->from->path) : NULL;

      if (from != NULL)
        from->chosen = to->chosen = from->chosen || to->chosen;
      if (to->chosen && vmctl_git_folder_length (change->entry->path) > 0
          && vmctl_git_is_ref_or_index (change->entry->path))
        g_hash_table_add (repositories, repository_of (to));
    }
  for (guint i = restore->steps->len; i-- > 0;)
    {
      VmctlStep *step = STEP (restore, i);
      g_autofree char *repository = repository_of (step);
      g_autofree char *folder = g_path_get_dirname (step->entry->path);
      VmctlStep *parent = g_hash_table_lookup (restore->by_path, folder);

      step->chosen |= repository != NULL && g_hash_table_contains (repositories, repository);
      if (!step->chosen || parent == NULL || parent->chosen)
        continue;

      const VmctlStoredEntry *stored = &parent->entry->stored;

      parent->chosen = S_ISDIR (stored->before.mode) != S_ISDIR (stored->after.mode)
                       && (S_ISDIR (restore->undo ? stored->before.mode : stored->after.mode)
                           || (restore->undo ? stored->before.mode : stored->after.mode) == 0);
    }
}

static gboolean
choose (VmctlRestore *restore, GError **error)
{
  g_auto (GStrv) paths = vmctl_json_dup_strv (restore->history->request, "paths");
  g_autofree gboolean *used = g_new0 (gboolean, g_strv_length (paths) + 1);

  for (guint i = 0; i < restore->steps->len; i++)
    STEP (restore, i)->chosen = is_asked_for (paths, STEP (restore, i)->entry->path, used);
  for (gsize i = 0; paths[i] != NULL; i++)
    if (!used[i] && strchr (paths[i], '/') != NULL)
      return vmctl_fail (error, NOT_FOUND,
                         "the session did not change %s\n`vmctl session diff` lists what it did.",
                         strchr (paths[i], '/') + 1);
  if (*paths != NULL)
    widen_choice (restore);
  return TRUE;
}

static gboolean
removes_folder (const VmctlStep *step)
{
  return step->acts && S_ISDIR (step->now.mode) && !S_ISDIR (step->goal.state->mode);
}

/* A folder goes only if all in it does. So none goes with a hidden file, or one of the user's. */
static void
keep_full_folders (VmctlRestore *restore)
{
  for (guint i = restore->steps->len; i-- > 0;)
    {
      VmctlStep *step = STEP (restore, i);
      g_autoptr (GPtrArray) names =
          removes_folder (step) ? vmctl_list_beneath (restore->history->target, step->entry->path)
                                : NULL;

      for (guint n = 0; names != NULL && n < names->len && step->acts; n++)
        {
          g_autofree char *path = vmctl_path (step->entry->path, names->pdata[n]);
          const VmctlStep *inner = g_hash_table_lookup (restore->by_path, path);

          if (inner == NULL || !inner->acts || inner->goal.state->mode != 0)
            give_up (step, step->goal.state->mode != 0 ? NOT_EMPTY : NULL);
        }
    }
}

/* Why the refs and index of the repository that @step lies in must stay as they are, or NULL. */
static const char *
find_obstacle (VmctlRestore *restore, const VmctlStep *step, const char *repository)
{
  const char *path = step->entry->path;
  g_autofree char *lock_path = g_strconcat (path, ".lock", NULL);
  VmctlState lock = { 0 };

  /* One that the guest made, and the user has added to since. */
  if (g_str_equal (path, repository))
    return step->chosen && !restore->force && !step->acts && S_ISDIR (step->now.mode)
                   && step->goal.state->mode == 0
               ? REPOSITORY
               : NULL;
  if (!vmctl_git_is_ref_or_index (path)
      || S_ISDIR (step->now.mode | step->entry->stored.after.mode))
    return NULL;
  if (step->conflict != NULL)
    return REPOSITORY;

  const VmctlStep *guests_lock = g_hash_table_lookup (restore->by_path, lock_path);

  if (step->acts && !restore->force && (guests_lock == NULL || !guests_lock->acts))
    vmctl_state_read (restore->history->target, lock_path, &lock);
  return lock.mode != 0 ? LOCKED : NULL;
}

/* Refs and index change all or none. An object goes only with the whole of a repository that the
 * guest made, since the user's later commits may need it. */
static void
mind_repositories (VmctlRestore *restore)
{
  g_autoptr (GHashTable) obstacles = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < restore->steps->len; i++)
    {
      g_autofree char *repository = repository_of (STEP (restore, i));
      const char *obstacle =
          repository != NULL ? find_obstacle (restore, STEP (restore, i), repository) : NULL;

      if (obstacle != NULL)
        g_hash_table_insert (obstacles, g_steal_pointer (&repository), (gpointer) obstacle);
    }
  for (guint i = 0; i < restore->steps->len; i++)
    {
      VmctlStep *step = STEP (restore, i);
      g_autofree char *repository = repository_of (step);

      /* Git touches an object that it would write again, and that was to stay in any case. */
      if (repository != NULL && step->conflict != NULL && step->goal.state->mode == 0
          && vmctl_git_is_object (step->entry->path))
        step->conflict = NULL;
      if (repository == NULL || !step->acts)
        continue;

      const VmctlStep *whole = g_hash_table_lookup (restore->by_path, repository);
      const char *obstacle = g_hash_table_lookup (obstacles, repository);
      gboolean in_objects = strstr (step->entry->path + strlen (repository), "/objects") != NULL
                            && !vmctl_git_is_ref_or_index (step->entry->path);

      if (obstacle != NULL && !(in_objects && step->goal.state->mode != 0))
        give_up (step, vmctl_git_is_ref_or_index (step->entry->path)
                               && !S_ISDIR (step->now.mode | step->goal.state->mode)
                           ? obstacle
                           : NULL);
      else if (step->goal.state->mode == 0 && vmctl_git_is_object (step->entry->path)
               && (whole == NULL || !removes_folder (whole)))
        give_up (step, NULL);
    }
}

/* Whether @folder will be one, or is missing and can be made. */
static gboolean
has_room (VmctlRestore *restore, const char *folder)
{
  const VmctlStep *step = g_hash_table_lookup (restore->by_path, folder);
  g_autofree char *above = g_path_get_dirname (folder);
  VmctlState now;

  if (step != NULL && step->acts)
    return S_ISDIR (step->goal.state->mode);
  return vmctl_state_read (restore->history->target, folder, &now)
         && (S_ISDIR (now.mode)
             || (now.mode == 0 && strchr (folder, '/') != NULL && has_room (restore, above)));
}

static void
mind_parents (VmctlRestore *restore)
{
  for (guint i = 0; i < restore->steps->len; i++)
    {
      VmctlStep *step = STEP (restore, i);
      g_autofree char *folder = g_path_get_dirname (step->entry->path);

      if (step->acts && step->now.mode == 0 && !has_room (restore, folder))
        give_up (step, NO_FOLDER);
    }
}

/* A file that can't get its other name keeps the one that it has. */
static void
mind_renames (VmctlRestore *restore)
{
  gboolean any_conflict = FALSE;

  for (guint i = 0; i < restore->steps->len; i++)
    any_conflict |= STEP (restore, i)->conflict != NULL;

  g_autoptr (GArray) changes = any_conflict ? vmctl_history_changes (restore->history) : NULL;

  for (guint i = 0; changes != NULL && i < changes->len; i++)
    {
      const VmctlChange *change = &g_array_index (changes, VmctlChange, i);

      if (change->from == NULL)
        continue;

      VmctlStep *leaving = g_hash_table_lookup (
          restore->by_path, (restore->undo ? change->entry : change->from)->path);
      const VmctlStep *coming = g_hash_table_lookup (
          restore->by_path, (restore->undo ? change->from : change->entry)->path);

      if (coming->conflict != NULL)
        give_up (leaving, RENAMED);
    }
}

gboolean
vmctl_restore_plan (VmctlRestore *restore, GError **error)
{
  GPtrArray *entries = restore->history->entries;

  g_array_set_size (restore->steps, entries->len);
  for (guint i = 0; i < entries->len; i++)
    {
      STEP (restore, i)->entry = entries->pdata[i];
      g_hash_table_insert (restore->by_path, STEP (restore, i)->entry->path, STEP (restore, i));
    }
  if (!choose (restore, error))
    return FALSE;
  for (guint i = 0; i < entries->len; i++)
    {
      VmctlStep *step = STEP (restore, i);

      if (step->chosen
          && !vmctl_state_read (restore->history->target, step->entry->path, &step->now))
        return vmctl_fail_errno (error, "can't look at %s", step->entry->path);
      if (step->chosen)
        decide (restore, step);
    }
  mind_parents (restore);
  mind_renames (restore);
  keep_full_folders (restore);
  mind_repositories (restore);
  keep_full_folders (restore);
  mind_parents (restore);
  return TRUE;
}
