/* Tells which files of the shared folders git tracks. An index is read when a file below its
 * checkout is first asked about, and again when it has changed. All paths are the view's. */
#pragma once

#include "model/share.h"

typedef struct VmctlTracked VmctlTracked;

/* Borrows @share and @top, the folder that holds the areas; with NULL, they are where the host has
 * them. */
VmctlTracked *vmctl_tracked_new (const VmctlShare *share, const char *top);
void vmctl_tracked_free (VmctlTracked *tracked);

/* Whether an index lists @path or did so earlier, and not by the guest's doing. */
gboolean vmctl_tracked_has (VmctlTracked *tracked, const char *path);

/* Bounds the time that a question takes: where an index has more than @bytes, every file counts as
 * tracked. */
void vmctl_tracked_limit (VmctlTracked *tracked, gsize bytes);

/* The next two are for any path that the guest changes, and do nothing unless it is an index. */

/* Call before the change, to take in what the host has listed there. */
void vmctl_tracked_catch_up (VmctlTracked *tracked, const char *path);

typedef gboolean (*VmctlTrackedFunc) (const char *path, gpointer data);

/* Looks at the guest's @file, which is or will be at @path. The files that it adds to the index
 * never count as tracked. FALSE if @is_off_limits says so of one, or if that can't be found out, as
 * with NULL for @file. */
gboolean vmctl_tracked_admit (VmctlTracked *tracked, const char *file, const char *path,
                              VmctlTrackedFunc is_off_limits, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlTracked, vmctl_tracked_free)
