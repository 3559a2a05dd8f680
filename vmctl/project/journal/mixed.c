/* Undo, redo and apply for mixed files. The user's file has credentials and settings that the
 * session knows nothing of, so a change is merged into it, never copied over it. */
#include "project/journal/steps.h"

#include <errno.h>

const VmctlMixedFormat *
vmctl_worker_format (const VmctlWorker *worker, const char *path)
{
  /* What has reached the project was a shadow first. */
  const VmctlWorker *held = worker->shared != NULL ? worker : worker->held;
  const VmctlEntry *entry = vmctl_journal_find (held->journal, path);

  return vmctl_mixed_format (worker->rules, path,
                             entry != NULL ? (VmctlHold) entry->stored.turn : VMCTL_HOLD_NONE);
}

gboolean
vmctl_worker_is_private (const char *path, const VmctlContent *content, gpointer worker)
{
  return vmctl_mixed_is_private (vmctl_worker_format (worker, path), content);
}

/* Sets *@bytes to the content of a regular file, and leaves it NULL where there is no file. */
static gboolean
read_version (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version, GBytes **bytes)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return version.state->mode == 0
         || (S_ISREG (version.state->mode) && vmctl_restore_read (restore, step, version, &content)
             && (*bytes = vmctl_content_read (&content, VMCTL_MIXED_MAX_SIZE)) != NULL);
}

/* One path's run. */
typedef struct
{
  VmctlRestore *restore;
  VmctlStep *step;
  const VmctlMixedFormat *format;
  GBytes *now;
  VmctlPassing passing;
} Merge;

static VmctlMixedChange
describe (const Merge *merge, GBytes *hosts, GBytes *before, GBytes *after, VmctlPassing passing)
{
  return (VmctlMixedChange){
    merge->restore->worker->share, merge->step->entry->path, hosts, before, after, passing
  };
}

/* Carries the difference between two of the host's own files into *@file. */
static gboolean
carry (const Merge *merge, GBytes *from, GBytes *to, GBytes **file)
{
  const VmctlMixedFormat *format = merge->format;
  g_autoptr (GBytes) hosts = g_steal_pointer (file);
  VmctlMixedChange change = describe (merge, hosts, from, to, merge->passing);

  if (vmctl_mixed_equal (hosts, from))
    {
      *file = to != NULL ? g_bytes_ref (to) : NULL;
      return TRUE;
    }
  if (format->merge_whole != NULL)
    return format->merge_whole (&change, file);

  g_autoptr (GBytes) before = from != NULL ? format->clean (from) : NULL;
  g_autoptr (GBytes) after = to != NULL ? format->clean (to) : NULL;

  change.before = before;
  change.after = after;
  return format->merge (&change, file);
}

/* Makes the step write @merged, unless the file has that already. @like gives a new file's mode. */
static void
aim_at (const Merge *merge, GBytes *merged, const VmctlState *like)
{
  VmctlStep *step = merge->step;
  struct timespec now = { .tv_nsec = UTIME_NOW };
  guint32 mode = step->now.mode != 0 ? step->now.mode : like->mode;
  VmctlState *goal = g_new (VmctlState, 1);

  *goal = (VmctlState){ merged != NULL ? S_IFREG | (mode & ACCESSPERMS) : 0, .atime = now,
                        .mtime = now };
  g_ptr_array_add (merge->restore->made, g_bytes_new_take (goal, sizeof *goal));
  if (merged != NULL)
    g_ptr_array_add (merge->restore->made, g_bytes_ref (merged));
  vmctl_step_leave_alone (step);
  step->goal = (VmctlVersion){ goal, .bytes = merged };
  step->only_times = step->foreign = FALSE;
  step->at_goal = vmctl_mixed_equal (merged, merge->now);
  step->acts = step->saves = !step->at_goal;
}

static void
refuse (VmctlStep *step, VmctlConflict conflict)
{
  vmctl_step_leave_alone (step);
  step->at_goal = FALSE;
  step->conflict = conflict;
}

static void
merge_held (const Merge *merge)
{
  VmctlRestore *restore = merge->restore;
  VmctlStep *step = merge->step;
  const VmctlStoredEntry *stored = &step->entry->stored;
  VmctlVersion replaced = vmctl_step_find_replaced (restore, step, TRUE);
  g_autoptr (GBytes) before = NULL;
  g_autoptr (GBytes) after = NULL;
  g_autoptr (GBytes) users = NULL; /* The file as the last apply found it. */
  g_autoptr (GBytes) applied = NULL;

  errno = 0;
  if (!read_version (restore, step, (VmctlVersion){ &stored->before }, &before)
      || !read_version (restore, step, (VmctlVersion){ &stored->after }, &after))
    {
      /* Such as a link of the guest's, in place of a file with credentials. */
      if (!restore->undo && merge->now != NULL)
        refuse (step, errno == EBADMSG ? VMCTL_CONFLICT_DAMAGED : VMCTL_CONFLICT_HIDDEN);
      return;
    }

  gboolean was_applied = replaced.state != NULL && read_version (restore, step, replaced, &users);
  /* An apply that was forced once is brought back as it was. */
  gboolean repeats = restore->undo || (was_applied && vmctl_mixed_equal (users, merge->now));
  VmctlMixedChange change = describe (merge, repeats ? users : merge->now, before, after,
                                      repeats ? VMCTL_PASS_FORCED : merge->passing);
  g_autoptr (GBytes) merged = merge->now != NULL ? g_bytes_ref (merge->now) : NULL;

  if (restore->undo && !was_applied)
    return;
  if (!merge->format->merge (&change, &applied)
      || (restore->undo && !carry (merge, applied, users, &merged)))
    refuse (step, VMCTL_CONFLICT_CHANGED);
  else
    aim_at (merge, restore->undo ? merged : applied,
            restore->undo ? replaced.state : &stored->after);
  if (restore->undo && step->acts && vmctl_mixed_equal (merged, users))
    step->goal = replaced;
}

/* Whether @bytes, as read for @state, can go into a merge. A file with tokens may have been
 * missing.
 */
static gboolean
is_version (const Merge *merge, const VmctlState *state, GBytes *bytes)
{
  return state->mode == 0 ? merge->format != &vmctl_mixed_git_config
                          : S_ISREG (state->mode) && bytes != NULL;
}

/* The guest's changes alternate with the user's edits, and each has an entry. */
static void
merge_shared (const Merge *merge)
{
  VmctlRestore *restore = merge->restore;
  VmctlStep *step = merge->step;
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  g_autoptr (GBytes) merged = g_bytes_ref (merge->now);

  for (VmctlEntry *entry = (VmctlEntry *) step->entry; entry != NULL; entry = entry->previous)
    g_ptr_array_add (entries, entry);
  for (guint i = 0; i < entries->len; i++)
    {
      const VmctlEntry *entry = entries->pdata[restore->undo ? i : entries->len - 1 - i];
      g_autoptr (GBytes) before = vmctl_worker_read_bytes (
          restore->worker, entry, &entry->stored.before, VMCTL_MIXED_MAX_SIZE);
      g_autoptr (GBytes) after = vmctl_worker_read_bytes (
          restore->worker, entry, &entry->stored.after, VMCTL_MIXED_MAX_SIZE);

      if (is_version (merge, &entry->stored.before, before)
          && is_version (merge, &entry->stored.after, after)
          && carry (merge, restore->undo ? after : before, restore->undo ? before : after, &merged))
        continue;
      /* Not even a forced apply may write over a token. */
      if (!restore->undo && merge->format != &vmctl_mixed_git_config
          && step->conflict == VMCTL_CONFLICT_NONE && step->foreign)
        refuse (step, VMCTL_CONFLICT_HIDDEN);
      return;
    }
  aim_at (merge, merged, &step->now);
}

void
vmctl_step_merge (VmctlRestore *restore, VmctlStep *step, VmctlResolve resolve)
{
  VmctlWorker *worker = restore->worker;
  const VmctlMixedFormat *format = vmctl_worker_format (worker, step->entry->path);
  gboolean is_held = worker->shared != NULL;

  if (format == NULL || (step->now.mode != 0 && !S_ISREG (step->now.mode))
      || (step->conflict != VMCTL_CONFLICT_NONE && step->conflict != VMCTL_CONFLICT_CHANGED
          && step->conflict != VMCTL_CONFLICT_NOT_KEPT)
      || (step->foreign && !step->acts && step->conflict == VMCTL_CONFLICT_NONE)
      || (is_held && step->at_goal))
    return;
  /* What the user has left alone goes back as its very bytes; and so does the guest's repository.
   */
  if (!is_held
      && (step->now.mode == 0 || (!step->foreign && step->entry->previous == NULL)
          || (step->repository != NULL && step->repository->made)))
    return;

  g_autoptr (GBytes) now =
      vmctl_state_bytes (worker->target, step->entry->path, &step->now, VMCTL_MIXED_MAX_SIZE);
  Merge merge = { restore, step, format, now,
                  resolve == VMCTL_CAREFUL ? VMCTL_PASS_APPLIED : VMCTL_PASS_FORCED };

  if (now == NULL && step->now.mode != 0)
    refuse (step, VMCTL_CONFLICT_HIDDEN);
  else if (format != &vmctl_mixed_git_config && (now == NULL || !vmctl_mixed_hides (format, now)))
    return;
  else if (is_held)
    merge_held (&merge);
  else
    merge_shared (&merge);
}
