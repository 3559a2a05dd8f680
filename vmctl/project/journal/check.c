/* Reads every content of a session's two journals, to find damage. */
#include "project/commits/commits.h"
#include "project/journal/steps.h"
#include "project/layout.h"

#include <errno.h>

static gboolean
is_intact (VmctlJournal *journal, const VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return state->content == 0 || vmctl_journal_read (journal, state, &content) || errno == ENODATA;
}

static void
check_contents (VmctlWorker *worker, VmctlJournal *journal, const char *name)
{
  VMCTL_FOREACH (const VmctlEntry, entry, journal->all)
    if (!is_intact (journal, &entry->stored.before) || !is_intact (journal, &entry->stored.after))
      vmctl_worker_note_damage (worker, name);
}

gboolean
vmctl_worker_check (VmctlWorker *worker, GError **error)
{
  g_autoptr (VmctlJournal) replaced = vmctl_replaced_open (worker, FALSE, error);

  if (replaced == NULL)
    return FALSE;
  vmctl_moves_load (worker, 0);
  check_contents (worker, worker->journal, VMCTL_JOURNAL_CONTENTS);
  check_contents (worker, worker->held->journal, VMCTL_JOURNAL_CONTENTS);
  check_contents (worker, replaced, VMCTL_JOURNAL_REPLACED "/" VMCTL_JOURNAL_CONTENTS);
  vmctl_commits_check (worker);
  return TRUE;
}
