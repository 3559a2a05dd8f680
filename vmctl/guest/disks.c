/* Mounts the project, and brings the root file system to rest. */
#include "guest/guest.h"
#include "guest/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What systemd takes for "power off". */
#define POWER_OFF_SIGNAL (SIGRTMIN + 4)

/* The user must get through every folder above the project, such as /root. */
static bool
make_way (const char *path)
{
  char folder[PATH_MAX];
  size_t length = strlen (path);

  for (size_t end = 1; end <= length; end++)
    {
      struct stat status;

      if (path[end] != '/' && path[end] != '\0')
        continue;
      snprintf (folder, sizeof folder, "%.*s", (int) end, path);
      if (mkdir (folder, 0755) == 0 && chown (folder, GUEST_USER_ID, GUEST_USER_ID) < 0)
        return false;
      if (stat (folder, &status) < 0
          || (!(status.st_mode & S_IXOTH) && chmod (folder, status.st_mode | S_IXOTH) < 0))
        return false;
    }
  return true;
}

/* By system call, since <sys/mount.h> clashes with <linux/fs.h>. */
static bool
try_mount (void *path)
{
  return syscall (SYS_mount, VMCTL_WIRE_SHARE_TAG, path, "virtiofs", 0UL, NULL) == 0;
}

bool
disks_mount_share (Call *call)
{
  const char *path = vmctl_fields_get (call->fields, "path");

  errno = EINVAL;
  return (path != NULL && make_way (path) && wait_for_devices (try_mount, (void *) path))
         || call_fail (call, "can't mount the project");
}

static bool
control_root (Call *call, unsigned long request, int already, const char *what)
{
  int fd = open ("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  bool done = ioctl (fd, request, 0) == 0 || errno == already
              || call_fail (call, "can't %s the disk", what);

  close (fd);
  return done;
}

/* Unlike sync, a freeze also empties the journal, so that the disk can be read from outside. */
bool
disks_freeze (Call *call)
{
  bool frozen = control_root (call, FIFREEZE, EBUSY, "freeze");

  /* Pages of the project that were written through mmap are still here. */
  sync ();
  return frozen;
}

bool
disks_thaw (Call *call)
{
  return control_root (call, FITHAW, EINVAL, "thaw");
}

bool
disks_power_off (Call *call)
{
  return kill (1, POWER_OFF_SIGNAL) == 0 || call_fail (call, "can't power off");
}
