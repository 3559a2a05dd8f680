/* Completes a journal at its session's end, with what the guest left. */
#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "project/commits/commits.h"
#include "project/git/objects.h"
#include "project/journal/carried.h"
#include "project/layout.h"
#include "project/toolchains.h"

/* The bounds of the work at a session's end. */
#define MAX_OWN_FILES 64
#define SEAL_SECONDS 10
#define SEAL_GIT_SECONDS 20
#define SEAL_FILE_BYTES (256 * VMCTL_MIB)
#define SEAL_TOTAL_BYTES (2 * VMCTL_GIB)

/* How long after its start an operation that a crash cut short may have changed its file. */
#define OPERATION_MICROSECONDS 500000

static void
settle (VmctlWorker *worker, VmctlEntry *entry)
{
  VmctlState now;

  if (!vmctl_state_read (worker->work, entry->path, &now))
    return;
  if (!vmctl_state_untouched (&entry->stored.after, &now)
      && (S_ISDIR (now.mode)
          || vmctl_time_to_microseconds (now.ctime)
                 <= entry->stored.busy_since + OPERATION_MICROSECONDS))
    entry->stored.after = now;
  entry->stored.busy_since = 0;
  vmctl_journal_update (worker->journal, entry);
}

static int
smallest_first (gconstpointer a, gconstpointer b)
{
  gint64 one = (*(VmctlEntry *const *) a)->stored.after.size;
  gint64 other = (*(VmctlEntry *const *) b)->stored.after.size;

  return (one > other) - (one < other);
}

/* Reads no content, so it may say yes where a diff finds nothing. */
static gboolean
may_have_changed (VmctlWorker *worker, const VmctlEntry *entry)
{
  VmctlGitKind kind;
  const VmctlRepository *repository = vmctl_moves_find (worker, entry->path, &kind);

  /* Git rewrites these files without changing what they say. */
  if (kind < VMCTL_GIT_UNITS && (repository->unknown | repository->wrecked) == 0)
    return repository->moves->len > 0;
  for (; entry != NULL; entry = entry->previous)
    if (!vmctl_state_untouched (&entry->stored.before, &entry->stored.after))
      return TRUE;
  return FALSE;
}

static gboolean
is_own_credential (VmctlWorker *worker, VmctlHiding *hiding, const VmctlEntry *entry)
{
  const VmctlState *after = &entry->stored.after;
  VmctlSecrecy secrecy = vmctl_rules_secrecy (worker->rules, entry->path, FALSE);

  if (!(secrecy & VMCTL_UNLESS_TRACKED) || !S_ISREG (after->mode)
      || after->size > VMCTL_HIDING_LARGEST_OWN
      || vmctl_state_untouched (&entry->stored.before, after))
    return FALSE;

  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (worker->work, entry->path, &name);

  return dir >= 0
         && vmctl_hiding_decide (hiding, secrecy, entry->path, after, dir, name)
                & VMCTL_UNLESS_TRACKED;
}

/* Later sessions go on sharing a virtual environment that a guest made in the project. */
static gboolean
is_own_mark (VmctlWorker *worker, const VmctlEntry *entry)
{
  return S_ISREG (entry->stored.after.mode)
         && !vmctl_state_untouched (&entry->stored.before, &entry->stored.after)
         && vmctl_toolchains_is_mark (worker->share, entry->path);
}

/* Prints each VmctlOwnFile. Each digest is of what the journal kept, and so never of
 * the user's edit. */
static void
print_own_files (VmctlWorker *worker, gint64 deadline)
{
  g_autoptr (VmctlHiding) hiding = vmctl_hiding_new (worker->share, NULL);
  guint count = 0;

  for (guint i = 0;
       i < worker->entries->len && count < MAX_OWN_FILES && g_get_monotonic_time () < deadline; i++)
    {
      const VmctlEntry *entry = worker->entries->pdata[i];
      g_autoptr (GBytes) bytes =
          is_own_credential (worker, hiding, entry) || is_own_mark (worker, entry)
              ? vmctl_journal_read_bytes (worker->journal, &entry->stored.after,
                                          VMCTL_HIDING_LARGEST_OWN)
              : NULL;

      if (bytes == NULL)
        continue;

      g_autofree char *digest =
          vmctl_digest (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));

      vmctl_worker_print (VMCTL_LINE_OWN_FILE, &(VmctlOwnFile){ entry->stored.after.size, digest });
      count++;
    }
}

void
vmctl_worker_preserve (VmctlWorker *worker)
{
  vmctl_moves_load (worker, SEAL_GIT_SECONDS);
  VMCTL_FOREACH (const VmctlRepository, repository, worker->repositories)
    if (!repository->made)
      vmctl_git_preserve (worker, repository);
}

/* Keeps what the guest left, within the bounds. Gives whether that was all. */
static gboolean
keep_what_was_left (VmctlWorker *worker, gint64 deadline, gint64 free_before)
{
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  /* Also those that are no changes, since a resume needs them. */
  g_autoptr (GPtrArray) entries = vmctl_journal_list (worker->journal);
  guint kept = 0;

  VMCTL_FOREACH (VmctlEntry, entry, entries)
    {
      if (entry->stored.busy_since != 0)
        settle (worker, entry);
      if (vmctl_state_has_bytes (&entry->stored.after) && entry->stored.after.content == 0)
        g_ptr_array_add (missing, entry);
    }
  g_ptr_array_sort (missing, smallest_first);
  for (guint i = 0; i < missing->len && g_get_monotonic_time () < deadline; i++)
    {
      VmctlEntry *entry = missing->pdata[i];
      VmctlState after = entry->stored.after;
      gint64 spent = free_before - vmctl_free_space (VMCTL_JAIL_JOURNAL);

      if (vmctl_worker_is_as_left (worker, entry)
          && vmctl_journal_keep (worker->journal, worker->work, entry->path, &after,
                                 MIN (SEAL_FILE_BYTES, SEAL_TOTAL_BYTES - spent))
          && vmctl_worker_is_as_left (worker, entry))
        {
          entry->stored.after = after;
          kept += vmctl_journal_update (worker->journal, entry) ? 1 : 0;
        }
    }
  return kept == missing->len;
}

static gboolean
may_have_changes (VmctlWorker *worker)
{
  VMCTL_FOREACH (const VmctlEntry, entry, worker->entries)
    if (may_have_changed (worker, entry))
      return TRUE;
  return FALSE;
}

gboolean
vmctl_worker_seal (VmctlWorker *worker, GError **error)
{
  gint64 deadline = vmctl_deadline (SEAL_SECONDS);
  gint64 free_before = vmctl_free_space (VMCTL_JAIL_JOURNAL);

  worker->summary.whole = keep_what_was_left (worker->held, deadline, free_before);
  worker->summary.whole &= keep_what_was_left (worker, deadline, free_before);
  print_own_files (worker, deadline);
  vmctl_worker_preserve (worker);
  worker->summary.holds = may_have_changes (worker->held);
  worker->summary.changed =
      worker->journal->damaged || worker->summary.holds || may_have_changes (worker);
  /* Without the project's folder the repositories can't be told, so no moves are stored. */
  return ((vmctl_journal_sync (worker->journal) && vmctl_journal_sync (worker->held->journal))
          || vmctl_fail_errno (error, "can't write the journal"))
         && (faccessat (worker->work, VMCTL_AREA_PROJECT, F_OK, 0) < 0
             || (vmctl_moves_save (worker, error) && vmctl_carried_save (worker, error)
                 && vmctl_commits_save (worker, error)));
}
