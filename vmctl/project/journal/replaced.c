/* The second journal, of what undo, redo and apply have replaced. An entry's "turn" is the number
 * of the run that made it. */
#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"
#include "project/areas.h"
#include "project/journal/steps.h"
#include "project/layout.h"

#include <fcntl.h>

#define VALUES "values"
#define VALUES_TYPE "a(ayay)"
#define CONTENTS VMCTL_JOURNAL_REPLACED "/" VMCTL_JOURNAL_CONTENTS

VmctlJournal *
vmctl_replaced_open (VmctlWorker *worker, gboolean writable, GError **error)
{
  VmctlJournal *replaced = !writable || mkdir (VMCTL_JAIL_REPLACED, 0700) == 0 || errno == EEXIST
                               ? vmctl_journal_open (VMCTL_JAIL_REPLACED, writable, worker->journal)
                               : NULL;

  if (replaced == NULL)
    return vmctl_fail_errno_null (error, "can't open the journal of replaced versions");
  if (replaced->damaged)
    vmctl_worker_note_damage (worker, VMCTL_JOURNAL_REPLACED "/" VMCTL_JOURNAL_ENTRIES);
  return replaced;
}

/* Format 1 didn't number its runs, so there each version of a path counts as one. */
static gint64
number_of (const VmctlEntry *entry)
{
  gint64 number = 1;

  for (; entry->stored.turn == 0 && entry->previous != NULL; entry = entry->previous)
    number++;
  return entry->stored.turn != 0 ? entry->stored.turn
                                 : number * 2 - g_str_has_prefix (entry->path, "redo/");
}

static gboolean
is_version (const VmctlEntry *entry)
{
  return !g_str_equal (entry->path, VALUES)
         && (S_ISREG (entry->stored.before.mode) || S_ISLNK (entry->stored.before.mode));
}

gint64
vmctl_replaced_next_number (VmctlJournal *replaced)
{
  gint64 last = 0;

  VMCTL_FOREACH (const VmctlEntry, entry, replaced->all)
    if (is_version (entry))
      last = MAX (last, number_of (entry));
  return last + 1;
}

GHashTable *
vmctl_replaced_load_values (VmctlWorker *worker, VmctlJournal *replaced)
{
  GHashTable *values = vmctl_git_values_new ();
  const VmctlEntry *entry = vmctl_journal_find (replaced, VALUES);
  g_autoptr (GBytes) bytes =
      entry != NULL ? vmctl_journal_read_bytes (replaced, &entry->stored.before, VMCTL_GIB) : NULL;
  g_autoptr (GVariant) all =
      bytes != NULL ? g_variant_new_from_bytes (G_VARIANT_TYPE (VALUES_TYPE), bytes, FALSE) : NULL;

  if (entry != NULL && all == NULL)
    vmctl_worker_note_damage (worker, CONTENTS);
  for (gsize i = 0; all != NULL && i < g_variant_n_children (all); i++)
    {
      char *key = NULL;
      char *value = NULL;

      g_variant_get_child (all, i, "(^ay^ay)", &key, &value);
      g_hash_table_insert (values, key, value);
    }
  return values;
}

gboolean
vmctl_replaced_save_values (VmctlJournal *replaced, GHashTable *values)
{
  VmctlState state = { .mode = S_IFREG };
  GVariantBuilder builder;

  if (g_hash_table_size (values) == 0 && vmctl_journal_find (replaced, VALUES) == NULL)
    return TRUE;
  g_variant_builder_init (&builder, G_VARIANT_TYPE (VALUES_TYPE));
  VMCTL_FOREACH_PAIR (key, value, values)
    g_variant_builder_add (&builder, "(^ay^ay)", key, value);

  g_autoptr (GVariant) all = g_variant_ref_sink (g_variant_builder_end (&builder));
  g_auto (VmctlContent) content = vmctl_content_of_bytes (g_variant_get_data_as_bytes (all));

  return (content.size == 0
          || vmctl_pool_keep (vmctl_journal_pool (replaced), &content, &state, G_MAXINT64))
         && vmctl_journal_add (replaced, VALUES, &state, 0) != NULL
         && vmctl_journal_sync (replaced);
}

/* Follows no link, since an earlier version may be one. */
static gboolean
write_version (VmctlJournal *replaced, const VmctlState *state, int output, const char *file)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  g_autofree char *number = g_strndup (file, strcspn (file, "/"));
  const char *name = NULL;

  mkdirat (output, number, 0700);

  vmctl_autofd int dir = vmctl_make_parent (output, file, 0700, &name);

  return dir >= 0 && vmctl_journal_read (replaced, state, &content)
         && vmctl_state_write (state, &content, dir, ".vmctl-version", name);
}

/* Prints the version, and writes it into the folder @output unless that is -1. Its name there is
 * NUMBER/PATH, where a PATH outside the project begins with its area's name. */
static gboolean
give_version (VmctlWorker *worker, VmctlJournal *replaced, const VmctlEntry *entry, int output,
              GError **error)
{
  const char *path = strchr (entry->path, '/') + 1;
  g_autofree char *shown = vmctl_share_show_path (worker->share, path);
  g_autofree char *file =
      g_strdup_printf ("%" G_GINT64_FORMAT "/%s", number_of (entry),
                       g_str_has_prefix (path, VMCTL_AREA_PROJECT "/") ? shown : path);
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc (entry->stored.before.mtime.tv_sec);
  g_autofree char *modified = time != NULL ? g_date_time_format_iso8601 (time) : NULL;
  VmctlVerb verb = g_str_has_prefix (entry->path, "redo") ? VMCTL_VERB_UNDO
                   : worker->share->mode == VMCTL_SHARE_REVIEW
                           || g_str_has_prefix (entry->path, "undo-held/")
                           || g_str_has_prefix (entry->path, VMCTL_REPLACED_WHILE_RUNNING)
                       ? VMCTL_VERB_APPLY
                       : VMCTL_VERB_REDO;

  if (output < 0 || write_version (replaced, &entry->stored.before, output, file))
    vmctl_worker_print (VMCTL_LINE_VERSION,
                        &(VmctlSavedVersion){ shown, number_of (entry), entry->stored.before.size,
                                              modified, verb, output >= 0 ? file : NULL });
  else if (errno == EBADMSG)
    vmctl_worker_note_damage (worker, CONTENTS);
  else
    return vmctl_fail_errno (error, "can't write %s", file);
  return TRUE;
}

gboolean
vmctl_worker_versions (VmctlWorker *worker, GError **error)
{
  g_autoptr (VmctlJournal) replaced = vmctl_replaced_open (worker, FALSE, error);
  vmctl_autofd int output = open (VMCTL_JAIL_OUTPUT, O_PATH | O_CLOEXEC);

  if (replaced == NULL)
    return FALSE;
  VMCTL_FOREACH (VmctlEntry, entry, replaced->all)
    if (is_version (entry) && strchr (entry->path, '/') != NULL
        && !give_version (worker, replaced, entry, output, error))
      return FALSE;
  return TRUE;
}
