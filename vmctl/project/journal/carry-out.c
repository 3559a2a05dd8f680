/* Takes the steps of an undo, a redo or an apply. Each leaves its path in a state that the journals
 * know, so a run that was interrupted can simply be run again. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/journal/pin.h"
#include "project/journal/steps.h"
#include "project/layout.h"

#include <fcntl.h>
#include <stdio.h>

#define UNFINISHED VMCTL_JAIL_REPLACED "/unfinished"

/* Gives up one step for the reason in errno. The other steps go on. */
static void
fail (VmctlStep *step, VmctlConflict conflict)
{
  step->detail = g_strerror (errno);
  vmctl_step_give_up (step, errno == EBADMSG ? VMCTL_CONFLICT_DAMAGED : conflict);
}

static gboolean
is_recorded (const VmctlStep *step)
{
  return step->saves && (step->acts || step->at_goal);
}

static void
keep_contents (VmctlRestore *restore)
{
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    if (is_recorded (step)
        && !vmctl_journal_keep (restore->replaced, restore->worker->target, step->entry->path,
                                &step->now, G_MAXINT64))
      fail (step, VMCTL_CONFLICT_NOT_SAVED);
}

/* Records only the steps that are sure to be taken, since the opposite run goes back to what is
 * recorded. */
static gboolean
record_replaced (VmctlRestore *restore, gboolean early, GError **error)
{
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    {
      if (step->early != early || !is_recorded (step))
        continue;

      g_autofree char *path =
          vmctl_restore_replaced_path (restore, !restore->undo, step->entry->path);

      if (vmctl_journal_add (restore->replaced, path, &step->now, restore->number) == NULL)
        fail (step, VMCTL_CONFLICT_NOT_SAVED);
    }
  return vmctl_journal_sync (restore->replaced)
         || vmctl_fail_errno (error, "can't write the journal");
}

/* The user may have saved the file since the plan was made. The change time tells nothing here,
 * since removing one hard link changes that of the others. */
static gboolean
is_still_as_planned (VmctlRestore *restore, VmctlStep *step)
{
  VmctlState now;
  gboolean read = vmctl_state_read (restore->worker->target, step->entry->path, &now);

  now.ctime = step->now.ctime;
  /* Git touches the shared part of an index whenever it reads that, and replaces no index in
   * place. */
  if (step->kind == VMCTL_GIT_INDEX)
    now.mtime = step->now.mtime;
  if (!read || !vmctl_state_untouched (&now, &step->now))
    vmctl_step_give_up (step, VMCTL_CONFLICT_CHANGED);
  return step->acts;
}

static gboolean
clear_away (VmctlRestore *restore, VmctlStep *step)
{
  const VmctlState *goal = step->goal.state;
  const char *name = NULL;

  if (step->now.mode == 0 || (goal->mode != 0 && S_ISDIR (goal->mode) == S_ISDIR (step->now.mode))
      || !is_still_as_planned (restore, step))
    return TRUE;

  vmctl_autofd int dir = vmctl_open_parent (restore->worker->target, step->entry->path, &name);

  if (dir < 0 || unlinkat (dir, name, S_ISDIR (step->now.mode) ? AT_REMOVEDIR : 0) < 0)
    return FALSE;
  step->now = (VmctlState){ 0 };
  return TRUE;
}

static gboolean
make_folder (const VmctlStep *step, int dir, const char *name)
{
  if (step->now.mode == 0 && mkdirat (dir, name, step->goal.state->mode & ALLPERMS) < 0)
    return FALSE;

  vmctl_autofd int folder = vmctl_open_beneath (dir, name, O_RDONLY | O_DIRECTORY);

  return folder >= 0 && (fchmod (folder, step->goal.state->mode & ALLPERMS) == 0 || errno == EPERM);
}

/* Makes the file a hard link of one that this run has made, if the two were links of each other. */
static gboolean
link_again (VmctlRestore *restore, GHashTable *made, const VmctlStep *step, int dir,
            const char *name)
{
  const VmctlState *goal = step->goal.state;
  const VmctlStep *twin = g_hash_table_lookup (made, &goal->inode);
  const VmctlState *other = twin != NULL ? twin->goal.state : NULL;
  const char *twin_name = NULL;
  VmctlDigest one;
  VmctlDigest two;

  if (other == NULL || MAX (goal->links, other->links) < 2 || goal->mode != other->mode
      || !vmctl_time_equal (goal->mtime, other->mtime)
      || !vmctl_worker_digest (restore->worker, step->entry, goal, &one)
      || !vmctl_worker_digest (restore->worker, twin->entry, other, &two)
      || !vmctl_digest_equal (&one, &two))
    return FALSE;

  vmctl_autofd int twin_dir =
      vmctl_open_parent (restore->worker->target, twin->entry->path, &twin_name);

  return linkat (twin_dir, twin_name, dir, restore->worker->temporary, 0) == 0
         && renameat (dir, restore->worker->temporary, dir, name) == 0;
}

static gboolean
put_in_place (VmctlRestore *restore, GHashTable *made, VmctlStep *step)
{
  const VmctlState *goal = step->goal.state;
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  const char *name = NULL;

  if (goal->mode == 0 || !is_still_as_planned (restore, step))
    return TRUE;

  vmctl_autofd int dir =
      vmctl_make_parent (restore->worker->target, step->entry->path, 0755, &name);

  if (dir < 0 || S_ISDIR (goal->mode))
    return dir >= 0 && make_folder (step, dir, name);
  if (!link_again (restore, made, step, dir, name)
      && (!vmctl_restore_read (restore, step, step->goal, &content)
          || !vmctl_state_write (goal, &content, dir, restore->worker->temporary, name)))
    return FALSE;
  g_hash_table_insert (made, (gpointer) &goal->inode, step);
  return TRUE;
}

/* A temporary file that an interrupted run left can lie only in a folder that the journal knows. */
static void
remove_temporaries (VmctlRestore *restore)
{
  g_autoptr (GHashTable) folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  VMCTL_FOREACH (VmctlEntry, entry, restore->worker->entries)
    {
      const char *name = NULL;
      vmctl_autofd int dir = g_hash_table_add (folders, g_path_get_dirname (entry->path))
                                 ? vmctl_open_parent (restore->worker->target, entry->path, &name)
                                 : -1;

      if (dir >= 0)
        unlinkat (dir, restore->worker->temporary, 0);
    }
}

static void
restore_folder_times (VmctlRestore *restore)
{
  VMCTL_FOREACH_ELEMENT (const VmctlStep, step, restore->steps)
    {
      const VmctlState *goal = step->goal.state;
      vmctl_autofd int folder = step->chosen && S_ISDIR (goal->mode)
                                    ? vmctl_open_beneath (restore->worker->target,
                                                          step->entry->path, O_RDONLY | O_DIRECTORY)
                                    : -1;

      if (folder >= 0)
        futimens (folder, (struct timespec[]){ goal->atime, goal->mtime });
    }
}

static gboolean
take_steps (VmctlRestore *restore, gboolean early, GError **error)
{
  g_autoptr (GHashTable) made = g_hash_table_new (g_int64_hash, g_int64_equal);

  if (!restore->dry_run && !record_replaced (restore, early, error))
    return FALSE;
  for (guint i = restore->steps->len; !restore->dry_run && i-- > 0;)
    {
      VmctlStep *step = VMCTL_STEP (restore, i);

      if (step->acts && step->early == early && !clear_away (restore, step))
        fail (step, VMCTL_CONFLICT_NOT_WRITTEN);
    }
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    {
      if (!step->acts || step->early != early)
        continue;
      if (!restore->dry_run && !put_in_place (restore, made, step))
        fail (step, VMCTL_CONFLICT_NOT_WRITTEN);
      step->done = step->acts;
      step->acts = FALSE;
    }
  return TRUE;
}

static void
print_step (VmctlWorker *worker, const VmctlStep *step)
{
  VmctlPathOutcome outcome = { step->entry->path, .why = step->detail };

  /* A step that was not chosen has no goal. */
  outcome.git = step->goal.state != NULL && vmctl_repository_is_gits_alone (step->repository)
                && !g_str_equal (step->repository->folder, step->entry->path)
                && (step->kind != VMCTL_GIT_FOREIGN
                    || S_ISDIR (step->entry->stored.after.mode | step->goal.state->mode));
  outcome.held = worker->shared != NULL;
  if (outcome.held && step->conflict == VMCTL_CONFLICT_NONE && (step->done || step->at_goal))
    vmctl_worker_print_outcome (worker, VMCTL_LINE_ARRIVED, outcome);
  if (step->conflict != VMCTL_CONFLICT_NONE && (!step->quiet || vmctl_step_has_failed (step)))
    {
      outcome.conflict = step->conflict;
      vmctl_worker_print_outcome (worker, VMCTL_LINE_CONFLICT, outcome);
      return;
    }
  if (step->goal.state != NULL && step->done && !step->only_times)
    {
      outcome.action = step->goal.state->mode == 0 ? VMCTL_FILE_ACTION_REMOVE
                       : step->existed             ? VMCTL_FILE_ACTION_REPLACE
                                                   : VMCTL_FILE_ACTION_CREATE;
      vmctl_worker_print_outcome (worker, VMCTL_LINE_RESTORED, outcome);
    }
  if (step->keeps_edit)
    vmctl_worker_print_outcome (worker, VMCTL_LINE_KEPT, outcome);
}

/* The session may have been running when the user was shown its held changes. A diff leaves out a
 * folder if it lists files in it, so such a folder goes with those. */
static void
mind_pins (VmctlRestore *restore)
{
  g_autoptr (GHashTable) pins = vmctl_pin_collect (restore->worker->request->restore.digests);
  g_autoptr (GHashTable) needed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) implied = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = restore->steps->len; pins != NULL && restore->worker->shared != NULL && i-- > 0;)
    {
      VmctlStep *step = VMCTL_STEP (restore, i);
      const char *path = step->entry->path;
      gboolean is_folder =
          S_ISDIR (step->entry->stored.before.mode | step->entry->stored.after.mode);
      g_autofree char *digest = step->acts ? vmctl_worker_pin (restore->worker, step->entry) : NULL;

      if (step->acts && !(is_folder && g_hash_table_contains (needed, path))
          && (digest == NULL || !g_hash_table_contains (pins, digest)))
        vmctl_step_give_up (step, is_folder && g_hash_table_contains (implied, path)
                                      ? VMCTL_CONFLICT_NONE
                                      : VMCTL_CONFLICT_UNSEEN);
      g_hash_table_add (step->acts || step->at_goal ? needed : implied, g_path_get_dirname (path));
    }
}

static gboolean
run (VmctlRestore *restore, GError **error)
{
  if (!restore->dry_run && restore->resumes)
    remove_temporaries (restore);
  if (!vmctl_restore_plan (restore, error))
    return FALSE;
  mind_pins (restore);
  vmctl_restore_mind_repositories (restore);
  if (!restore->dry_run)
    keep_contents (restore);
  if ((!restore->dry_run && !vmctl_write_file (UNFINISHED, "", 0, error))
      || !take_steps (restore, TRUE, error))
    return FALSE;
  vmctl_restore_move_values (restore);
  vmctl_restore_mind_others (restore);
  if (!take_steps (restore, FALSE, error))
    return FALSE;
  if (restore->undo && !restore->dry_run && restore->worker->shared == NULL)
    restore_folder_times (restore);
  VMCTL_FOREACH_ELEMENT (VmctlStep, step, restore->steps)
    {
      print_step (restore->worker, step);
      if (restore->dry_run && step->done)
        g_hash_table_add (restore->pretended, g_strdup (step->entry->path));
    }
  return TRUE;
}

/* Runs @restore on the changes that @worker has. */
static gboolean
run_on (VmctlWorker *worker, VmctlRestore restore, GError **error)
{
  g_autoptr (GArray) steps = g_array_new (FALSE, TRUE, sizeof (VmctlStep));
  g_autoptr (GHashTable) by_path = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) blanks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GPtrArray) held = g_ptr_array_new ();
  g_autoptr (GPtrArray) made = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  restore.worker = worker;
  restore.made = made;
  restore.steps = steps;
  restore.by_path = by_path;
  restore.blanks = blanks;
  restore.held = held;
  return run (&restore, error);
}

gboolean
vmctl_worker_restore (VmctlWorker *worker, GError **error)
{
  const VmctlRestoreRequest *request = &worker->request->restore;
  g_autoptr (VmctlJournal) replaced = vmctl_replaced_open (worker, !request->dry_run, error);

  if (replaced == NULL)
    return FALSE;
  vmctl_moves_load (worker, VMCTL_MOVES_SECONDS);

  g_autoptr (GHashTable) later = vmctl_later_open (worker);
  g_autoptr (GHashTable) found = vmctl_replaced_load_values (worker, replaced);
  g_autoptr (GHashTable) pretended = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  VmctlRestore restore = { .worker = worker,
                           .replaced = replaced,
                           .number = vmctl_replaced_next_number (replaced),
                           .undo = request->verb == VMCTL_VERB_UNDO,
                           .force = request->force,
                           .dry_run = request->dry_run,
                           .pretended = pretended,
                           .resumes = g_file_test (UNFINISHED, G_FILE_TEST_EXISTS),
                           .later = later,
                           .found = found };
  /* What a live session shared is in the project already. Held changes lie on top of the others. */
  gboolean has_shared =
      !request->leaves_shared
      && (request->verb != VMCTL_VERB_APPLY || worker->share->mode == VMCTL_SHARE_REVIEW);

  return vmctl_restore_check_paths (&restore, error)
         && (!restore.undo || run_on (worker->held, restore, error))
         && (!has_shared || run_on (worker, restore, error))
         && (restore.undo || run_on (worker->held, restore, error))
         && (restore.dry_run || vmctl_remove_file (UNFINISHED, error));
}
