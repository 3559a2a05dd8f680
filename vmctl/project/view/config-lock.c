/* Takes git's own lock on a configuration of the host's. */
#include "project/view/config-lock.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>

/* Git needs the lock for about a millisecond. The guest waits meanwhile. */
#define ATTEMPTS 1000
#define PAUSE_MICROSECONDS 1000

static gboolean
create (int root, const char *path)
{
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (root, path, &name);
  vmctl_autofd int fd =
      dir >= 0 ? openat (dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;

  return fd >= 0;
}

gboolean
vmctl_config_lock_take (VmctlConfigLock *lock, VmctlView *view, const char *path)
{
  VmctlState hosts;

  if (!vmctl_repositories_is_config (view->guard, path)
      || !vmctl_state_read (view->root, path, &hosts) || !S_ISREG (hosts.mode))
    return TRUE;

  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *lock_path = g_strconcat (path, ".lock", NULL);

  vmctl_recorder_note_folder (view->recorder, folder);
  for (int attempt = 0; attempt < ATTEMPTS; attempt++)
    {
      if (create (view->root, lock_path))
        *lock = (VmctlConfigLock){ view->root, g_steal_pointer (&lock_path) };
      /* Where no lock can be made, the configuration can't be written either. */
      if (lock->path != NULL || errno != EEXIST)
        return TRUE;
      g_usleep (PAUSE_MICROSECONDS);
    }
  return FALSE;
}

void
vmctl_config_lock_clear (VmctlConfigLock *lock)
{
  int failure = errno;
  const char *name = NULL;
  vmctl_autofd int dir =
      lock->path != NULL ? vmctl_open_parent (lock->root, lock->path, &name) : -1;

  if (dir >= 0)
    unlinkat (dir, name, 0);
  g_clear_pointer (&lock->path, g_free);
  errno = failure;
}
