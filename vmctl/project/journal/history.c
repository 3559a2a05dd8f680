/* Reads a journal's states, and seals it. */
#include "project/journal/history.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/units.h"
#include "project/layout.h"

#include <stdio.h>

/* The bounds of the work at a session's end. */
#define SEAL_SECONDS 10
#define SEAL_FILE_BYTES (256 * VMCTL_MIB)
#define SEAL_TOTAL_BYTES (2 * VMCTL_GIB)

/* How long after its start an operation that a crash cut short may have changed its file. */
#define OPERATION_MICROSECONDS 500000

void
vmctl_history_print (JsonObject *line)
{
  g_autofree char *text = vmctl_json_print (line, FALSE);

  puts (text);
}

static gboolean
is_as_left (VmctlHistory *history, const VmctlEntry *entry)
{
  VmctlState now;

  return vmctl_state_read (history->work, entry->path, &now)
         && vmctl_state_untouched (&entry->stored.after, &now);
}

static void
settle (VmctlHistory *history, VmctlEntry *entry)
{
  VmctlState now;

  if (!vmctl_state_read (history->work, entry->path, &now))
    return;
  if (!vmctl_state_untouched (&entry->stored.after, &now)
      && (S_ISDIR (now.mode)
          || now.ctime.tv_sec * G_USEC_PER_SEC + now.ctime.tv_nsec / 1000
                 <= entry->stored.busy_since + OPERATION_MICROSECONDS))
    entry->stored.after = now;
  entry->stored.busy_since = 0;
  vmctl_journal_update (history->journal, entry);
}

static int
smallest_first (gconstpointer a, gconstpointer b)
{
  gint64 one = (*(VmctlEntry *const *) a)->stored.after.size;
  gint64 other = (*(VmctlEntry *const *) b)->stored.after.size;

  return (one > other) - (one < other);
}

/* Without reading any content, so it may say yes where a diff finds nothing. */
static gboolean
may_have_changed (const VmctlEntry *entry)
{
  const VmctlStoredEntry *stored = &entry->stored;

  return entry->first != entry
         || !(vmctl_state_untouched (&stored->before, &stored->after)
              || (stored->before.staged != 0 && stored->before.staged == stored->after.staged));
}

gboolean
vmctl_history_seal (VmctlHistory *history, GError **error)
{
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  gint64 deadline = vmctl_deadline (SEAL_SECONDS);
  gint64 free_before = vmctl_free_space (VMCTL_JAIL_JOURNAL);
  g_autoptr (JsonObject) result = json_object_new ();
  guint kept = 0;
  gboolean changed = FALSE;

  for (guint i = 0; i < history->entries->len; i++)
    {
      VmctlEntry *entry = history->entries->pdata[i];

      if (entry->stored.busy_since != 0)
        settle (history, entry);
      changed |= may_have_changed (entry);
      if (vmctl_state_has_bytes (&entry->stored.after) && entry->stored.after.content == 0)
        g_ptr_array_add (missing, entry);
    }
  g_ptr_array_sort (missing, smallest_first);
  for (guint i = 0; i < missing->len && g_get_monotonic_time () < deadline; i++)
    {
      VmctlEntry *entry = missing->pdata[i];
      VmctlState after = entry->stored.after;
      gint64 spent = free_before - vmctl_free_space (VMCTL_JAIL_JOURNAL);

      if (is_as_left (history, entry)
          && vmctl_journal_keep (history->journal, history->work, entry->path, &after,
                                 MIN (SEAL_FILE_BYTES, SEAL_TOTAL_BYTES - spent))
          && is_as_left (history, entry))
        {
          entry->stored.after = after;
          kept += vmctl_journal_update (history->journal, entry) ? 1 : 0;
        }
    }
  json_object_set_boolean_member (result, "whole", kept == missing->len);
  vmctl_history_print (result);
  return (vmctl_journal_sync (history->journal)
          || vmctl_fail_errno (error, "can't write the journal"))
         && vmctl_write_file (VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_SEALED,
                              changed ? "changed\n" : "", -1, error);
}

gboolean
vmctl_history_read (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state,
                    VmctlContent *content)
{
  return vmctl_journal_read (history->journal, state, content)
         || (state == &entry->stored.after && is_as_left (history, entry)
             && vmctl_content_open (history->work, entry->path, state, content));
}

gboolean
vmctl_history_same (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *a,
                    const VmctlState *b)
{
  g_auto (VmctlContent) one = VMCTL_NO_CONTENT;
  g_auto (VmctlContent) other = VMCTL_NO_CONTENT;

  if (a->mode != b->mode || (!vmctl_state_has_bytes (a) && !vmctl_state_has_bytes (b)))
    return a->mode == b->mode;
  return a->size == b->size
         && ((a->content != 0 && a->content == b->content)
             || (vmctl_history_read (history, entry, a, &one)
                 && vmctl_history_read (history, entry, b, &other)
                 && vmctl_content_equal (&one, &other)));
}
