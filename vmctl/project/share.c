/* Serves a project to a VM. */
#include "project/share.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "base/program.h"

#include <sys/socket.h>
#include <sys/un.h>

#define MOUNT_SECONDS 120

const char *
vmctl_share_find_virtiofsd (gboolean *is_old_kind, GError **error)
{
  *is_old_kind = !g_file_test ("/usr/libexec/virtiofsd", G_FILE_TEST_IS_EXECUTABLE);

  const char *path = *is_old_kind ? "/usr/lib/qemu/virtiofsd" : "/usr/libexec/virtiofsd";

  if (!g_file_test (path, G_FILE_TEST_IS_EXECUTABLE))
    return vmctl_fail_null (error, NOT_FOUND,
                            "virtiofsd is not installed\nInstall it: sudo apt-get install "
                            "virtiofsd (on Debian 12, qemu-system-common)");
  return path;
}

/* Gives the descriptor that the mounted view is served through. */
static int
start_virtiofsd (VmctlJail *jail, int listener, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int ours = -1;
  vmctl_autofd int theirs = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &ours, &theirs, error))
    return -1;
  /* The capabilities hold only in the jail's own user namespace. */
  vmctl_jail_add (jail, "--cap-add", "ALL", "--dev-bind", "/dev/fuse", "/dev/fuse", "--dir",
                  VMCTL_SHARE_MOUNT_POINT, "--size", "1048576", "--tmpfs", "/run", "--symlink",
                  "../run", "/var/run", NULL);
  vmctl_jail_pass_fd (jail, theirs);
  vmctl_jail_pass_fd (jail, listener);
  vmctl_close (&theirs);
  if (!vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-share"), error))
    return -1;

  g_autoptr (VmctlMessage) mounted =
      vmctl_message_receive (ours, vmctl_deadline (MOUNT_SECONDS), cancellable, NULL);

  if (mounted != NULL && mounted->n_fds == 1)
    return vmctl_message_steal_fd (mounted, 0);
  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    vmctl_jail_fail (jail, error);
  return -1;
}

gboolean
vmctl_share_start (const char *project, int listener, GPtrArray *jails, GCancellable *cancellable,
                   GError **error)
{
  /* Another session's guest may have put a link there since the folder was approved. */
  vmctl_autofd int folder = vmctl_open_real_dir (project);
  gboolean is_old_kind = FALSE;

  if (folder < 0)
    return vmctl_fail_errno (error, "%s has changed since it was checked", project);
  if (vmctl_share_find_virtiofsd (&is_old_kind, error) == NULL)
    return FALSE;
  if (access ("/dev/fuse", R_OK | W_OK) < 0)
    {
      vmctl_set_errno_error (error, "can't open /dev/fuse");
      vmctl_error_append (
          error,
          "Load FUSE and give it its usual mode: sudo modprobe fuse; sudo chmod 666 /dev/fuse");
      return FALSE;
    }

  VmctlJail *virtiofsd = vmctl_jail_new ("virtiofsd");
  VmctlJail *view = vmctl_jail_new ("the project's view");

  /* The view first: a process that waits for its answer can't die until it has. */
  g_ptr_array_add (jails, view);
  g_ptr_array_add (jails, virtiofsd);

  vmctl_autofd int fuse = start_virtiofsd (virtiofsd, listener, cancellable, error);

  if (fuse < 0)
    return FALSE;
  /* So that guest root can write a read-only file, as on a disk. It covers only the user's own. */
  vmctl_jail_add (view, "--cap-add", "CAP_DAC_OVERRIDE", NULL);
  vmctl_jail_bind_fd (view, folder, VMCTL_SHARE_PROJECT);
  vmctl_jail_pass_fd (view, fuse);
  return vmctl_jail_start (view, VMCTL_ARGV ("vmctl-view"), error);
}

gboolean
vmctl_share_try (const char *folder, GCancellable *cancellable, GError **error)
{
  /* vhost-user's GET_FEATURES: the request, the protocol's version, and no payload. */
  static const guint32 greeting[] = { 1, 1, 0 };
  g_autoptr (GPtrArray) jails = g_ptr_array_new_with_free_func ((GDestroyNotify) vmctl_jail_free);
  vmctl_autofd int listener = socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  vmctl_autofd int client = socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  struct sockaddr *generic = (struct sockaddr *) &address;
  socklen_t length = sizeof address;
  char answer = 0;

  /* Bound with no name, the socket gets one from the kernel. */
  if (bind (listener, generic, sizeof address.sun_family) < 0 || listen (listener, 1) < 0
      || getsockname (listener, generic, &length) < 0 || connect (client, generic, length) < 0
      || !vmctl_write_all (client, greeting, sizeof greeting))
    return vmctl_fail_errno (error, "can't make a socket");
  if (!vmctl_share_start (folder, listener, jails, cancellable, error))
    return FALSE;
  vmctl_close (&listener);
  if (vmctl_wait_readable (client, vmctl_deadline (MOUNT_SECONDS), cancellable, NULL)
      && read (client, &answer, 1) == 1)
    return TRUE;
  return vmctl_jail_fail (jails->pdata[1], error);
}
