/* Brings the guest's disks to rest. */
#include "guest/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The signal that asks systemd to power off. */
#define POWER_OFF_SIGNAL (SIGRTMIN + 4)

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
  int cache = open (GUEST_CACHE_FOLDERS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  ioctl (cache, FIFREEZE, 0);
  close (cache);

  bool frozen = control_root (call, FIFREEZE, EBUSY, "freeze");

  /* Project files that were written through mmap may still have unwritten pages. */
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
