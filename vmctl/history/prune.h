/* Retention: removes old sessions, and the images that nothing needs any more. */
#pragma once

#include "base/units.h"
#include "store/store.h"

#define VMCTL_KEEP_SECONDS (30L * 24 * 60 * 60)
#define VMCTL_KEEP_BYTES (20 * VMCTL_GIB)

typedef struct
{
  gint64 age;
  gint64 size;
  gboolean held;    /* It stays, whatever the limits. */
  gboolean expired; /* The verdict. */
} VmctlKept;

/* Marks what must go, in @sessions, which is newest first. The newest that has ended is never
 * removed for its size alone, unless @max_size is 0. */
void vmctl_prune_choose (VmctlKept *sessions, guint count, gint64 max_age, gint64 max_size);

/* Why removing a session would lose something that the user wants, or NULL. Like the reasons below,
 * it follows the session's name in a sentence. */
const char *vmctl_prune_find_objection (VmctlStore *store, JsonObject *record);

/* For each of @records, newest first, why pruning never removes it, or NULL. Free it with
 * g_free(). */
const char **vmctl_prune_find_holds (VmctlStore *store, GPtrArray *records);

/* Gives {"sessions": [ID], "freed": BYTES, "held": how many ended ones stay beyond the limits,
 * "damaged": [ID of each that stays for that], "leftovers": how many folders of killed processes
 * went}. */
JsonObject *vmctl_prune (VmctlStore *store, gint64 max_age, gint64 max_size, gboolean dry_run,
                         GCancellable *cancellable, GError **error);
/* With the default limits, and silent about failures: these show when the user prunes. */
void vmctl_prune_quietly (VmctlStore *store);
/* The same, unless there are many sessions to read, and that was done a short while ago. */
void vmctl_prune_when_due (VmctlStore *store);

/* Whether one of @records is damaged and its layer unknown, so that no image may go. */
gboolean vmctl_prune_keeps_all_images (GPtrArray *records);

/* Only the images. Adds to *@freed. */
gboolean vmctl_prune_images (VmctlStore *store, gint64 *freed, GError **error);
