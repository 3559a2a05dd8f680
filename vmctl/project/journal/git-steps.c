/* What an undo, a redo or an apply does with git's own files.
 *
 * The refs go back as the very bytes that they were while the host has not touched them since, and
 * otherwise by value; and so does the index. Both change, or neither. No sound object is removed,
 * since a commit of the user's may need it. A repository that the guest made or removed goes as a
 * whole. */
#include "base/files.h"
#include "project/git/merge.h"
#include "project/journal/steps.h"

gboolean
vmctl_step_is_folder (const VmctlStep *step)
{
  return S_ISDIR (step->now.mode) || S_ISDIR (step->goal.state->mode);
}

gboolean
vmctl_step_matters (const VmctlStep *step)
{
  return step->conflict != VMCTL_CONFLICT_NONE || (step->acts && !step->only_times);
}

void
vmctl_step_leave_alone (VmctlStep *step)
{
  step->acts = step->saves = step->keeps_edit = FALSE;
  step->conflict = VMCTL_CONFLICT_NONE;
}

static gboolean
holds_users_work (VmctlPart *part)
{
  gboolean is_as_left = TRUE;

  VMCTL_FOREACH (const VmctlStep, step, part->steps)
    {
      gboolean differs = step->foreign || step->entry->previous != NULL;

      if (differs && step->kind >= VMCTL_GIT_SETUP && !vmctl_step_is_folder (step)
          && (step->keeps_edit || (step->foreign && step->now.mode != 0)))
        return TRUE;
      is_as_left &= !differs;
    }

  g_autoptr (VmctlMerge) merge = vmctl_merge_new (part->restore->worker, part->repository, NULL);

  return !is_as_left
         && (part->repository->unknown != 0 || !vmctl_merge_read (merge, NULL)
             || vmctl_merge_has_foreign_values (merge));
}

static void
mind_made (VmctlPart *part)
{
  VmctlRestore *restore = part->restore;
  VmctlStep *whole = g_hash_table_lookup (restore->by_path, part->repository->folder);

  if (!restore->undo || !S_ISDIR (whole->now.mode))
    return;
  if (!restore->force && holds_users_work (part))
    {
      vmctl_step_give_up (whole, VMCTL_CONFLICT_NONE);
      whole->conflict = VMCTL_CONFLICT_REPOSITORY;
      return;
    }
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    vmctl_step_decide (restore, step, VMCTL_SWEEPING);
}

/* A repository that the guest made goes or comes whole or not at all, since half of one is of no
 * use, and would spoil another in its place. */
static void
finish_made (VmctlPart *part)
{
  GPtrArray *held = part->restore->held;
  VmctlStep *whole = g_hash_table_lookup (part->restore->by_path, part->repository->folder);
  const VmctlStep *obstacle = NULL;
  gboolean acts = FALSE;

  VMCTL_FOREACH (const VmctlStep, step, part->steps)
    {
      acts |= vmctl_step_matters (step);
      if (obstacle == NULL
          && (step->conflict != VMCTL_CONFLICT_NONE
              || (step->foreign && !step->acts && step->kind == VMCTL_GIT_REFS)))
        obstacle = step;
    }
  for (guint i = 0; obstacle == NULL && i < held->len; i++)
    if (vmctl_path_within (held->pdata[i], part->repository->folder))
      obstacle = whole;
  if (obstacle == NULL || !acts)
    return;

  gboolean is_users =
      obstacle->conflict == VMCTL_CONFLICT_NONE || obstacle->conflict == VMCTL_CONFLICT_CHANGED;

  whole->conflict = is_users ? VMCTL_CONFLICT_REPOSITORY : obstacle->conflict;
  whole->detail = obstacle->detail;
  whole->acts = FALSE;
  g_ptr_array_add (held, (gpointer) part->repository->folder);
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    if (step != whole)
      vmctl_step_leave_alone (step);
}

gboolean
vmctl_part_is_removed (const VmctlPart *part)
{
  const VmctlStep *whole = g_hash_table_lookup (part->restore->by_path, part->repository->folder);

  return whole != NULL && whole->chosen && S_ISDIR (whole->entry->first->stored.before.mode)
         && !S_ISDIR (whole->entry->stored.after.mode);
}

/* Whether @folder has a name that the journal doesn't know. */
static gboolean
has_new_names (VmctlRestore *restore, const char *folder)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (restore->worker->target, folder);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *path = vmctl_path (folder, names->pdata[i]);

      if (!g_hash_table_contains (restore->by_path, path))
        return TRUE;
    }
  return FALSE;
}

/* A redo or an apply removes the repository only if it is still as the guest found it. No --force
 * changes that, since no branch could be left to save the user's commits. */
static void
remove_whole (VmctlPart *part)
{
  VmctlStep *whole = g_hash_table_lookup (part->restore->by_path, part->repository->folder);
  gboolean has_users_work = FALSE;

  VMCTL_FOREACH (const VmctlStep, step, part->steps)
    has_users_work |=
        step->foreign || step->conflict != VMCTL_CONFLICT_NONE
        || (S_ISDIR (step->now.mode) && has_new_names (part->restore, step->entry->path));
  if (!has_users_work)
    return;
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    vmctl_step_leave_alone (step);
  whole->conflict = VMCTL_CONFLICT_WRECKED;
}

static gboolean
goes_as_a_whole (const VmctlPart *part)
{
  return !part->restore->undo && vmctl_part_is_removed (part);
}

static void
mind_found (VmctlPart *part)
{
  (goes_as_a_whole (part) ? remove_whole : vmctl_part_mind_files) (part);
}

static void
finish_found (VmctlPart *part)
{
  if (!goes_as_a_whole (part))
    vmctl_part_move_values (part);
}

/* The folders that an early step needs come early too. */
static void
hasten_folders (VmctlRestore *restore)
{
  for (guint i = restore->steps->len; i-- > 0;)
    {
      const VmctlStep *step = VMCTL_STEP (restore, i);
      g_autofree char *folder = step->early ? g_path_get_dirname (step->entry->path) : NULL;
      VmctlStep *parent = folder != NULL ? g_hash_table_lookup (restore->by_path, folder) : NULL;

      if (parent != NULL && parent->acts && S_ISDIR (parent->goal.state->mode)
          && !S_ISDIR (parent->now.mode))
        parent->early = TRUE;
    }
}

/* Calls one of the functions for each repository in which the run has chosen a step, inner ones
 * first. */
static void
visit_parts (VmctlRestore *restore, void (*if_made) (VmctlPart *), void (*if_found) (VmctlPart *))
{
  const GPtrArray *repositories = restore->worker->repositories;
  g_autoptr (GHashTable) steps =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);

  VMCTL_FOREACH (VmctlRepository, repository, repositories)
    g_hash_table_insert (steps, repository, g_ptr_array_new ());
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    if (step->repository != NULL && step->chosen)
      g_ptr_array_add (g_hash_table_lookup (steps, step->repository), step);
  for (guint i = repositories->len; i-- > 0;)
    {
      const VmctlRepository *repository = repositories->pdata[i];
      VmctlPart part = { restore, repository, g_hash_table_lookup (steps, repository) };

      if (part.steps->len > 0)
        (repository->made ? if_made : if_found) (&part);
    }
}

void
vmctl_restore_mind_repositories (VmctlRestore *restore)
{
  visit_parts (restore, mind_made, mind_found);
  hasten_folders (restore);
}

void
vmctl_restore_move_values (VmctlRestore *restore)
{
  visit_parts (restore, finish_made, finish_found);
}
