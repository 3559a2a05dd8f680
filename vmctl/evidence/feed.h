/* The host's end of the guest's feed of executed programs, which it writes into the log.
 *
 * The feed is a run of the control channel's frames. A program's frame has the fields "pid",
 * "ppid", "euid", "exe", "cwd", "cut", and an "arg" for each argument, which any "more" continues.
 * The last frame comes once the host has shut its side. Its only field, "lost", counts the records
 * that the kernel dropped. */
#pragma once

#include "evidence/log.h"
#include "ipc/wire.h"

typedef struct VmctlFeed VmctlFeed;

/* The guest's entries may take @budget bytes of @log. */
VmctlFeed *vmctl_feed_new (VmctlLog *log, gsize budget);
void vmctl_feed_free (VmctlFeed *feed);

gboolean vmctl_feed_is_full (VmctlFeed *feed);
/* Logs the whole frames that @bytes complete. Gives FALSE once the feed is closed. */
gboolean vmctl_feed_take (VmctlFeed *feed, VmctlBytes bytes);
/* Call this on asking the guest for its last frame. A last frame that comes unasked is a stop. */
void vmctl_feed_expect_end (VmctlFeed *feed);
/* Closes the feed because the host won't wait for the rest, and so doesn't blame the guest. */
void vmctl_feed_abandon (VmctlFeed *feed);
/* Closes the feed, if it is open. Unless @why is NULL, logs that the feed stopped, and why. */
void vmctl_feed_close (VmctlFeed *feed, const char *why);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFeed, vmctl_feed_free)
