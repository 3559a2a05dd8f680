/* Decides whether a repository's refs and index go as bytes, by value or not at all, and has git
 * move the values. */
#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/git/merge.h"
#include "project/journal/steps.h"

#include <errno.h>

/* Whether the host has left the unit's files alone, during the session and since. */
static gboolean
is_untouched (const VmctlPart *part, VmctlGitKind unit)
{
  gboolean some_act = FALSE;
  gboolean some_are_there = FALSE;

  VMCTL_FOREACH (const VmctlStep, step, part->steps)
    {
      const VmctlStoredEntry *stored = &step->entry->stored;

      if (step->kind != unit || VMCTL_STEP_IN_WHOLE_WORKTREE (part, step))
        continue;
      if (step->foreign || step->conflict != VMCTL_CONFLICT_NONE || step->entry->previous != NULL)
        return FALSE;
      some_act |= vmctl_step_matters (step) && !vmctl_step_is_folder (step);
      some_are_there |= step->at_goal && !vmctl_step_is_folder (step)
                        && !vmctl_worker_same (part->restore->worker, step->entry, &stored->before,
                                               &stored->after);
    }
  return !(some_act && some_are_there) || part->restore->resumes;
}

/* A unit can't go back as bytes if a step is forced, or if a loose ref of the host's hides a packed
 * one. */
static void
mind_values (VmctlPart *part, VmctlMerge *merge)
{
  gboolean was_forced = vmctl_merge_was_forced (merge);

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    {
      g_autofree char *path = vmctl_path (part->repository->folder, step->name);
      VmctlGitKind unit =
          vmctl_git_indexed_path (step->name) != NULL ? VMCTL_GIT_INDEX : VMCTL_GIT_REFS;
      VmctlState loose = { 0 };

      if (unit == VMCTL_GIT_REFS && !g_hash_table_contains (part->restore->by_path, path))
        vmctl_state_read (part->restore->worker->target, path, &loose);
      part->by_bytes[unit] &= !was_forced && !(unit == VMCTL_GIT_REFS && part->repository->outdated)
                              && step->old == step->middle && !S_ISREG (loose.mode);
    }
}

static void
mind_locks (VmctlPart *part, VmctlMerge *merge)
{
  gboolean is_moved[VMCTL_GIT_UNITS] = { FALSE };

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    is_moved[vmctl_git_indexed_path (step->name) != NULL ? VMCTL_GIT_INDEX : VMCTL_GIT_REFS] = TRUE;
  VMCTL_FOREACH (const VmctlStep, step, part->steps)
    {
      g_autofree char *path = g_strconcat (step->entry->path, ".lock", NULL);
      const VmctlStep *guests = g_hash_table_lookup (part->restore->by_path, path);
      VmctlState lock = { 0 };

      if (step->kind < VMCTL_GIT_UNITS && (guests == NULL || !guests->done)
          && (part->by_bytes[step->kind] ? vmctl_step_matters (step) : is_moved[step->kind]))
        vmctl_state_read (part->restore->worker->target, path, &lock);
      if (lock.mode != 0)
        vmctl_merge_add_conflict (merge, VMCTL_STEP_INSIDE (step), VMCTL_CONFLICT_LOCKED, NULL);
    }
}

/* Where git can't tell the values of @units, only their bytes can go back. An index is saved whole
 * first, so it can be forced. Refs can't, since no one could tell which commits that would drop. */
static void
mind_unknown (VmctlPart *part, VmctlMerge *merge, guint units, VmctlConflict reason,
              const char *why)
{
  part->by_bytes[VMCTL_GIT_INDEX] |= (units & 1U << VMCTL_GIT_INDEX) && part->restore->force;
  VMCTL_FOREACH (const VmctlStep, step, part->steps)
    {
      gboolean is_changed =
          step->conflict == VMCTL_CONFLICT_NONE || step->conflict == VMCTL_CONFLICT_CHANGED;

      if (step->kind < VMCTL_GIT_UNITS && (units & 1U << step->kind) && !vmctl_step_is_folder (step)
          && vmctl_step_matters (step) && (!is_changed || !part->by_bytes[step->kind]))
        vmctl_merge_add_conflict (merge, VMCTL_STEP_INSIDE (step),
                                  is_changed ? reason : step->conflict,
                                  is_changed ? why : step->detail);
    }
}

static VmctlStep *
find_shallow (const VmctlPart *part)
{
  g_autofree char *path = vmctl_path (part->repository->folder, "shallow");
  VmctlStep *step = g_hash_table_lookup (part->restore->by_path, path);

  return step != NULL && step->acts && !step->only_times ? step : NULL;
}

/* If the run changes where history is cut off, the repository must have all of it up to there. */
static void
gather_objects (VmctlPart *part, VmctlMerge *merge)
{
  const VmctlStep *shallow = find_shallow (part);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  vmctl_merge_recover_staged (merge, part->restore->replaced);
  if (shallow != NULL
      && !(vmctl_restore_read (part->restore, shallow, shallow->goal, &content)
           && vmctl_git_set_shallow (merge->git, &content)))
    vmctl_merge_add_conflict (merge, "shallow", VMCTL_CONFLICT_NOT_KEPT, NULL);
  else
    vmctl_merge_gather_objects (merge, shallow != NULL);
}

/* A commit graph that was made for another cut of history is false, and git can make it again. */
static void
remove_commit_graph (const VmctlGit *git)
{
  for (const char *const *name = VMCTL_ARGV ("commit-graph", "commit-graphs/commit-graph-chain");
       *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (git->folder, "objects/info", *name);

      unlink (path);
    }
}

/* Whether the early steps have left the repository fit for moving values. */
static gboolean
is_ready (VmctlPart *part, VmctlMerge *merge)
{
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    {
      merge->is_mended |= step->done && step->kind < VMCTL_GIT_UNITS;
      if (step->kind > VMCTL_GIT_OBJECT || !vmctl_step_has_failed (step))
        continue;
      vmctl_merge_add_conflict (merge, VMCTL_STEP_INSIDE (step), step->conflict, step->detail);
      step->conflict = VMCTL_CONFLICT_NONE;
    }
  /* A dry run has not really mended the repository, and so can't look further. */
  return merge->conflicts->len == 0 && !(merge->is_mended && part->restore->dry_run);
}

/* A forced run on a journal of format 1 saved the user's files, and not their values. */
static gboolean
goes_back_to_saved_bytes (const VmctlPart *part)
{
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    if (step->kind < VMCTL_GIT_UNITS && step->goal.replaced)
      return TRUE;
  return FALSE;
}

static void
plan_values (VmctlPart *part, VmctlMerge *merge, gboolean knows_runs)
{
  VmctlRestore *restore = part->restore;
  const VmctlRepository *repository = part->repository;
  g_autoptr (GError) failure = NULL;

  if (!is_ready (part, merge))
    return;

  gboolean is_by_value = knows_runs || !goes_back_to_saved_bytes (part);
  gboolean is_read = is_by_value && (repository->moves->len > 0 || find_shallow (part) != NULL)
                     && vmctl_merge_read (merge, &failure);

  mind_unknown (part, merge,
                failure != NULL || !is_by_value ? VMCTL_GIT_ALL_UNITS : repository->unknown,
                is_by_value ? VMCTL_CONFLICT_UNREADABLE : VMCTL_CONFLICT_MOVED,
                failure != NULL ? failure->message : NULL);
  if (is_read)
    {
      vmctl_merge_plan (merge);
      mind_values (part, merge);
    }
  /* A redo or an apply doesn't move to the values of a repository that the guest wrecked. */
  if (!restore->undo && repository->wrecked != 0)
    {
      g_array_set_size (merge->steps, 0);
      g_array_set_size (merge->conflicts, 0);
      if (part->by_bytes[VMCTL_GIT_REFS] && part->by_bytes[VMCTL_GIT_INDEX])
        return;
      vmctl_merge_add_conflict (merge, "HEAD", VMCTL_CONFLICT_WRECKED, NULL);
    }
  mind_locks (part, merge);
  if (is_read && merge->conflicts->len == 0 && !restore->dry_run)
    gather_objects (part, merge);
  if (is_read)
    vmctl_merge_rescue (merge);
  /* Reftables that came back as bytes would lack the branches that were just planned. */
  part->by_bytes[VMCTL_GIT_REFS] &= merge->branches->len == 0;
}

/* A worktree whose values stay keeps its files, and the ".git" that leads to them. */
static void
keep_worktree (VmctlPart *part, VmctlStep *step)
{
  VmctlWorker *worker = part->restore->worker;
  g_autoptr (GBytes) bytes =
      g_str_has_suffix (step->entry->path, "/gitdir")
          ? vmctl_worker_read_bytes (worker, step->entry, &step->entry->stored.after, PATH_MAX)
          : NULL;
  g_autofree char *line =
      bytes != NULL ? g_strchomp (g_strdup (g_bytes_get_data (bytes, NULL))) : NULL;
  g_autofree char *path = line != NULL ? vmctl_share_to_view (worker->share, line) : NULL;
  VmctlStep *pointer = path != NULL ? g_hash_table_lookup (part->restore->by_path, path) : NULL;

  vmctl_step_leave_alone (step);
  if (pointer != NULL && g_str_has_suffix (path, "/.git"))
    vmctl_step_leave_alone (pointer);
}

/* Gives up the steps that would spoil what git has done, or what it has declined to. */
static void
mind_bytes (VmctlPart *part, gboolean is_held)
{
  VMCTL_FOREACH (VmctlStep, step, part->steps)
    {
      VmctlGitKind unit = step->kind == VMCTL_GIT_INDEX ? VMCTL_GIT_INDEX : VMCTL_GIT_REFS;
      gboolean follows_unit = step->kind < VMCTL_GIT_UNITS || step->kind == VMCTL_GIT_LOG
                              || (step->kind == VMCTL_GIT_CACHE && !part->restore->undo);
      gboolean follows_all =
          step->kind == VMCTL_GIT_PROGRESS || g_str_equal (VMCTL_STEP_INSIDE (step), "shallow");

      if (VMCTL_STEP_IN_WHOLE_WORKTREE (part, step))
        {
          if (is_held)
            keep_worktree (part, step);
        }
      else if (!(S_ISDIR (step->now.mode) && S_ISDIR (step->goal.state->mode))
               && ((follows_unit && (is_held || !part->by_bytes[unit]))
                   || (follows_all && is_held)))
        vmctl_step_leave_alone (step);
    }
}

void
vmctl_part_move_values (VmctlPart *part)
{
  VmctlRestore *restore = part->restore;
  g_autoptr (VmctlMerge) merge =
      vmctl_merge_new (restore->worker, part->repository, restore->found);
  gboolean is_review = restore->worker->share->mode == VMCTL_SHARE_REVIEW;
  /* The runs on a journal of format 1 may have left no note. */
  gboolean knows_runs = restore->worker->share->journal_format != 0;

  for (VmctlGitKind unit = 0; unit < VMCTL_GIT_UNITS; unit++)
    part->by_bytes[unit] = is_untouched (part, unit);
  /* There is nothing to take out of a repository that a review never got into. */
  if (restore->undo && is_review && knows_runs && !vmctl_merge_has_run (merge))
    {
      mind_bytes (part, TRUE);
      return;
    }
  plan_values (part, merge, knows_runs);

  gboolean goes_on =
      merge->conflicts->len == 0
      && (restore->dry_run || vmctl_merge_save_staged (merge, restore->replaced, restore->number));

  if (goes_on)
    vmctl_merge_note_found (merge, !knows_runs ? NULL
                                   : is_review ? VMCTL_MERGE_OUT
                                               : VMCTL_MERGE_IN);
  if (!restore->dry_run)
    {
      if (goes_on && !vmctl_replaced_save_values (restore->replaced, restore->found))
        {
          vmctl_merge_add_conflict (merge, "HEAD", VMCTL_CONFLICT_NOT_SAVED, g_strerror (errno));
          goes_on = FALSE;
        }
      goes_on = vmctl_merge_write_branches (merge) && goes_on
                && (part->by_bytes[VMCTL_GIT_REFS] || vmctl_merge_write_refs (merge))
                && (part->by_bytes[VMCTL_GIT_INDEX] || vmctl_merge_write_indexes (merge));
    }
  if (goes_on && !restore->dry_run && merge->git != NULL && find_shallow (part) != NULL)
    remove_commit_graph (merge->git);
  if (!goes_on && !merge->has_moved_refs)
    g_array_set_size (merge->dropped, 0);
  mind_bytes (part, !goes_on);
  vmctl_merge_print (merge, part->by_bytes);
}
