/* Reads a journal's states, and seals it. */
#include "project/journal/history.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/units.h"
#include "project/git/objects.h"
#include "project/layout.h"

#include <stdio.h>

/* The bounds of the work at a session's end. */
#define MAX_OWN_FILES 64
#define SEAL_SECONDS 10
#define SEAL_GIT_SECONDS 20
#define SEAL_FILE_BYTES (256 * VMCTL_MIB)
#define SEAL_TOTAL_BYTES (2 * VMCTL_GIB)

/* How long after its start an operation that a crash cut short may have changed its file. */
#define OPERATION_MICROSECONDS 500000

gboolean
vmctl_history_hides (VmctlHistory *history, const char *path, const VmctlState *now)
{
  const char *name = NULL;
  vmctl_autofd int dir = now->mode != 0 ? vmctl_open_parent (history->target, path, &name) : -1;
  VmctlSecrecy secrecy = vmctl_rules_secrecy (history->rules, path, S_ISDIR (now->mode));

  return now->mode != 0
         && vmctl_hiding_decide (history->hiding, secrecy, path, now, dir, name) != VMCTL_SHOWN;
}

void
vmctl_history_print (JsonObject *line)
{
  g_autofree char *text = vmctl_json_print (line, VMCTL_JSON_LINE);

  puts (text);
}

void
vmctl_history_note_damage (VmctlHistory *history, const char *name)
{
  g_autoptr (JsonObject) line = vmctl_json_new ("is", "damage");
  int failure = errno;

  json_object_set_string_member (line, "file", name);
  if (g_hash_table_add (history->damaged, g_strdup (name)))
    vmctl_history_print (line);
  errno = failure;
}

gboolean
vmctl_history_open (VmctlHistory *history, gboolean writable, GError **error)
{
  history->journal = vmctl_journal_open (VMCTL_JAIL_JOURNAL, writable, NULL);
  if (history->journal == NULL && errno == EPROTONOSUPPORT)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "the session's " VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_ENTRIES
                       " has a newer format than this vmctl reads\nUpgrade vmctl.");
  if (history->journal == NULL)
    return vmctl_fail_errno (error, "can't read the session's journal");
  if (vmctl_journal_is_damaged (history->journal))
    vmctl_history_note_damage (history, VMCTL_JOURNAL_ENTRIES);
  history->entries = vmctl_journal_list (history->journal);
  return TRUE;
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
          || vmctl_time_to_microseconds (now.ctime)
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
may_have_changed (VmctlHistory *history, const VmctlEntry *entry)
{
  VmctlGitKind kind;
  const VmctlRepository *repository = vmctl_moves_find (history, entry->path, &kind);

  /* Git rewrites these files without changing what they say. */
  if (kind < VMCTL_GIT_UNITS && (repository->unknown | repository->wrecked) == 0)
    return repository->moves->len > 0;
  for (; entry != NULL; entry = entry->previous)
    if (!vmctl_state_untouched (&entry->stored.before, &entry->stored.after))
      return TRUE;
  return FALSE;
}

static gboolean
is_own_credential (VmctlHistory *history, VmctlHiding *hiding, const VmctlEntry *entry)
{
  const VmctlState *after = &entry->stored.after;
  VmctlSecrecy secrecy = vmctl_rules_secrecy (history->rules, entry->path, FALSE);

  if (!(secrecy & VMCTL_UNLESS_TRACKED) || !S_ISREG (after->mode)
      || after->size > VMCTL_HIDING_LARGEST_OWN
      || vmctl_state_untouched (&entry->stored.before, after))
    return FALSE;

  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (history->work, entry->path, &name);

  return dir >= 0
         && vmctl_hiding_decide (hiding, secrecy, entry->path, after, dir, name)
                & VMCTL_UNLESS_TRACKED;
}

/* For project/own-files.h. The digest is of what the journal kept, so never of an edit of the
 * user's. */
static void
print_own_files (VmctlHistory *history, gint64 deadline)
{
  g_autoptr (VmctlHiding) hiding = vmctl_hiding_new (history->plan, NULL);
  guint count = 0;

  for (guint i = 0;
       i < history->entries->len && count < MAX_OWN_FILES && g_get_monotonic_time () < deadline;
       i++)
    {
      const VmctlEntry *entry = history->entries->pdata[i];
      g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
      g_autoptr (GBytes) bytes =
          is_own_credential (history, hiding, entry)
                  && vmctl_journal_read (history->journal, &entry->stored.after, &content)
              ? vmctl_content_read (&content, VMCTL_HIDING_LARGEST_OWN)
              : NULL;

      if (bytes == NULL)
        continue;

      g_autoptr (JsonObject) line = vmctl_json_new ("is", "own");
      g_autofree char *digest =
          vmctl_digest (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));

      json_object_set_int_member (line, "size", entry->stored.after.size);
      json_object_set_string_member (line, "digest", digest);
      vmctl_history_print (line);
      count++;
    }
}

void
vmctl_history_preserve (VmctlHistory *history)
{
  vmctl_moves_load (history, SEAL_GIT_SECONDS);
  for (guint i = 0; i < history->repositories->len; i++)
    vmctl_git_preserve (history, history->repositories->pdata[i]);
}

gboolean
vmctl_history_seal (VmctlHistory *history, GError **error)
{
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  gint64 deadline = vmctl_deadline (SEAL_SECONDS);
  gint64 free_before = vmctl_free_space (VMCTL_JAIL_JOURNAL);
  g_autoptr (JsonObject) result = vmctl_json_new ("is", "seal");
  guint kept = 0;
  gboolean changed = vmctl_journal_is_damaged (history->journal);

  for (guint i = 0; i < history->entries->len; i++)
    {
      VmctlEntry *entry = history->entries->pdata[i];

      if (entry->stored.busy_since != 0)
        settle (history, entry);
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
  print_own_files (history, deadline);
  vmctl_history_preserve (history);
  for (guint i = 0; !changed && i < history->entries->len; i++)
    changed = may_have_changed (history, history->entries->pdata[i]);
  json_object_set_boolean_member (result, "whole", kept == missing->len);
  json_object_set_boolean_member (result, "changed", changed);
  vmctl_history_print (result);
  /* Without the folder, its repositories can't be told yet. */
  return (vmctl_journal_sync (history->journal)
          || vmctl_fail_errno (error, "can't write the journal"))
         && (faccessat (history->work, VMCTL_AREA_PROJECT, F_OK, 0) < 0
             || vmctl_moves_save (history, error));
}

gboolean
vmctl_history_read (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state,
                    VmctlContent *content)
{
  if (vmctl_journal_read (history->journal, state, content))
    return TRUE;
  /* A running session's view may have replaced a draft since the entries were read. */
  if (errno == EBADMSG && entry->stored.turn != 0 && state->content < 0
      && vmctl_json_bool (history->request, "running"))
    errno = ENODATA;
  if (errno == EBADMSG)
    {
      vmctl_history_note_damage (history, VMCTL_JOURNAL_CONTENTS);
      return FALSE;
    }
  return state == &entry->stored.after && is_as_left (history, entry)
         && vmctl_content_open (history->work, entry->path, state, content);
}

gboolean
vmctl_history_digest (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state,
                      VmctlDigest *digest)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  *digest = state->digest;
  return state->content != 0
         || (vmctl_history_read (history, entry, state, &content)
             && vmctl_content_digest (&content, digest));
}

gboolean
vmctl_history_same (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *a,
                    const VmctlState *b)
{
  VmctlDigest one;
  VmctlDigest other;

  if (a->mode != b->mode || (!vmctl_state_has_bytes (a) && !vmctl_state_has_bytes (b)))
    return a->mode == b->mode;
  return a->size == b->size && vmctl_history_digest (history, entry, a, &one)
         && vmctl_history_digest (history, entry, b, &other) && vmctl_digest_equal (&one, &other);
}
