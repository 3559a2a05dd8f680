/* Notices what the host saves in the folders that the guest has looked at, since no inotify event
 * crosses virtiofs by itself. */
#pragma once

#include "project/view/view.h"

/* NULL if the host has no inotify to spare; the others take that too. */
VmctlWatcher *vmctl_watcher_new (VmctlView *view);
void vmctl_watcher_add (VmctlWatcher *watcher, const char *path, guint64 inode);

/* What to wait for, or -1, and for how many milliseconds at most, or -1. */
int vmctl_watcher_prepare (VmctlWatcher *watcher, int *timeout);
/* Reports what is due. */
void vmctl_watcher_dispatch (VmctlWatcher *watcher, gboolean is_readable);
