/* Tells which files of the shared folders git tracks. An index is read when a file below its
 * checkout is first asked about, and again when it has changed. All paths are the view's. */
#pragma once

#include "model/share.h"
#include "project/git/index.h"

typedef struct VmctlTracked VmctlTracked;

/* Borrows @share and @top, the folder that holds the areas; with NULL, they are where the host has
 * them. */
VmctlTracked *vmctl_tracked_new (const VmctlShare *share, const char *top);
void vmctl_tracked_free (VmctlTracked *tracked);

/* Whether an index lists @path or did so earlier, and not by the guest's doing. */
gboolean vmctl_tracked_has (VmctlTracked *tracked, const char *path);

/* The same, and the file with @ctime and @size is the very one that the index described when it
 * first listed @path. Never so where a filter, such as git-crypt, may stand between the two. */
gboolean vmctl_tracked_is_unchanged (VmctlTracked *tracked, const char *path, struct timespec ctime,
                                     gint64 size);

/* Whether an index lists anything at or below the folder @path. Only for folders under --hide. */
gboolean vmctl_tracked_has_folder (VmctlTracked *tracked, const char *path);

typedef struct
{
  VmctlGitFile now;       /* What the index has now, if anything. */
  VmctlGitFile users;     /* The last that it had by another's doing than the guest's. */
  guint32 size;           /* Of the working file, as the index has it now. */
  const char *git_folder; /* The one that holds the index. */
} VmctlTrackedFile;

/* Reads the indexes above @path again if they have changed. NULL if none has ever listed @path, or
 * if the guest can't read that repository. */
const VmctlTrackedFile *vmctl_tracked_find (VmctlTracked *tracked, const char *path);

/* Bounds the time that a question takes: an index of more than @bytes is not read. */
void vmctl_tracked_limit (VmctlTracked *tracked, gsize bytes);
gboolean vmctl_tracked_is_over_limit (const VmctlTracked *tracked);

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
