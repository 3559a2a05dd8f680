/* Searches changed files for the traits that the rules define by content. Searching is slow, so a
 * trait is looked for only where its "paths" and "unless" allow, and a diff has a budget. */
#pragma once

#include "model/change.h"

typedef struct VmctlSearch VmctlSearch;

/* @traits has VmctlContentTraits, and must outlive the result. */
VmctlSearch *vmctl_search_new (const GPtrArray *traits);
void vmctl_search_free (VmctlSearch *search);

/* Whether the budget still has room for @size bytes of a file like that of @change. */
gboolean vmctl_search_has_room (const VmctlSearch *search, const VmctlChange *change, gint64 size);

/* Adds to @change the traits of a whole file. @before is NULL for a new one. */
void vmctl_search_file (VmctlSearch *search, GBytes *before, GBytes *after, VmctlChange *change);

/* Adds those of its first bytes alone, which tell a program or an archive, and cost no budget. */
void vmctl_search_start (VmctlSearch *search, GBytes *start, VmctlChange *change);

gboolean vmctl_change_has_trait (const VmctlChange *change, const char *trait);
void vmctl_change_add_trait (VmctlChange *change, const char *trait);
