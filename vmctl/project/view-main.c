/* vmctl-view: serves the view of the project in its jail, through a descriptor that vmctl-share
 * has mounted. */
#include "base/fd.h"
#include "project/share.h"
#include "project/view.h"

#include <fcntl.h>
#include <stdio.h>

int
main (void)
{
  char *argv[] = { (char *) "vmctl-view", NULL };
  struct fuse_args arguments = FUSE_ARGS_INIT (1, argv);
  struct fuse_lowlevel_ops operations = { 0 };
  g_autofree char *device = g_strdup_printf ("/dev/fd/%d", VMCTL_JAIL_FIRST_FD);
  int project = open (VMCTL_SHARE_PROJECT, O_PATH | O_DIRECTORY | O_CLOEXEC);

  if (project < 0)
    {
      perror ("can't open the project");
      return 1;
    }
  /* The guest has applied its own mask already. */
  umask (0);
  vmctl_raise_descriptor_limit ();
  vmctl_view_add_name_operations (&operations);
  vmctl_view_add_file_operations (&operations);

  struct fuse_session *session =
      fuse_session_new (&arguments, &operations, sizeof operations, vmctl_nodes_new (project));

  return session == NULL || fuse_session_mount (session, device) < 0
         || fuse_session_loop (session) < 0;
}
