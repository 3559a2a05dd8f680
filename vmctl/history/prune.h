/* Retention: removes old sessions, and the images that nothing needs any more. */
#pragma once

#include "history/retention.h"
#include "model/upkeep.h"

typedef struct
{
  gint64 age;
  gint64 size;
  gboolean held;    /* The session stays, whatever the limits. */
  gboolean expired; /* The verdict. */
} VmctlKept;

/* Marks what must go, in @sessions, which is newest first. The newest that has ended is never
 * removed for its size alone, unless @max_size is 0. */
void vmctl_prune_choose (VmctlKept *sessions, guint count, gint64 max_age, gint64 max_size);

/* Why removing a session would lose something that the user wants, or NULL. Like the reasons below,
 * it follows the session's name in a sentence. */
const char *vmctl_prune_find_objection (const VmctlRecord *record);

/* For each of @records, newest first, why pruning never removes it, or NULL. g_free() the array.
 * @retention may be NULL. */
const char **vmctl_prune_find_holds (GPtrArray *records, const VmctlRetention *retention);

/* Either limit may be VMCTL_KEEP_AS_SET. The computer's mandate comes before both. */
VmctlPruned *vmctl_prune (VmctlStore *store, gint64 max_age, gint64 max_size, gboolean dry_run,
                          GCancellable *cancellable, GError **error);
/* With the limits that are set, and silent about failures: these show when the user prunes. */
void vmctl_prune_quietly (VmctlStore *store);
/* The same, but does nothing if there are many sessions and they were pruned a short while ago. */
void vmctl_prune_when_due (VmctlStore *store);

/* Whether one of @records is damaged and its layer unknown, so that no image may go. */
gboolean vmctl_prune_keeps_all_images (GPtrArray *records);

/* Adds to @ids the layers that templates, agents and projects are built into. Fails if the file of
 * one of these can't be read, but still adds the others' layers. */
gboolean vmctl_prune_list_used_layers (VmctlStore *store, GPtrArray *ids, GError **error);
/* Removes only the images that nothing needs. Adds their size to *@freed. */
gboolean vmctl_prune_images (VmctlStore *store, gint64 *freed, GError **error);
