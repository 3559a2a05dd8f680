/* Takes git's own lock on a configuration of the host's. Git and the view both read the file and
 * then write it anew, so without the lock each could drop a key that the other has just set. */
#pragma once

#include "project/view/view.h"

typedef struct
{
  int root;
  char *path; /* Of the lock file; NULL if none was taken. */
} VmctlConfigLock;

/* Does nothing unless @path is such a configuration. FALSE if the host's git keeps the lock. */
gboolean vmctl_config_lock_take (VmctlConfigLock *lock, VmctlView *view, const char *path);

void vmctl_config_lock_clear (VmctlConfigLock *lock);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlConfigLock, vmctl_config_lock_clear)
