/* The host's end of the guest's feed of executed programs, which it writes into the log.
 *
 * The feed is a run of the control channel's frames. One for a program has the fields "pid",
 * "ppid", "euid", "exe", "cwd", "cut", and an "arg" for each argument, which any "more" continues.
 * The last one, sent once the host has shut its side, has only "lost": how many the kernel dropped.
 */
#pragma once

#include "evidence/log.h"
#include "ipc/wire.h"

typedef struct VmctlFeed VmctlFeed;

/* The guest's entries may take @budget bytes of @log. */
VmctlFeed *vmctl_feed_new (VmctlLog *log, gsize budget);
void vmctl_feed_free (VmctlFeed *feed);

gboolean vmctl_feed_is_full (VmctlFeed *feed);
/* FALSE once nothing more is wanted. */
gboolean vmctl_feed_take (VmctlFeed *feed, VmctlBytes bytes);
/* The guest has been asked for its last frame. One that comes unasked counts as a stop. */
void vmctl_feed_expect_end (VmctlFeed *feed);
/* The host won't wait for the rest, which is no fault of the guest's. */
void vmctl_feed_abandon (VmctlFeed *feed);
/* Nothing more will come. Unless the feed has ended properly, logs that it stopped, and @why. */
void vmctl_feed_close (VmctlFeed *feed, const char *why);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFeed, vmctl_feed_free)
