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

gboolean
vmctl_uplink_send_with_tail (int socket, const VmctlUplinkRecord *record, GBytes *tail)
{
  struct iovec parts[2] = { { (void *) record, sizeof *record } };
  struct msghdr packet = { .msg_iov = parts, .msg_iovlen = G_N_ELEMENTS (parts) };

  if (tail != NULL)
    parts[1].iov_base = (void *) g_bytes_get_data (tail, &parts[1].iov_len);
  return TEMP_FAILURE_RETRY (sendmsg (socket, &packet, MSG_NOSIGNAL)) > 0;
}

int
vmctl_uplink_receive (int socket, VmctlUplinkRecord *record, GByteArray *tail, int *fd)
{
  Control control = { 0 };
  guint8 rest[VMCTL_MAX_RECORDS_SIZE];
  struct iovec parts[] = { { record, sizeof *record }, { rest, tail != NULL ? sizeof rest : 0 } };
  struct msghdr packet = { .msg_iov = parts,
                           .msg_iovlen = G_N_ELEMENTS (parts),
                           .msg_control = &control,
                           .msg_controllen = CMSG_LEN (sizeof *fd) };
  ssize_t count = recvmsg (socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

  *fd = -1;
  if (count < 0)
    return errno == EAGAIN || errno == EINTR ? 0 : -1;
  if (control.header.cmsg_type == SCM_RIGHTS)
    memcpy (fd, CMSG_DATA (&control.header), sizeof *fd);
  record->name[sizeof record->name - 1] = '\0';
  if ((gsize) count < sizeof *record || (packet.msg_flags & MSG_TRUNC) != 0)
    return -1;
  if (tail != NULL)
    g_byte_array_append (g_byte_array_set_size (tail, 0), rest,
                         (guint) ((gsize) count - sizeof *record));
  return 1;
}
