/* Copies the held changes of the session that is resumed into the new session's empty journal. Each
 * keeps what the first guest found, so that a host's edit since then is still a conflict. */
#include "base/error.h"
#include "base/files.h"
#include "project/areas.h"
#include "project/journal/worker.h"
#include "project/layout.h"

#include <errno.h>

typedef struct
{
  VmctlJournal *from;
  VmctlJournal *to;
  GHashTable *origins; /* For each origin in the old journal, the new entry. */
} Inheritance;

/* Whether the parent's journal has the whole of a change at @entry. */
static gboolean
is_whole_change (VmctlJournal *journal, const VmctlEntry *entry)
{
  g_auto (VmctlContent) before = VMCTL_NO_CONTENT;
  g_auto (VmctlContent) after = VMCTL_NO_CONTENT;

  return !vmctl_state_untouched (&entry->stored.before, &entry->stored.after)
         && !g_hash_table_contains (journal->lost, entry->path)
         && vmctl_journal_read (journal, &entry->stored.before, &before)
         && vmctl_journal_read (journal, &entry->stored.after, &after);
}

static gboolean
copy_content (const Inheritance *inheritance, VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return !vmctl_state_has_bytes (state)
         || (vmctl_journal_read (inheritance->from, state, &content)
             && vmctl_pool_keep (vmctl_journal_pool (inheritance->to), &content, state,
                                 G_MAXINT64));
}

static gboolean
copy_entry (const Inheritance *inheritance, VmctlEntry *old)
{
  g_autofree char *place = vmctl_path (VMCTL_AREA_HELD, old->path);
  VmctlState before = old->stored.before;
  VmctlState after = old->stored.after;
  VmctlEntry *entry = copy_content (inheritance, &before) && copy_content (inheritance, &after)
                          ? vmctl_journal_add (inheritance->to, place, &before, old->stored.turn)
                          : NULL;

  if (entry == NULL)
    return FALSE;
  entry->stored.after = after;
  if (before.mode != 0)
    g_hash_table_insert (inheritance->origins, &old->stored.before.origin, entry);
  return TRUE;
}

/* Origins are offsets in a journal, and tell which files were renamed. */
static gboolean
complete_entries (const Inheritance *inheritance)
{
  VMCTL_FOREACH (VmctlEntry, entry, inheritance->to->all)
    {
      const VmctlEntry *source =
          g_hash_table_lookup (inheritance->origins, &entry->stored.after.origin);

      entry->stored.after.origin = source != NULL ? source->stored.before.origin : 0;
      if (!vmctl_journal_update (inheritance->to, entry))
        return FALSE;
    }
  return vmctl_journal_sync (inheritance->to);
}

gboolean
vmctl_worker_inherit (VmctlWorker *worker, GError **error)
{
  g_autoptr (VmctlJournal) parent = vmctl_journal_open (VMCTL_JAIL_PARENT, FALSE, NULL);
  g_autoptr (VmctlJournal) own =
      parent != NULL ? vmctl_journal_open (VMCTL_JAIL_JOURNAL, TRUE, NULL) : NULL;

  if (own == NULL)
    return vmctl_fail_errno (error, "can't open the journals, to take over the held changes");

  g_autoptr (GHashTable) origins = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) left_out = g_hash_table_new (g_str_hash, g_str_equal);
  Inheritance inheritance = { vmctl_journal_split_held (parent), own, origins };
  g_autoptr (GPtrArray) entries = vmctl_journal_list (inheritance.from);

  for (GStrv path = worker->request->left_out; *path != NULL; path++)
    g_hash_table_add (left_out, *path);
  VMCTL_FOREACH (VmctlEntry, entry, entries)
    {
      g_autofree char *shown = vmctl_share_show_path (worker->share, entry->path);
      g_autofree char *host = vmctl_share_to_host (worker->share, entry->path);

      if (host == NULL || g_hash_table_contains (left_out, shown)
          || !is_whole_change (inheritance.from, entry))
        continue;
      if (!copy_entry (&inheritance, entry))
        return vmctl_fail_errno (error, "can't take over the held change to %s", shown);
      vmctl_worker_print_outcome (worker, VMCTL_LINE_ARRIVED, (VmctlPathOutcome){ entry->path });
    }
  return complete_entries (&inheritance) || vmctl_fail_errno (error, "can't write the journal");
}
