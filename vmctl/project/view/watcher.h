/* Notices what the host saves in the folders that the guest has looked at, since no inotify event
 * crosses virtiofs by itself. */
#pragma once

#include "project/view/view.h"

/* NULL if the host has no inotify instance to spare. The functions below accept NULL. */
VmctlWatcher *vmctl_watcher_new (VmctlView *view);
void vmctl_watcher_add (VmctlWatcher *watcher, const char *path, guint64 inode);

/* Gives the descriptor to poll, or -1, and sets *@timeout for poll(). */
int vmctl_watcher_prepare (VmctlWatcher *watcher, int *timeout);
/* Reports what is due. */
void vmctl_watcher_dispatch (VmctlWatcher *watcher, gboolean is_readable);
