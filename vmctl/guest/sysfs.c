/* Small files, such as the kernel's, and waiting for the devices behind them. */
#include "guest/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SILENCE_LIMIT_MS 120000

bool
write_text (const char *path, const char *format, ...)
{
  int fd = open (path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  va_list args;

  if (fd < 0)
    return false;
  va_start (args, format);
  int count = vdprintf (fd, format, args);
  va_end (args);
  close (fd);
  return count >= 0;
}

bool
wait_for_devices (bool (*is_ready) (void *data), void *data)
{
  int fd = socket (AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
  struct sockaddr_nl kernel_events = { .nl_family = AF_NETLINK, .nl_groups = 1 };
  bool listening = bind (fd, (struct sockaddr *) &kernel_events, sizeof kernel_events) == 0;
  bool ready = is_ready (data);
  char event = 0;

  while (!ready && listening
         && poll (&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, SILENCE_LIMIT_MS) > 0)
    {
      while (recv (fd, &event, 1, 0) >= 0 || errno == ENOBUFS)
        ;
      ready = is_ready (data);
    }

  int reason = errno;

  close (fd);
  errno = reason;
  return ready;
}
