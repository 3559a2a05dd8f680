/* Finds out whether this host can share a folder, without a VM. */
#include "checks/share-trial.h"

#include "base/error.h"
#include "base/fd.h"
#include "project/serve.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#define ANSWER_SECONDS 120

gboolean
vmctl_share_try (const char *dir, GCancellable *cancellable, GError **error)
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
  g_autoptr (VmctlShare) share = vmctl_share_copy (
      &(VmctlShare){ .mode = VMCTL_SHARE_NONE, .home = (char *) "/", .nonce = (char *) "" });
  vmctl_autofd int reports = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  /* Bound with no name, the socket gets one from the kernel. */
  if (bind (listener, generic, sizeof address.sun_family) < 0 || listen (listener, 1) < 0
      || getsockname (listener, generic, &length) < 0 || connect (client, generic, length) < 0
      || !vmctl_write_all (client, greeting, sizeof greeting))
    return vmctl_fail_errno (error, "can't make a socket");

  VmctlVacancy *vacancy = vmctl_share_prepare (share, dir, cancellable, error)
                              ? vmctl_vacancy_new (listener, jails, cancellable, error)
                              : NULL;

  if (vacancy == NULL)
    return FALSE;
  vmctl_close (&listener);

  /* As in a session, virtiofsd starts on the empty view. */
  gboolean answered =
      vmctl_wait_readable (client, vmctl_deadline (ANSWER_SECONDS), cancellable, NULL)
      && read (client, &answer, 1) == 1;

  if (!vmctl_share_start (share, dir, reports, vacancy, jails, cancellable, error))
    return FALSE;
  return answered || vmctl_jail_fail (jails->pdata[1], error);
}
