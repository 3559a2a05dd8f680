/* vmctl-share: the first program in virtiofsd's jail. Mounts the view, hands over the descriptor
 * that serves it, and becomes virtiofsd. */
#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "ipc/message.h"
#include "project/layout.h"
#include "project/other-users.h"
#include "project/serve.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

static gboolean
mount_view (GError **error)
{
  vmctl_autofd int fuse = open ("/dev/fuse", O_RDWR | O_CLOEXEC);
  vmctl_autofd int handover = VMCTL_SHARE_HANDOVER_FD;
  g_autofree char *options = g_strdup_printf ("fd=%d,rootmode=40000,user_id=%d,group_id=%d", fuse,
                                              VMCTL_JAIL_ID, VMCTL_JAIL_ID);

  /* This needs a mount namespace of its own, since the jail's belongs to an outer user namespace.
   */
  if (fuse < 0 || unshare (CLONE_NEWNS) < 0
      || mount ("vmctl-view", VMCTL_SHARE_MOUNT_POINT, "fuse", MS_NOSUID | MS_NODEV, options) < 0)
    return vmctl_fail_errno (error, "can't mount the view");
  return vmctl_send (handover, NULL, NULL, &fuse, 1, error);
}

static gboolean
become_virtiofsd (GError **error)
{
  const char *program = vmctl_share_find_virtiofsd (error);
  gboolean is_old_kind = g_strcmp0 (program, VMCTL_OLD_VIRTIOFSD) == 0;
  g_autofree char *listener = g_strdup_printf ("--fd=%d", VMCTL_SHARE_LISTENER_FD);
  const char *source = "source=" VMCTL_SHARE_MOUNT_POINT;

  if (program == NULL)
    return FALSE;
  /* It holds a descriptor for each file that the guest remembers. */
  vmctl_raise_descriptor_limit ();
  if (is_old_kind)
    g_setenv ("LD_PRELOAD", VMCTL_SHARE_FIX, TRUE);

  execv (program,
         (char **) (is_old_kind ? VMCTL_ARGV (program, listener, "--rlimit-nofile=0", "-o", source,
                                              "-o", "sandbox=chroot,cache=auto,log_level=err")
                                : VMCTL_ARGV (program, listener, "--rlimit-nofile=0",
                                              "--shared-dir", VMCTL_SHARE_MOUNT_POINT,
                                              "--sandbox=none", "--inode-file-handles=never",
                                              "--cache=auto", "--log-level=error")));
  return vmctl_fail_errno (error, "can't run %s", program);
}

int
main (void)
{
  g_autoptr (GError) error = NULL;

  if (mount_view (&error) && vmctl_ignore_other_users (&error))
    become_virtiofsd (&error);
  g_printerr ("%s\n", error != NULL ? error->message : "");
  return 1;
}
