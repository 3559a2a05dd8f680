/* Decides what an undo, a redo or an apply does with one path. */
#include "base/files.h"
#include "project/git/objects.h"
#include "project/journal/steps.h"
#include "project/layout.h"
#include "project/sqlite.h"

#include <errno.h>

gboolean
vmctl_restore_read (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version,
                    VmctlContent *content)
{
  if (version.bytes != NULL)
    {
      *content = vmctl_content_of_bytes (g_bytes_ref (version.bytes));
      return TRUE;
    }
  if (!version.replaced)
    return vmctl_worker_read (restore->worker, step->entry, version.state, content);
  if (vmctl_journal_read (restore->replaced, version.state, content))
    return TRUE;
  vmctl_worker_note_damage (restore->worker, VMCTL_JOURNAL_REPLACED "/" VMCTL_JOURNAL_CONTENTS);
  return FALSE;
}

char *
vmctl_restore_replaced_path (const VmctlRestore *restore, gboolean for_undo, const char *path)
{
  return g_strconcat (for_undo ? "undo" : "redo", restore->worker->shared != NULL ? "-held/" : "/",
                      path, NULL);
}

VmctlVersion
vmctl_step_find_replaced (VmctlRestore *restore, const VmctlStep *step, gboolean for_undo)
{
  g_autofree char *path = vmctl_restore_replaced_path (restore, for_undo, step->entry->path);
  const VmctlEntry *entry = vmctl_journal_find (restore->replaced, path);

  return (VmctlVersion){ entry != NULL ? &entry->stored.before : NULL, TRUE };
}

gboolean
vmctl_step_holds (VmctlRestore *restore, VmctlStep *step, const VmctlState *state,
                  const VmctlDigest *digest)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  if (state->mode != step->now.mode)
    return FALSE;
  if (vmctl_state_untouched (state, &step->now)
      || (!vmctl_state_has_bytes (state) && !vmctl_state_has_bytes (&step->now)))
    return TRUE;
  if (digest == NULL || state->size != step->now.size)
    return FALSE;
  step->has_digest =
      step->has_digest
      || (vmctl_content_open (restore->worker->target, step->entry->path, &step->now, &content)
          && vmctl_content_digest (&content, &step->now.digest));
  return step->has_digest && vmctl_digest_equal (digest, &step->now.digest);
}

static gboolean
is_now (VmctlRestore *restore, VmctlStep *step, VmctlVersion version)
{
  VmctlDigest digest;

  return version.state != NULL
         && (vmctl_step_holds (restore, step, version.state, NULL)
             || (version.state->mode == step->now.mode && version.state->size == step->now.size
                 && vmctl_worker_digest (restore->worker, step->entry, version.state, &digest)
                 && vmctl_step_holds (restore, step, version.state, &digest)));
}

/* Whether a journal holds @version intact. */
static gboolean
is_kept (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return !vmctl_state_has_bytes (version.state)
         || (version.state->content != 0 && vmctl_restore_read (restore, step, version, &content));
}

/* A version that was too large to keep has no digest, and undoing a later session brings it back as
 * a new file. So it is recognized by size and time; since those may mislead, the file is saved too.
 */
static gboolean
looks_like (const VmctlStep *step, const VmctlState *state)
{
  return state->content == 0 && S_ISREG (state->mode) && state->mode == step->now.mode
         && state->size == step->now.size && vmctl_time_equal (state->mtime, step->now.mtime);
}

static gboolean
has_lost_entry (VmctlRestore *restore, const VmctlStep *step)
{
  g_autofree char *path = vmctl_restore_replaced_path (restore, restore->undo, step->entry->path);

  return g_hash_table_contains (restore->worker->journal->lost, step->entry->path)
         || g_hash_table_contains (restore->replaced->lost, path);
}

static void
choose_goal (VmctlRestore *restore, VmctlStep *step, gboolean rewinds)
{
  const VmctlEntry *entry = step->entry;

  step->goal = vmctl_step_find_replaced (restore, step, restore->undo);
  if (step->goal.state != NULL)
    return;
  if (!restore->undo)
    step->goal = (VmctlVersion){ &entry->stored.after };
  else
    step->goal = (VmctlVersion){ rewinds ? &entry->first->stored.before : &entry->stored.before };
  step->keeps_edit = restore->undo && !rewinds && entry->first != entry
                     && step->kind >= VMCTL_GIT_SETUP
                     && !vmctl_worker_same (restore->worker, entry, &entry->first->stored.before,
                                            &entry->stored.before);
}

/* Sets "foreign" and "saves". @last is what the last run in this direction replaced. */
static void
recognize (VmctlRestore *restore, VmctlStep *step, const VmctlState *start, VmctlVersion last)
{
  const VmctlEntry *entry = step->entry;
  VmctlVersion known[] = {
    last, { start }, { &entry->first->stored.before }, { &entry->stored.before }
  };

  step->foreign = !looks_like (step, start);
  step->saves = TRUE;
  for (gsize i = 0; step->saves && i < G_N_ELEMENTS (known); i++)
    if (is_now (restore, step, known[i]))
      {
        step->foreign = FALSE;
        /* If the path has several versions, saving this one tells the opposite run which to go back
         * to. */
        step->saves = !is_kept (restore, step, known[i])
                      || (i > 0 && (last.state != NULL || entry->previous != NULL));
      }
  /* An interrupted run may have removed a folder, and not yet made the file, or the reverse. */
  if (step->now.mode == 0 && start->mode != 0
      && S_ISDIR (start->mode) != S_ISDIR (step->goal.state->mode))
    step->foreign = step->saves = FALSE;
}

static void
decide_at_goal (VmctlRestore *restore, VmctlStep *step, const VmctlState *start,
                VmctlResolve resolve)
{
  const VmctlState *goal = step->goal.state;
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  step->at_goal = TRUE;
  step->acts = step->only_times = step->now.mode != 0 && !S_ISDIR (step->now.mode)
                                  && vmctl_time_equal (step->now.mtime, start->mtime)
                                  && !vmctl_time_equal (step->now.mtime, goal->mtime)
                                  && is_kept (restore, step, step->goal);
  /* The host has already taken back what the guest left. Saving the present state keeps a redo from
   * bringing that into a repository, or from failing on a version that the host replaced before it
   * could be kept. */
  if (restore->undo && vmctl_step_find_replaced (restore, step, FALSE).state == NULL)
    step->saves =
        resolve == VMCTL_SWEEPING
            ? step->now.mode == 0 && start->mode != 0
            : step->repository == NULL && start->content == 0
                  && !vmctl_restore_read (restore, step, (VmctlVersion){ start }, &content);
}

/* An apply notes each file that it changes, so that an undo takes back only those. The user may
 * have written the same bytes as the review did. */
static gboolean
is_noted_by_apply (VmctlRestore *restore, const VmctlStep *step)
{
  if (restore->worker->shared != NULL)
    return TRUE;
  return restore->worker->share->mode == VMCTL_SHARE_REVIEW
         && restore->worker->share->journal_format != 0 && step->repository == NULL
         && !S_ISDIR (step->entry->stored.before.mode) && !S_ISDIR (step->entry->stored.after.mode);
}

static void
decide_whole (VmctlRestore *restore, VmctlStep *step, VmctlResolve resolve)
{
  const VmctlEntry *entry = step->entry;
  /* The state that the path should be in before this run. */
  const VmctlState *start = restore->undo ? &entry->stored.after : &entry->stored.before;
  VmctlVersion last = vmctl_step_find_replaced (restore, step, !restore->undo);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  gboolean is_lost = has_lost_entry (restore, step);

  *step = (VmctlStep){ entry,
                       step->repository,
                       step->kind,
                       step->now,
                       .chosen = TRUE,
                       .existed = step->now.mode != 0,
                       .has_digest = step->has_digest };
  choose_goal (restore, step, resolve >= VMCTL_FORCED);
  if (is_lost
      && (!restore->force || !restore->undo
          || g_hash_table_contains (restore->blanks, entry->path)))
    {
      step->conflict = VMCTL_CONFLICT_DAMAGED;
      return;
    }

  /* A path that the guest left as it found it is the user's to change. */
  gboolean is_users = !step->goal.replaced && last.state == NULL && !is_lost
                      && resolve != VMCTL_SWEEPING
                      && (resolve != VMCTL_FORCED || entry->first == entry)
                      && vmctl_worker_same (restore->worker, entry, start, step->goal.state);

  is_users |=
      restore->undo && !step->goal.replaced && !is_lost && is_noted_by_apply (restore, step);
  /* A redo brings back only the held changes that were applied before. */
  is_users |= restore->worker->shared != NULL
              && restore->worker->request->restore.verb == VMCTL_VERB_REDO && last.state == NULL;
  /* A later session may have brought the very version that was held. */
  if (!is_users && resolve == VMCTL_CAREFUL && step->kind == VMCTL_GIT_FOREIGN
      && !(restore->worker->shared != NULL && !restore->undo && is_now (restore, step, step->goal))
      && (step->detail = vmctl_later_find (restore, step)) != NULL)
    {
      step->conflict = VMCTL_CONFLICT_LATER;
      return;
    }
  if (is_now (restore, step, step->goal))
    {
      decide_at_goal (restore, step, start, resolve);
      return;
    }
  step->foreign = is_users;
  if (is_users)
    return;
  recognize (restore, step, start, last);
  step->saves |= !restore->undo && is_noted_by_apply (restore, step);
  if (step->foreign && vmctl_worker_hides (restore->worker, step->entry->path, &step->now))
    step->conflict = VMCTL_CONFLICT_HIDDEN;
  else if (step->foreign && resolve == VMCTL_CAREFUL)
    step->conflict = VMCTL_CONFLICT_CHANGED;
  else if (!vmctl_restore_read (restore, step, step->goal, &content))
    step->conflict = errno == EBADMSG ? VMCTL_CONFLICT_DAMAGED : VMCTL_CONFLICT_NOT_KEPT;
  else
    step->acts = TRUE;
}

/* Git would take a loose object for the one that its name says, and never store the real one. */
static gboolean
brings_false_object (VmctlRestore *restore, const VmctlStep *step)
{
  const char *inside = g_strrstr (step->entry->path, "/objects/");

  return restore->worker->shared != NULL && !restore->undo && inside != NULL
         && step->entry->stored.turn == VMCTL_HOLD_GIT_STATE && S_ISREG (step->goal.state->mode)
         && vmctl_git_kind (inside + 1) == VMCTL_GIT_OBJECT
         && !vmctl_git_left_sound_object (restore->worker, step->entry, inside + 1);
}

void
vmctl_step_decide (VmctlRestore *restore, VmctlStep *step, VmctlResolve resolve)
{
  decide_whole (restore, step, resolve);
  vmctl_step_merge (restore, step, resolve);
  if (step->acts && brings_false_object (restore, step))
    vmctl_step_leave_alone (step);
  /* The program would go on with the old file, and with a log that no longer fits the new. */
  if (step->acts && vmctl_sqlite_is_in_use (restore->worker->target, step->entry->path))
    {
      step->detail = "a program has this database open";
      vmctl_step_give_up (step, VMCTL_CONFLICT_NOT_WRITTEN);
    }
}

gboolean
vmctl_step_has_failed (const VmctlStep *step)
{
  return step->conflict == VMCTL_CONFLICT_DAMAGED || step->conflict == VMCTL_CONFLICT_NOT_SAVED
         || step->conflict == VMCTL_CONFLICT_NOT_WRITTEN;
}

void
vmctl_step_give_up (VmctlStep *step, VmctlConflict conflict)
{
  if (step->acts && !step->only_times)
    step->conflict = conflict;
  step->acts = step->saves = FALSE;
}
