/* A journal's entries, as a crash or someone else's export may leave them. */
#include "fuzz.h"

#include "base/files.h"
#include "project/journal/journal.h"
#include "project/layout.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *dir = g_dir_make_tmp ("vmctl-fuzz.XXXXXX", NULL);
  g_autofree char *path = vmctl_path (dir, VMCTL_JOURNAL_ENTRIES);

  g_file_set_contents_full (path, (const char *) data, (gssize) size, G_FILE_SET_CONTENTS_NONE,
                            0600, NULL);

  g_autoptr (VmctlJournal) journal = vmctl_journal_open (dir, FALSE, NULL);
  g_autoptr (GPtrArray) entries = journal != NULL ? vmctl_journal_list (journal) : NULL;

  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const VmctlEntry *entry = entries->pdata[i];

      g_assert (vmctl_journal_find (journal, entry->path) == entry
                && g_str_equal (entry->first->path, entry->path));
    }
  vmctl_remove_tree (dir, NULL);
  return 0;
}
