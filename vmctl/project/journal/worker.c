/* Reads the states of a journal's paths, and their contents. */
#include "project/journal/worker.h"

#include "base/error.h"
#include "base/fd.h"
#include "evidence/patch.h"
#include "project/journal/pin.h"
#include "project/layout.h"

#include <fcntl.h>

gboolean
vmctl_worker_hides (VmctlWorker *worker, const char *path, const VmctlState *now)
{
  const char *name = NULL;
  vmctl_autofd int dir = now->mode != 0 ? vmctl_open_parent (worker->target, path, &name) : -1;
  VmctlSecrecy secrecy = vmctl_rules_secrecy (worker->rules, path, S_ISDIR (now->mode));

  return now->mode != 0
         && vmctl_hiding_decide (worker->hiding, secrecy, path, now, dir, name) != VMCTL_SHOWN;
}

void
vmctl_worker_note_damage (VmctlWorker *worker, const char *name)
{
  int failure = errno;

  if (!g_ptr_array_find_with_equal_func (worker->damaged, name, g_str_equal, NULL))
    g_ptr_array_add (worker->damaged, g_strdup (name));
  errno = failure;
}

static GPtrArray *
list_changes (VmctlJournal *held)
{
  g_autoptr (GPtrArray) all = vmctl_journal_list (held);
  GPtrArray *changes = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlEntry, entry, all)
    if (entry->stored.turn != VMCTL_JOURNAL_ASTRAY)
      g_ptr_array_add (changes, entry);
  return changes;
}

gboolean
vmctl_worker_open (VmctlWorker *worker, gboolean writable, GError **error)
{
  worker->journal = vmctl_journal_open (VMCTL_JAIL_JOURNAL, writable, NULL);
  if (worker->journal == NULL && errno == EPROTONOSUPPORT)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "the session's " VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_ENTRIES
                       " has a newer format than this vmctl reads\nUpgrade vmctl.");
  if (worker->journal == NULL)
    return vmctl_fail_errno (error, "can't read the session's journal");
  if (worker->journal->damaged)
    vmctl_worker_note_damage (worker, VMCTL_JOURNAL_ENTRIES);

  VmctlWorker *held = g_memdup2 (worker, sizeof *worker);

  held->shared = worker;
  held->journal = vmctl_journal_split_held (worker->journal);
  held->entries = list_changes (held->journal);
  held->work = vmctl_open_beneath (worker->work, VMCTL_AREA_HELD, O_PATH | O_DIRECTORY);
  held->repositories = g_ptr_array_new ();
  held->repositories_by_folder = g_hash_table_new (g_str_hash, g_str_equal);
  worker->held = held;
  worker->journal->is_private = vmctl_worker_is_private;
  worker->journal->data = worker;
  worker->entries = vmctl_journal_list (worker->journal);
  return TRUE;
}

gboolean
vmctl_worker_is_as_left (VmctlWorker *worker, const VmctlEntry *entry)
{
  VmctlState now;

  return vmctl_state_read (worker->work, entry->path, &now)
         && vmctl_state_untouched (&entry->stored.after, &now);
}

gboolean
vmctl_worker_read (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
                   VmctlContent *content)
{
  if (vmctl_journal_read (worker->journal, state, content))
    return TRUE;
  /* A running session's view may have replaced a draft since the entries were read. */
  if (errno == EBADMSG && worker->shared == NULL && entry->stored.turn != 0 && state->content < 0
      && worker->request->running)
    errno = ENODATA;
  if (errno == EBADMSG)
    {
      vmctl_worker_note_damage (worker, VMCTL_JOURNAL_CONTENTS);
      return FALSE;
    }
  if (state == &entry->stored.after && entry == worker->frozen)
    {
      *content = vmctl_content_of_bytes (g_bytes_ref (worker->frozen_bytes));
      return TRUE;
    }
  return state == &entry->stored.after && vmctl_worker_is_as_left (worker, entry)
         && vmctl_content_open (worker->work, entry->path, state, content);
}

GBytes *
vmctl_worker_read_bytes (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
                         gint64 limit)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return (S_ISREG (state->mode) || S_ISLNK (state->mode)) && state->size <= limit
                 && vmctl_worker_read (worker, entry, state, &content)
             ? vmctl_content_read (&content, limit)
             : NULL;
}

gboolean
vmctl_worker_digest (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
                     VmctlDigest *digest)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  *digest = state->digest;
  return state->content != 0
         || (vmctl_worker_read (worker, entry, state, &content)
             && vmctl_content_digest (&content, digest));
}

void
vmctl_worker_freeze (VmctlWorker *worker, const VmctlEntry *entry)
{
  const VmctlState *after = &entry->stored.after;

  worker->frozen = NULL;
  g_clear_pointer (&worker->frozen_bytes, g_bytes_unref);
  if (after->content == 0)
    worker->frozen_bytes = vmctl_worker_read_bytes (worker, entry, after, VMCTL_PATCH_MAX_SIZE);
  worker->frozen = worker->frozen_bytes != NULL ? entry : NULL;
}

char *
vmctl_worker_pin (VmctlWorker *worker, const VmctlEntry *entry)
{
  VmctlState after = entry->stored.after;

  return !vmctl_state_has_bytes (&after)
                 || vmctl_worker_digest (worker, entry, &entry->stored.after, &after.digest)
             ? vmctl_pin_digest (entry->path, &entry->stored.before, &after)
             : NULL;
}

gboolean
vmctl_worker_same (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *a,
                   const VmctlState *b)
{
  VmctlDigest one;
  VmctlDigest other;

  if (a->mode != b->mode || (!vmctl_state_has_bytes (a) && !vmctl_state_has_bytes (b)))
    return a->mode == b->mode;
  return a->size == b->size && vmctl_worker_digest (worker, entry, a, &one)
         && vmctl_worker_digest (worker, entry, b, &other) && vmctl_digest_equal (&one, &other);
}
