/* The journal keeps only the last state of a file, but a diff needs the end of each install into
 * node_modules, to tell an edit that was made between two of them. So when a manager writes its
 * record, the view adds an entry for a path at which nothing is: the record's, "@" and the time. */
#pragma once

#include "project/journal/journal.h"

/* The time in the mark at @path, in microseconds, or 0. */
static inline gint64
vmctl_install_end_parse (const char *path)
{
  const char *sign = strrchr (path, '@');

  return sign != NULL ? g_ascii_strtoll (sign + 1, NULL, 10) : 0;
}

/* Call when the guest has changed what is at @entry. Marks never follow each other, so that there
 * are no more of them than of other entries. */
static inline void
vmctl_install_end_note (VmctlJournal *journal, const VmctlEntry *entry)
{
  const char *name = g_strrstr (entry->path, "/node_modules/.");

  if (name == NULL || !S_ISREG (entry->stored.after.mode)
      || !g_strv_contains (
          (const char *const[]){ ".package-lock.json", ".modules.yaml", ".yarn-integrity", NULL },
          name + strlen ("/node_modules/")))
    return;

  g_autofree char *mark = g_strdup_printf ("%s@%" G_GINT64_FORMAT, entry->path,
                                           vmctl_time_to_microseconds (entry->stored.after.ctime));
  const VmctlEntry *newest = journal->all->pdata[journal->all->len - 1];

  if (strncmp (newest->path, mark, strlen (entry->path) + 1) != 0
      && vmctl_journal_find (journal, mark) == NULL)
    vmctl_journal_add (journal, mark, &(VmctlState){ 0 }, 0);
}
