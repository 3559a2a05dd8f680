/* What the gateway's two halves say to each other. */
#include "net/uplink.h"

#include <errno.h>
#include <sys/socket.h>

typedef union
{
  struct cmsghdr header;
  char space[CMSG_SPACE (sizeof (int))];
} Control;

gboolean
vmctl_uplink_send (int socket, const VmctlUplinkRecord *record, int fd)
{
  Control control = { .header = { .cmsg_len = CMSG_LEN (sizeof fd),
                                  .cmsg_level = SOL_SOCKET,
                                  .cmsg_type = SCM_RIGHTS } };
  struct msghdr packet = { .msg_iov = &(struct iovec){ (void *) record, sizeof *record },
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = fd >= 0 ? sizeof control : 0 };

  memcpy (CMSG_DATA (&control.header), &fd, sizeof fd);
  return TEMP_FAILURE_RETRY (sendmsg (socket, &packet, MSG_NOSIGNAL)) == sizeof *record;
}

int
vmctl_uplink_receive (int socket, VmctlUplinkRecord *record, int *fd)
{
  Control control = { 0 };
  struct msghdr packet = { .msg_iov = &(struct iovec){ record, sizeof *record },
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = CMSG_LEN (sizeof *fd) };
  ssize_t count = recvmsg (socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

  *fd = -1;
  if (count < 0)
    return errno == EAGAIN || errno == EINTR ? 0 : -1;
  if (control.header.cmsg_type == SCM_RIGHTS)
    memcpy (fd, CMSG_DATA (&control.header), sizeof *fd);
  record->name[sizeof record->name - 1] = '\0';
  return count == sizeof *record ? 1 : -1;
}
