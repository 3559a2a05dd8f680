/* File locks of the "open file description" kind: unlike the others, they work between threads,
 * and can be looked at without being taken. */
#include "base/lock.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>

#define NAME_BYTES 6

typedef struct
{
  int file;
  int done;
  struct flock request;
} Waiter;

static gpointer
wait_in_thread (gpointer data)
{
  g_autofree Waiter *waiter = data;

  TEMP_FAILURE_RETRY (fcntl (waiter->file, F_OFD_SETLKW, &waiter->request));
  vmctl_close (&waiter->file);
  vmctl_close (&waiter->done);
  return NULL;
}

/* A wait for a lock can't be cancelled, so a thread waits. If the caller has given up by then, the
 * thread releases the lock at once. */
static gboolean
wait_for_lock (int fd, struct flock request, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int done = -1;
  Waiter waiter = { .request = request };

  if (!vmctl_pipe (&done, &waiter.done, error))
    return FALSE;
  waiter.file = vmctl_dup (fd);
  g_thread_unref (g_thread_new ("vmctl-lock", wait_in_thread, g_memdup2 (&waiter, sizeof waiter)));
  return vmctl_wait_readable (done, VMCTL_NO_DEADLINE, cancellable, error);
}

static gboolean
take (int fd, const char *path, VmctlLockFlags flags, GCancellable *cancellable, GError **error)
{
  struct flock request = { .l_type = flags & VMCTL_LOCK_SHARED ? F_RDLCK : F_WRLCK };
  struct stat status;

  if (fd < 0)
    return vmctl_fail_errno (error, "can't lock %s", path);
  while (fcntl (fd, F_OFD_SETLK, &request) < 0)
    {
      if (errno != EAGAIN && errno != EACCES)
        return vmctl_fail_errno (error, "can't lock %s", path);
      if (!(flags & VMCTL_LOCK_WAIT))
        return vmctl_fail (error, BUSY, "%s is in use", path);
      if (!wait_for_lock (fd, request, cancellable, error))
        return FALSE;
    }
  if (fstat (fd, &status) == 0 && status.st_nlink == 0)
    return vmctl_fail (error, NOT_FOUND, "%s was removed", path);
  return TRUE;
}

int
vmctl_lock (const char *path, VmctlLockFlags flags, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

  return take (fd, path, flags, cancellable, error) ? g_steal_fd (&fd) : -1;
}

int
vmctl_lock_dir (const char *dir, VmctlLockFlags flags, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_LOCK_NAME);

  return vmctl_lock (path, flags, cancellable, error);
}

gboolean
vmctl_lock_dir_is_held (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_LOCK_NAME);
  vmctl_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);
  struct flock query = { .l_type = F_WRLCK };

  return fd >= 0 && fcntl (fd, F_OFD_GETLK, &query) == 0 && query.l_type != F_UNLCK;
}

int
vmctl_lock_new_dir (const char *parent, VmctlLockFlags flags, char **name, GError **error)
{
  if (!vmctl_make_dir (parent, error))
    return -1;

  /* Until it is locked the folder looks abandoned, and a clean-up may take it. */
  for (;;)
    {
      g_autofree char *candidate = vmctl_random_hex (NAME_BYTES);
      g_autofree char *dir = vmctl_path (parent, candidate);
      g_autoptr (GError) failure = NULL;

      if (mkdir (dir, 0700) < 0)
        {
          vmctl_set_errno_error (error, "can't make the folder %s", dir);
          return -1;
        }

      int fd = vmctl_lock_dir (dir, flags, NULL, &failure);

      if (fd >= 0)
        {
          *name = g_steal_pointer (&candidate);
          return fd;
        }
      if (!vmctl_error_is (failure, BUSY) && !vmctl_error_is (failure, NOT_FOUND))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return -1;
        }
    }
}

gboolean
vmctl_remove_locked_dir (const char *dir, const char *record, GError **error)
{
  g_autofree char *path = vmctl_path (dir, record);

  return vmctl_remove_file (path, error) && vmctl_remove_tree (dir, error);
}

static gboolean
has_locked (const char *pid, const struct stat *file)
{
  g_autofree char *dir = vmctl_path ("/proc", pid, "fdinfo");
  g_autofree char *inode = g_strdup_printf (":%lu ", file->st_ino);
  g_auto (GStrv) fds = vmctl_list_dir (dir, "");

  for (GStrv fd = fds; *fd != NULL; fd++)
    {
      g_autofree char *path = vmctl_path (dir, *fd);
      g_autoptr (GString) info = vmctl_read_file (path, 4096, NULL);
      const char *lock = info != NULL ? strstr (info->str, "OFDLCK") : NULL;

      if (lock != NULL && strstr (lock, inode) != NULL)
        return TRUE;
    }
  return FALSE;
}

/* Names the process that holds the lock. The kernel records no owner for this kind of lock, so this
 * searches each process's descriptors. */
static char *
describe_holder (const char *path)
{
  g_auto (GStrv) pids = vmctl_list_dir ("/proc", "");
  struct stat file = { 0 };

  stat (path, &file);
  for (GStrv pid = pids; *pid != NULL; pid++)
    if (g_ascii_isdigit (**pid) && has_locked (*pid, &file))
      {
        g_autofree char *comm = vmctl_path ("/proc", *pid, "comm");
        g_autofree char *name = vmctl_read_text (comm, NULL);
        g_autofree char *shown = vmctl_text_printable (name != NULL ? g_strchomp (name) : "");

        return g_strdup_printf ("%s (process %s)", shown, *pid);
      }
  return g_strdup ("another process");
}

int
vmctl_lock_patiently (const char *path, VmctlLockFlags flags, const VmctlProgress *progress,
                      const char *activity, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  int fd = vmctl_lock (path, flags, NULL, &failure);
  gboolean is_busy = vmctl_error_is (failure, BUSY);
  g_autofree char *holder = is_busy ? describe_holder (path) : NULL;

  if (fd >= 0)
    return fd;
  if (is_busy)
    vmctl_step (progress, "Waiting for %s, which is %s", holder, activity);
  fd = vmctl_lock (path, flags | VMCTL_LOCK_WAIT, cancellable, error);
  if (is_busy)
    vmctl_step_done (progress);
  return fd;
}
