/* Keeps udev from hearing of the hardware that a start plugs in. udev has nothing to do for any of
 * it, yet takes longer to find that out than all the rest of the start. */
#include "guest/guest.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define UDEV_PROCESSES "/sys/fs/cgroup/system.slice/systemd-udevd.service/udev/cgroup.procs"

/* systemd gives udev its sockets as descriptors from 3 on. */
#define LAST_SOCKET 8
#define KERNEL_GROUP 1

static bool
hears_the_kernel (int fd)
{
  struct sockaddr_nl address = { 0 };
  int protocol = 0;

  return getsockname (fd, (struct sockaddr *) &address, &(socklen_t){ sizeof address }) == 0
         && address.nl_family == AF_NETLINK && address.nl_groups == KERNEL_GROUP
         && getsockopt (fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){ sizeof protocol })
                == 0
         && protocol == NETLINK_KOBJECT_UEVENT;
}

static int
borrow_socket (pid_t pid)
{
  int process = pidfd_open (pid, 0);
  int found = -1;

  for (int number = STDERR_FILENO + 1; found < 0 && number <= LAST_SOCKET; number++)
    {
      int fd = pidfd_getfd (process, number, 0);

      if (hears_the_kernel (fd))
        found = fd;
      else
        close (fd);
    }
  close (process);
  return found;
}

/* A guest whose udev can't be found is only slower. */
void
udev_hush (Guest *guest)
{
  struct sock_filter drop = BPF_STMT (BPF_RET | BPF_K, 0);
  FILE *processes = fopen (UDEV_PROCESSES, "re");
  char line[32];

  while (processes != NULL && guest->udev < 0 && fgets (line, sizeof line, processes) != NULL)
    guest->udev = borrow_socket ((pid_t) strtol (line, NULL, 10));
  if (processes != NULL)
    fclose (processes);
  setsockopt (guest->udev, SOL_SOCKET, SO_ATTACH_FILTER, &(struct sock_fprog){ 1, &drop },
              sizeof (struct sock_fprog));
}

void
udev_resume (Guest *guest)
{
  setsockopt (guest->udev, SOL_SOCKET, SO_DETACH_FILTER, &(int){ 0 }, sizeof (int));
  close (guest->udev);
  guest->udev = -1;
}
