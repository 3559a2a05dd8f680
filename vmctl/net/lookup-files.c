/* Keeps the gateway's view of the files by which the host looks up names. */
#include "net/lookup-files.h"

#include "base/error.h"
#include "base/fd.h"
#include "ipc/message.h"
#include "model/network.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define ANSWER_SECONDS 2
#define COPY_SIZE (1 << 20)

static const char *const paths[] = { "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf",
                                     "/etc/host.conf", "/etc/gai.conf" };

#define N_FILES ((int) G_N_ELEMENTS (paths))

struct VmctlLookupFiles
{
  int socket;
  GThread *thread;
  char *versions[N_FILES]; /* Of the copies that the gateway has. */
};

/* A text that changes whenever the file does, or a link on the way to the file. */
static char *
find_version (const char *path)
{
  struct stat status = { 0 };

  stat (path, &status);
  return g_strdup_printf ("%ju %ju %jd %jd.%ld", (uintmax_t) status.st_dev,
                          (uintmax_t) status.st_ino, (intmax_t) status.st_size,
                          (intmax_t) status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* A file that the user can't open gives an empty copy, which means the same to the C library. */
static int
make_copy (const char *path, GError **error)
{
  vmctl_autofd int copy = memfd_create ("vmctl-lookup-file", MFD_CLOEXEC);
  vmctl_autofd int file = open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  struct stat status;
  ssize_t count = copy < 0 || (file < 0 && (errno == EMFILE || errno == ENFILE)) ? -1 : 0;

  if (count == 0 && file >= 0 && fstat (file, &status) == 0 && S_ISREG (status.st_mode))
    do
      count = TEMP_FAILURE_RETRY (sendfile (copy, file, NULL, COPY_SIZE));
    while (count > 0);
  if (count == 0)
    return g_steal_fd (&copy);
  vmctl_set_errno_error (error, "can't copy %s for the gateway", path);
  return -1;
}

/* A copy that fails is tried again at the next request. */
static void
send_if_changed (VmctlLookupFiles *files, int index)
{
  g_autofree char *version = find_version (paths[index]);

  if (g_str_equal (version, files->versions[index]))
    return;

  vmctl_autofd int copy = make_copy (paths[index], NULL);
  VmctlLookupUpdate update = { paths[index] };

  if (copy >= 0 && vmctl_send (files->socket, &vmctl_lookup_update_type, &update, &copy, 1, NULL))
    {
      g_free (files->versions[index]);
      files->versions[index] = g_steal_pointer (&version);
    }
}

/* A request is one byte of any value, so nothing that the jail sends is parsed here. */
static gpointer
answer_requests (gpointer data)
{
  VmctlLookupFiles *files = data;
  char request = 0;

  while (TEMP_FAILURE_RETRY (recv (files->socket, &request, 1, 0)) > 0)
    {
      for (int i = 0; i < N_FILES; i++)
        send_if_changed (files, i);
      vmctl_send (files->socket, &vmctl_lookup_update_type, &(VmctlLookupUpdate){ NULL }, NULL, 0,
                  NULL);
    }
  return NULL;
}

static gboolean
furnish (VmctlLookupFiles *files, VmctlJail *jail, int socket_number, GError **error)
{
  vmctl_autofd int theirs = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &files->socket, &theirs, error))
    return FALSE;
  vmctl_jail_pass_fd (jail, theirs);
  for (int i = 0; i < N_FILES; i++)
    {
      /* The version is read before the copy is made, so that a change in between is found. */
      files->versions[i] = find_version (paths[i]);

      vmctl_autofd int copy = make_copy (paths[i], error);
      g_autofree char *target = g_strdup_printf ("/proc/self/fd/%d", socket_number + 1 + i);

      if (copy < 0)
        return FALSE;
      vmctl_jail_pass_fd (jail, copy);
      vmctl_jail_add (jail, "--symlink", target, paths[i], NULL);
    }
  return TRUE;
}

VmctlLookupFiles *
vmctl_lookup_files_serve (VmctlJail *jail, int socket_number, GError **error)
{
  VmctlLookupFiles *files = g_new0 (VmctlLookupFiles, 1);

  files->socket = -1;
  if (furnish (files, jail, socket_number, error))
    files->thread = g_thread_try_new ("vmctl-lookups", answer_requests, files, error);
  if (files->thread == NULL)
    g_clear_pointer (&files, vmctl_lookup_files_free);
  return files;
}

void
vmctl_lookup_files_free (VmctlLookupFiles *files)
{
  if (files->thread != NULL)
    {
      shutdown (files->socket, SHUT_RDWR);
      g_thread_join (files->thread);
    }
  vmctl_close (&files->socket);
  for (int i = 0; i < N_FILES; i++)
    g_free (files->versions[i]);
  g_free (files);
}

/* Puts each new copy in its place. FALSE if no whole answer has come by @deadline. */
static gboolean
take_answer (int socket, gint64 deadline)
{
  for (;;)
    {
      g_autoptr (VmctlMessage) message =
          vmctl_receive (socket, &vmctl_lookup_update_type, deadline, NULL, NULL);
      const VmctlLookupUpdate *update = message != NULL ? message->value : NULL;

      if (update == NULL || update->path == NULL)
        return message != NULL;
      for (int i = 0; i < N_FILES && message->n_fds == 1; i++)
        if (g_str_equal (update->path, paths[i]))
          dup2 (message->fds[0], socket + 1 + i);
    }
}

void
vmctl_lookup_copies_refresh (VmctlLookupCopies *copies)
{
  while (take_answer (copies->socket, 0))
    copies->is_overdue = FALSE;
  if (send (copies->socket, "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 && !copies->is_overdue)
    copies->is_overdue = !take_answer (copies->socket, vmctl_deadline (ANSWER_SECONDS));
}
