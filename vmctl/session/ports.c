/* The host's ends of a session's network. */
#include "session/ports.h"

#include "base/error.h"
#include "base/fd.h"
#include "net/rule.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>

#define PCAP_MAGIC 0xa1b2c3d4u

int
vmctl_ports_listen (const char *text, guint16 *port, GError **error)
{
  guint16 host_port = 0;

  if (!vmctl_ports_parse (text, &host_port, port, error))
    return -1;

  vmctl_autofd int fd = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  struct sockaddr_in address = { .sin_family = AF_INET,
                                 .sin_port = htons (host_port),
                                 .sin_addr.s_addr = htonl (INADDR_LOOPBACK) };

  setsockopt (fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof (int));
  if (bind (fd, (struct sockaddr *) &address, sizeof address) == 0 && listen (fd, SOMAXCONN) == 0)
    return g_steal_fd (&fd);
  vmctl_set_errno_error (error, "can't publish on port %u of the host", host_port);
  vmctl_error_append (error,
                      "Choose another, as in 18080:%u, or let vmctl pick a free one with 0:%u.",
                      *port, *port);
  return -1;
}

int
vmctl_ports_open_capture (const char *path, GError **error)
{
  /* The file may lie in a project, where an earlier guest could have left a link. */
  vmctl_autofd int fd = open (path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  guint32 magic = PCAP_MAGIC;
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0)
    vmctl_set_errno_error (error, "can't write %s", path);
  else if (!S_ISREG (status.st_mode)
           || (status.st_size > 0
               && (pread (fd, &magic, sizeof magic, 0) != sizeof magic || magic != PCAP_MAGIC)))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                 "%s exists, and is not a capture\nChoose another name for --pcap.", path);
  else
    return g_steal_fd (&fd);
  return -1;
}
