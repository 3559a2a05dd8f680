/* Descriptors: automatic closing, pairs, and waiting. */
#include "base/fd.h"

#include "base/error.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

void
vmctl_close (int *fd)
{
  int saved = errno;

  if (*fd >= 0)
    close (*fd);
  *fd = -1;
  errno = saved;
}

int
vmctl_dup (int fd)
{
  return fcntl (fd, F_DUPFD_CLOEXEC, 3);
}

VmctlFdPath
vmctl_fd_path (int fd)
{
  VmctlFdPath path;

  g_snprintf (path.text, sizeof path.text, "/proc/self/fd/%d", fd);
  return path;
}

int
vmctl_reopen (int fd, int flags)
{
  return open (vmctl_fd_path (fd).text, flags | O_CLOEXEC);
}

gboolean
vmctl_pipe (int *read_end, int *write_end, GError **error)
{
  int fds[2];

  if (pipe2 (fds, O_CLOEXEC) < 0)
    return vmctl_fail_errno (error, "can't make a pipe");
  *read_end = fds[0];
  *write_end = fds[1];
  return TRUE;
}

gboolean
vmctl_socket_pair (int type, int *one, int *other, GError **error)
{
  int fds[2];

  if (socketpair (AF_UNIX, type | SOCK_CLOEXEC, 0, fds) < 0)
    return vmctl_fail_errno (error, "can't make a socket pair");
  *one = fds[0];
  *other = fds[1];
  return TRUE;
}

int
vmctl_open_real_dir (const char *path)
{
  struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                          .resolve = RESOLVE_NO_SYMLINKS };

  return (int) syscall (SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

gboolean
vmctl_write_all (int fd, const void *data, gsize size)
{
  const char *next = data;

  while (size > 0)
    {
      ssize_t count = write (fd, next, size);

      if (count >= 0)
        {
          next += count;
          size -= (gsize) count;
        }
      else if (errno == EAGAIN)
        poll (&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
      else if (errno != EINTR)
        return FALSE;
    }
  return TRUE;
}

gint64
vmctl_deadline (gint64 seconds)
{
  return g_get_monotonic_time () + seconds * G_USEC_PER_SEC;
}

static int
milliseconds_until (gint64 deadline)
{
  gint64 left = (deadline - g_get_monotonic_time ()) / 1000 + 1;

  return (int) CLAMP (left, 0, G_MAXINT);
}

static gboolean
may_go_on (gint64 deadline, GCancellable *cancellable, GError **error)
{
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  if (g_get_monotonic_time () >= deadline)
    return vmctl_fail (error, TIMED_OUT, "no answer in time");
  return TRUE;
}

gboolean
vmctl_wait_readable (int fd, gint64 deadline, GCancellable *cancellable, GError **error)
{
  struct pollfd fds[] = {
    { .fd = fd, .events = POLLIN },
    { .fd = g_cancellable_get_fd (cancellable), .events = POLLIN },
  };

  do
    poll (fds, G_N_ELEMENTS (fds), milliseconds_until (deadline));
  while (fds[0].revents == 0 && may_go_on (deadline, cancellable, error));

  if (fds[1].fd >= 0)
    g_cancellable_release_fd (cancellable);
  return fds[0].revents != 0;
}

static gboolean
wake_up (GCancellable *cancellable, gpointer data)
{
  return G_SOURCE_CONTINUE;
}

gboolean
vmctl_run_until (GMainContext *context, const gboolean *done, gint64 deadline,
                 GCancellable *cancellable, GError **error)
{
  GSource *alarm = g_cancellable_source_new (cancellable);

  g_source_set_callback (alarm, G_SOURCE_FUNC (wake_up), NULL, NULL);
  if (deadline != VMCTL_NO_DEADLINE && !g_cancellable_is_cancelled (cancellable))
    g_source_set_ready_time (alarm, deadline);
  g_source_attach (alarm, context);

  while (!*done && may_go_on (deadline, cancellable, error))
    g_main_context_iteration (context, TRUE);

  vmctl_clear_source (&alarm);
  return *done;
}

GSource *
vmctl_watch_fd (GMainContext *context, int fd, GIOCondition condition,
                gboolean (*func) (int, GIOCondition, gpointer), gpointer data)
{
  GSource *source = g_unix_fd_source_new (fd, condition);

  g_source_set_callback (source, G_SOURCE_FUNC (func), data, NULL);
  g_source_attach (source, context);
  return source;
}

void
vmctl_clear_source (GSource **source)
{
  if (*source == NULL)
    return;
  g_source_destroy (*source);
  g_source_unref (g_steal_pointer (source));
}

void
vmctl_raise_descriptor_limit (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}
