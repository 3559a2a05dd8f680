/* Chooses the steps that make a repository fit for git to work in: its objects come back, the
 * guest's locks go, and what the guest wrecked is mended. */
#include "project/git/merge.h"
#include "project/git/objects.h"
#include "project/journal/steps.h"

static gboolean
is_in_turn (const VmctlStep *step, VmctlGitKind unit, gint64 turn)
{
  return step->kind == unit && step->entry->stored.turn == turn;
}

/* Git can't move values in a repository that it can't read. So the guest's last turn at the @unit
 * is first undone as bytes: all of it if the host has left that alone, or else only the refs that
 * git passes over. */
static void
mend (VmctlPart *part, VmctlGitKind unit)
{
  VmctlRestore *restore = part->restore;
  g_autoptr (VmctlMerge) merge = vmctl_merge_new (restore->worker, part->repository, NULL);
  gint64 turn = 0;
  gboolean is_as_left = TRUE;

  VMCTL_FOREACH (VmctlStep, step, part->steps)
    if (step->kind == unit)
      turn = MAX (turn, step->entry->stored.turn);
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    if (step->kind == unit)
      {
        vmctl_step_decide (restore, step, VMCTL_CAREFUL);
        is_as_left &= !is_in_turn (step, unit, turn) || !step->foreign;
      }

  gboolean is_readable = vmctl_merge_read (merge, NULL);
  gboolean goes_back = is_as_left || (!is_readable && restore->force);

  VMCTL_FOREACH (VmctlStep, step, part->steps)
    {
      const char *inside = VMCTL_STEP_INSIDE (step);

      if (goes_back && is_in_turn (step, unit, turn) && !is_as_left)
        vmctl_step_decide (restore, step, VMCTL_OVERRIDING);
      if (goes_back
          && (is_in_turn (step, unit, turn)
              || (unit == VMCTL_GIT_REFS && step->kind >= VMCTL_GIT_UNITS)))
        step->early = step->acts && (step->goal.state->mode != 0 || !vmctl_step_is_folder (step));
      else if (step->kind == unit && step->acts && S_ISREG (step->now.mode))
        step->early = !(step->now.mode & S_IRUSR)
                      || (is_readable && g_str_has_prefix (inside, "refs/")
                          && !g_hash_table_contains (merge->now, inside));
    }
}

/* No sound object is removed or replaced, and no false one is brought in. */
static gboolean
may_change_object (VmctlPart *part, const VmctlStep *step)
{
  gboolean removes = step->goal.state->mode == 0;

  if (vmctl_step_is_folder (step) || !step->acts || (part->restore->undo && !removes))
    return TRUE;
  if (!part->restore->undo && (removes || step->existed))
    return FALSE;

  gboolean is_sound =
      vmctl_git_left_sound_object (part->restore->worker, step->entry, VMCTL_STEP_INSIDE (step));

  return part->restore->undo ? !is_sound && !step->foreign : is_sound;
}

void
vmctl_part_mind_files (VmctlPart *part)
{
  VmctlState folder;
  /* The user has removed the repository, and so has no use for a part of it. */
  gboolean is_gone =
      !vmctl_part_is_removed (part)
      && vmctl_state_read (part->restore->worker->target, part->repository->folder, &folder)
      && !S_ISDIR (folder.mode);

  VMCTL_FOREACH (VmctlStep, step, part->steps)
    {
      /* Even a forced run doesn't replace the user's reflog with an older one. */
      if (part->restore->force && (step->kind == VMCTL_GIT_LOG || step->kind == VMCTL_GIT_CACHE))
        vmctl_step_decide (part->restore, step, VMCTL_CAREFUL);
      /* Whether the user has worked there is told by the values, since `git status` rewrites the
       * index. */
      if (VMCTL_STEP_IN_WHOLE_WORKTREE (part, step) && step->kind < VMCTL_GIT_SETUP)
        vmctl_step_decide (part->restore, step, VMCTL_FORCED);

      gboolean removes = step->goal.state->mode == 0;

      step->quiet = step->kind >= VMCTL_GIT_UNITS && step->kind < VMCTL_GIT_SETUP;
      if ((is_gone && step->kind >= VMCTL_GIT_UNITS) || (step->kind == VMCTL_GIT_LOCK && !removes)
          || (step->kind == VMCTL_GIT_OBJECT && !may_change_object (part, step)))
        vmctl_step_leave_alone (step);
      step->early = step->acts && (step->kind == VMCTL_GIT_OBJECT || step->kind == VMCTL_GIT_LOCK)
                    && !(removes && vmctl_step_is_folder (step));
    }
  for (VmctlGitKind unit = 0; part->restore->undo && !is_gone && unit < VMCTL_GIT_UNITS; unit++)
    if (part->repository->wrecked & 1U << unit)
      mend (part, unit);
}
