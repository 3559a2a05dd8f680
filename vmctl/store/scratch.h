/* Temporary folders that a killed process doesn't leave for ever. Each has a locked folder in the
 * store's cache, and whatever is no longer locked there is cleared. */
#pragma once

#include "store/store.h"

typedef struct
{
  char *path;  /* Empty at first, and private to the user. */
  char *claim; /* The locked folder; NULL if the cache can't be written. */
  int lock;
} VmctlScratch;

/* Makes a scratch folder in the folder @parent or, if that is NULL, in the cache. */
VmctlScratch *vmctl_scratch_new (VmctlStore *store, const char *parent, GError **error);
/* Removes the folder, with all that is in it. */
void vmctl_scratch_free (VmctlScratch *scratch);

/* Removes the folders whose process is gone, and counts them. Adds their size to *@freed. */
guint vmctl_scratch_clear (VmctlStore *store, gboolean dry_run, gint64 *freed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlScratch, vmctl_scratch_free)
