/* Messages between vmctl's processes on the host. The text travels in a memory file, as the first
 * descriptor, since a command line can be far larger than a packet. */
#include "ipc/message.h"

#include "base/error.h"
#include "base/fd.h"
#include "model/machine.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define MAX_TEXT_SIZE (8 << 20)

typedef union
{
  struct cmsghdr header;
  char space[CMSG_SPACE (sizeof (int) * (VMCTL_MESSAGE_MAX_FDS + 1))];
} Control;

gboolean
vmctl_send (int socket, const VmctlType *type, gconstpointer value, const int *fds, guint n_fds,
            GError **error)
{
  g_autofree char *text = type != NULL ? vmctl_value_print (type, value) : g_strdup ("{}");
  vmctl_autofd int text_fd = memfd_create ("vmctl-message", MFD_CLOEXEC);
  int all_fds[VMCTL_MESSAGE_MAX_FDS + 1] = { text_fd };
  gsize fds_size = sizeof (int) * (n_fds + 1);
  Control control = {
    .header = { .cmsg_len = CMSG_LEN (fds_size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS }
  };
  char mark = 'm';
  struct msghdr packet = { .msg_iov = &(struct iovec){ &mark, 1 },
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = CMSG_SPACE (fds_size) };

  g_assert (n_fds <= VMCTL_MESSAGE_MAX_FDS);
  for (guint i = 0; i < n_fds; i++)
    all_fds[i + 1] = fds[i];
  memcpy (CMSG_DATA (&control.header), all_fds, fds_size);

  if (text_fd >= 0 && vmctl_write_all (text_fd, text, strlen (text))
      && sendmsg (socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
    return TRUE;
  if (errno == EPIPE || errno == ECONNRESET)
    return vmctl_fail (error, CONNECTION_CLOSED, "the connection was closed");
  return vmctl_fail_errno (error, "can't send a message");
}

gboolean
vmctl_send_patiently (int socket, const VmctlType *type, gconstpointer value)
{
  poll (&(struct pollfd){ .fd = socket, .events = POLLOUT }, 1, -1);
  return vmctl_send (socket, type, value, NULL, 0, NULL);
}

void
vmctl_send_error (int socket, const GError *failure)
{
  gboolean is_private = failure->domain == VMCTL_PRIVATE_ERROR;
  int code = is_private || failure->domain == G_IO_ERROR ? failure->code : G_IO_ERROR_FAILED;

  vmctl_send (socket, &vmctl_sent_error_type,
              &(VmctlSentError){ failure->message, code, is_private }, NULL, 0, NULL);
}

static JsonObject *
read_body (int text_fd)
{
  struct stat status;

  /* Accepts only a memory file, the one kind that has seals. A read from any other file that a jail
   * sends might never return. */
  if (fcntl (text_fd, F_GET_SEALS) < 0 || fstat (text_fd, &status) < 0
      || status.st_size > MAX_TEXT_SIZE)
    return NULL;

  gsize size = (gsize) status.st_size;
  g_autofree char *text = g_malloc0 (size + 1);

  return pread (text_fd, text, size, 0) == status.st_size ? vmctl_json_parse (text, size, NULL)
                                                          : NULL;
}

VmctlMessage *
vmctl_receive (int socket, const VmctlType *type, gint64 deadline, GCancellable *cancellable,
               GError **error)
{
  Control control = { 0 };
  char mark = 0;
  struct msghdr packet = { .msg_iov = &(struct iovec){ &mark, 1 },
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen =
                               CMSG_LEN (sizeof (int) * (VMCTL_MESSAGE_MAX_FDS + 1)) };

  if (!vmctl_wait_readable (socket, deadline, cancellable, error))
    return NULL;

  ssize_t count = recvmsg (socket, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);

  /* If the peer left with messages unread, one read fails with a reset. The peer's last messages
   * come after that. */
  if (count < 0 && errno == ECONNRESET)
    count = recvmsg (socket, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  if (count < 0 || control.header.cmsg_type != SCM_RIGHTS
      || control.header.cmsg_len < CMSG_LEN (sizeof (int)))
    return vmctl_fail_null (error, CONNECTION_CLOSED, "the connection was closed");

  g_autoptr (VmctlMessage) message = g_new0 (VmctlMessage, 1);
  vmctl_autofd int text_fd = -1;

  message->n_fds = (guint) ((control.header.cmsg_len - CMSG_LEN (0)) / sizeof (int)) - 1;
  memcpy (&text_fd, CMSG_DATA (&control.header), sizeof (int));
  memcpy (message->fds, CMSG_DATA (&control.header) + sizeof (int), message->n_fds * sizeof (int));

  g_autoptr (JsonObject) body = read_body (text_fd);
  g_autoptr (VmctlSentError) failure = vmctl_sent_error_from_json (body, NULL);

  if (body == NULL)
    return vmctl_fail_null (error, INVALID_DATA, "a message was malformed or too large");
  if (failure != NULL)
    {
      g_set_error_literal (error, failure->is_private ? VMCTL_PRIVATE_ERROR : G_IO_ERROR,
                           failure->code, failure->message);
      return NULL;
    }
  message->type = type;
  if (type == NULL || (message->value = vmctl_value_from_json (type, body, error)) != NULL)
    return g_steal_pointer (&message);
  g_prefix_error (error, "a message was malformed: ");
  return NULL;
}

gpointer
vmctl_receive_value (int socket, const VmctlType *type, gint64 deadline, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (VmctlMessage) message = vmctl_receive (socket, type, deadline, cancellable, error);

  return message != NULL ? g_steal_pointer (&message->value) : NULL;
}

int
vmctl_message_steal_fd (VmctlMessage *message, guint index)
{
  return index < message->n_fds ? g_steal_fd (&message->fds[index]) : -1;
}

void
vmctl_message_free (VmctlMessage *message)
{
  for (guint i = 0; i < message->n_fds; i++)
    vmctl_close (&message->fds[i]);
  vmctl_value_free (message->type, message->value);
  g_free (message);
}

int
vmctl_open_socket (const char *dir, const char *name, int type, gboolean listening, GError **error)
{
  vmctl_autofd int dir_fd = open (dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
  vmctl_autofd int fd = socket (AF_UNIX, type | SOCK_CLOEXEC, 0);
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  struct sockaddr *generic = (struct sockaddr *) &address;

  /* A socket's address holds only 108 bytes, so the folder is named by its descriptor. */
  g_snprintf (address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", dir_fd, name);
  if (dir_fd >= 0 && fd >= 0
      && (listening ? bind (fd, generic, sizeof address) == 0 && listen (fd, SOMAXCONN) == 0
                    : connect (fd, generic, sizeof address) == 0))
    return g_steal_fd (&fd);
  vmctl_set_errno_error (error, "can't open the socket %s/%s", dir, name);
  return -1;
}

int
vmctl_message_listen (const char *dir, const char *name, GError **error)
{
  return vmctl_open_socket (dir, name, SOCK_SEQPACKET, TRUE, error);
}

int
vmctl_message_connect (const char *dir, const char *name, GError **error)
{
  return vmctl_open_socket (dir, name, SOCK_SEQPACKET, FALSE, error);
}
