/* What all of the view's operations share. */
#include "project/view.h"

#include "base/jail.h"

#include <errno.h>
#include <fcntl.h>

mode_t
vmctl_view_safe_mode (mode_t wanted, mode_t current)
{
  /* On a folder the set-group bit runs nothing, and shared folders depend on keeping it. */
  mode_t kept = S_ISDIR (current) ? current & wanted & S_ISGID : 0;

  return (wanted & (S_ISVTX | ACCESSPERMS)) | kept;
}

VmctlFdPath
vmctl_view_fd_path (int fd)
{
  VmctlFdPath path;

  g_snprintf (path.text, sizeof path.text, "/proc/self/fd/%d", fd);
  return path;
}

/* Only the host's kernel sends inode numbers, and only those that it was given. */
VmctlNode *
vmctl_view_node (fuse_req_t request, fuse_ino_t inode)
{
  return inode == FUSE_ROOT_ID ? vmctl_nodes_root (fuse_req_userdata (request))
                               : GSIZE_TO_POINTER (inode);
}

int
vmctl_view_open (fuse_req_t request, fuse_ino_t inode)
{
  return vmctl_nodes_open (fuse_req_userdata (request), vmctl_view_node (request, inode));
}

void
vmctl_view_disguise (fuse_req_t request, struct stat *status)
{
  status->st_ino = vmctl_nodes_number (fuse_req_userdata (request), status->st_dev, status->st_ino,
                                       status->st_mode);
  status->st_uid = VMCTL_JAIL_ID;
  status->st_gid = VMCTL_JAIL_ID;
}

gboolean
vmctl_view_look_up (fuse_req_t request, fuse_ino_t parent, int parent_fd, const char *name,
                    struct fuse_entry_param *entry)
{
  /* Names are not cached at all, so that a save by rename on the host is never missed. */
  *entry = (struct fuse_entry_param){ .attr_timeout = VMCTL_VIEW_ATTRIBUTE_SECONDS };
  if (fstatat (parent_fd, name, &entry->attr, AT_SYMLINK_NOFOLLOW) < 0)
    return FALSE;
  entry->ino = GPOINTER_TO_SIZE (vmctl_nodes_remember (
      fuse_req_userdata (request), vmctl_view_node (request, parent), name, &entry->attr));
  vmctl_view_disguise (request, &entry->attr);
  return TRUE;
}

void
vmctl_view_reply (fuse_req_t request, gboolean succeeded)
{
  fuse_reply_err (request, succeeded ? 0 : errno);
}
