/* The view's operations that make, remove and move names. */
#include "base/fd.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static void
reply_made (fuse_req_t request, fuse_ino_t parent, int dir, const char *name, gboolean made)
{
  struct fuse_entry_param entry;

  if (vmctl_view_finish (request, parent, name, FALSE, made)
      && vmctl_view_look_up (request, parent, dir, name, &entry))
    fuse_reply_entry (request, &entry);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_mknod (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
{
  if (!S_ISREG (mode) && !S_ISFIFO (mode) && !S_ISSOCK (mode))
    {
      g_autofree char *path = vmctl_nodes_path (vmctl_view_node (request, parent), name);

      vmctl_view_report (fuse_req_userdata (request), VMCTL_VIEW_REFUSED, path);
      fuse_reply_err (request, EPERM);
      return;
    }

  vmctl_autofd int dir = vmctl_view_prepare_name (request, parent, name, VMCTL_CREATE, mode);

  reply_made (request, parent, dir, name,
              dir >= 0
                  && mknodat (dir, name, (mode & S_IFMT) | vmctl_view_safe_mode (mode, 0), 0) == 0);
}

static void
view_mkdir (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
  vmctl_autofd int dir = vmctl_view_prepare_name (request, parent, name, VMCTL_CREATE, S_IFDIR);

  reply_made (request, parent, dir, name,
              dir >= 0 && mkdirat (dir, name, vmctl_view_safe_mode (mode, 0)) == 0);
}

static void
view_symlink (fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
  vmctl_autofd int dir = vmctl_view_prepare_name (request, parent, name, VMCTL_CREATE, S_IFLNK);

  reply_made (request, parent, dir, name, dir >= 0 && symlinkat (target, dir, name) == 0);
}

/* The file must be one that the guest may change, since it could through the new name. */
static void
view_link (fuse_req_t request, fuse_ino_t inode, fuse_ino_t parent, const char *name)
{
  VmctlView *view = fuse_req_userdata (request);
  gboolean allowed = vmctl_view_allow_link (view, vmctl_view_node (request, inode),
                                            vmctl_view_node (request, parent), name);
  vmctl_autofd int file = allowed ? vmctl_view_prepare_file (request, inode) : -1;
  struct stat status = { 0 };
  vmctl_autofd int dir =
      file >= 0 && fstat (file, &status) == 0
          ? vmctl_view_prepare_name (request, parent, name, VMCTL_CREATE, status.st_mode)
          : -1;
  VmctlState linked = vmctl_state_of (&status);

  if (dir >= 0)
    vmctl_recorder_note_link (view->recorder, &linked);
  reply_made (request, parent, dir, name,
              dir >= 0
                  && linkat (AT_FDCWD, vmctl_view_fd_path (file).text, dir, name, AT_SYMLINK_FOLLOW)
                         == 0);
}

static void
remove_name (fuse_req_t request, fuse_ino_t parent, const char *name, int flags)
{
  const VmctlView *view = fuse_req_userdata (request);
  vmctl_autofd int dir = vmctl_view_prepare_name (request, parent, name, VMCTL_REMOVE, 0);

  if (dir >= 0)
    vmctl_nodes_unlinking (view->nodes, vmctl_view_node (request, parent), dir, name);
  vmctl_view_reply (request, vmctl_view_finish (request, parent, name, FALSE,
                                                dir >= 0 && unlinkat (dir, name, flags) == 0));
}

static void
view_unlink (fuse_req_t request, fuse_ino_t parent, const char *name)
{
  remove_name (request, parent, name, 0);
}

static void
view_rmdir (fuse_req_t request, fuse_ino_t parent, const char *name)
{
  remove_name (request, parent, name, AT_REMOVEDIR);
}

/* One side of a rename. */
typedef struct
{
  VmctlNode *parent;
  const char *name;
  char *path;
  int dir;
} Side;

static void
clear_side (Side *side)
{
  g_free (side->path);
  vmctl_close (&side->dir);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, clear_side)

static Side
open_side (fuse_req_t request, fuse_ino_t inode, const char *name)
{
  const VmctlView *view = fuse_req_userdata (request);
  VmctlNode *parent = vmctl_view_node (request, inode);

  return (Side){ parent, name, vmctl_nodes_path (parent, name),
                 vmctl_nodes_open_by_path (view->nodes, parent) };
}

static gboolean
move (VmctlView *view, const Side *from, const Side *to, unsigned int flags)
{
  gboolean exchange = (flags & RENAME_EXCHANGE) != 0;

  if (!vmctl_view_allow_move (view, from->path, to->path)
      || (exchange && !vmctl_view_allow_move (view, to->path, from->path))
      || !vmctl_view_prepare_move (view, from->path, to->path)
      || (exchange && !vmctl_view_prepare_move (view, to->path, from->path)))
    return FALSE;

  VmctlNode *moving = vmctl_nodes_find (view->nodes, from->parent, from->dir, from->name);
  VmctlNode *other = vmctl_nodes_find (view->nodes, to->parent, to->dir, to->name);

  vmctl_nodes_unlinking (view->nodes, to->parent, to->dir, to->name);
  if (renameat2 (from->dir, from->name, to->dir, to->name, flags) < 0)
    return FALSE;
  /* Between two links of one file a rename does nothing, but the guest sees them as two files. */
  if (!exchange && moving != other && moving != NULL
      && vmctl_nodes_find (view->nodes, from->parent, from->dir, from->name) == moving)
    unlinkat (from->dir, from->name, 0);
  vmctl_nodes_moved (view->nodes, moving, to->parent, to->name);
  if (exchange)
    vmctl_nodes_moved (view->nodes, other, from->parent, from->name);
  vmctl_view_report (view, VMCTL_VIEW_CHANGED, from->path);
  return TRUE;
}

static void
view_rename (fuse_req_t request, fuse_ino_t old_parent, const char *old_name, fuse_ino_t new_parent,
             const char *new_name, unsigned int flags)
{
  g_auto (Side) from = open_side (request, old_parent, old_name);
  g_auto (Side) to = open_side (request, new_parent, new_name);

  /* A whiteout is a device node. */
  if (from.dir < 0 || to.dir < 0 || (flags & RENAME_WHITEOUT))
    fuse_reply_err (request, flags & RENAME_WHITEOUT ? EINVAL : ESTALE);
  else
    vmctl_view_reply (request,
                      vmctl_view_finish (request, new_parent, new_name, FALSE,
                                         move (fuse_req_userdata (request), &from, &to, flags)));
}

void
vmctl_view_add_name_operations (struct fuse_lowlevel_ops *operations)
{
  operations->mknod = view_mknod;
  operations->mkdir = view_mkdir;
  operations->symlink = view_symlink;
  operations->link = view_link;
  operations->unlink = view_unlink;
  operations->rmdir = view_rmdir;
  operations->rename = view_rename;
}
