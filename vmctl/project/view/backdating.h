/* Git takes a file for unchanged if its inode, size and times are, and reads times to the second.
 * A guest could change a file and set its time back, all within the second in which git looked. So
 * the view lets no file get the same time twice in one second. */
#pragma once

#include "project/journal/state.h"

typedef struct
{
  gint64 second;
  GHashTable *files; /* The inode and the time of each that the host's git may have seen in it. */
} VmctlBackdating;

/* Call before a change to @file. */
void vmctl_backdating_note (VmctlBackdating *backdating, const VmctlState *file);

/* Call when the time of the file @name in @dir has been set. If the file has had that time in this
 * second, this waits for the next, and sets it again. @flags are those of utimensat(). */
void vmctl_backdating_settle (VmctlBackdating *backdating, int dir, const char *name, int flags);
