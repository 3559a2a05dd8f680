/* The view's operations that make and remove names. */
#include "base/fd.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>

/* Gives the folder in which to make @name, or -1. */
static int
prepare (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, const char *target)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlIntent intent = { VMCTL_CREATE, mode, target };
  g_autofree char *path =
      vmctl_view_allow_name (view, vmctl_view_node (request, parent), name, &intent);

  return path != NULL ? vmctl_view_prepare_path (view, path, &intent) : -1;
}

static void
reply_made (fuse_req_t request, fuse_ino_t parent, const char *name, gboolean made)
{
  struct fuse_entry_param entry;

  if (vmctl_view_finish (request, parent, name, FALSE, made)
      && vmctl_view_look_up (request, parent, -1, name, &entry))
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

      vmctl_view_refuse (fuse_req_userdata (request), VMCTL_REFUSAL_DEVICE, path, EPERM);
      vmctl_view_reply (request, FALSE);
      return;
    }

  mode_t safe = vmctl_notes_mode (request, parent, vmctl_view_safe_mode (mode, 0), FALSE);
  vmctl_autofd int dir = prepare (request, parent, name, mode, NULL);

  reply_made (request, parent, name,
              dir >= 0 && mknodat (dir, name, (mode & S_IFMT) | safe, 0) == 0);
}

static void
view_mkdir (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
  mode_t safe = vmctl_notes_mode (request, parent, vmctl_view_safe_mode (mode, 0), TRUE);
  vmctl_autofd int dir = prepare (request, parent, name, S_IFDIR, NULL);

  reply_made (request, parent, name, dir >= 0 && mkdirat (dir, name, safe) == 0);
}

static void
view_symlink (fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
  vmctl_autofd int dir = prepare (request, parent, name, S_IFLNK, target);

  reply_made (request, parent, name, dir >= 0 && symlinkat (target, dir, name) == 0);
}

/* A file's names are all the host's or all shadows, so that no write to one reaches a held other.
 */
static gboolean
share_fate (VmctlView *view, VmctlNode *node, const char *path, const VmctlIntent *intent)
{
  g_autofree char *own = vmctl_nodes_path (node, NULL);

  if (node->is_shadow)
    return vmctl_view_begin_shadow (view, path);
  if (!vmctl_view_needs_shadow (view, path, intent))
    return TRUE;

  vmctl_autofd int placed = vmctl_nodes_open_by_path (view->nodes, node);

  if (placed < 0 || !vmctl_view_allow (view, own, VMCTL_CHANGE, 0)
      || !vmctl_view_begin_shadow (view, own))
    return FALSE;
  errno = ESTALE;
  return node->is_shadow;
}

/* The file must be one that the guest may change, since it could through the new name. */
static gboolean
add_name (fuse_req_t request, fuse_ino_t inode, const char *path, const VmctlIntent *intent)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlNode *node = vmctl_view_node (request, inode);
  vmctl_autofd int file =
      share_fate (view, node, path, intent) ? vmctl_view_prepare_file (request, inode, FALSE) : -1;
  struct stat status;

  /* Preparing the file has given it a shadow if one of its old names is held. */
  if (file < 0 || !share_fate (view, node, path, intent) || fstat (file, &status) < 0)
    return FALSE;

  vmctl_autofd int dir = vmctl_view_prepare_path (view, path, intent);
  VmctlState linked = vmctl_state_of (&status);

  if (dir >= 0)
    vmctl_recorder_note_link (view->recorder, &linked);
  return dir >= 0
         && linkat (AT_FDCWD, vmctl_fd_path (file).text, dir, strrchr (path, '/') + 1,
                    AT_SYMLINK_FOLLOW)
                == 0;
}

static gboolean
add_vetted_name (fuse_req_t request, fuse_ino_t inode, const char *path)
{
  VmctlView *view = fuse_req_userdata (request);
  const VmctlNode *node = vmctl_view_node (request, inode);
  vmctl_autofd int placed = vmctl_nodes_open_by_path (view->nodes, node);
  g_autofree char *own = vmctl_nodes_path (node, NULL);
  g_autofree char *place = placed >= 0 && vmctl_view_refresh (view, own)
                               ? vmctl_shadows_locate (view->shadows, own)
                               : NULL;

  if (place == NULL || !vmctl_view_allow (view, own, VMCTL_CHANGE, 0))
    return FALSE;

  g_auto (VmctlRuling) verdict = vmctl_truth_vet (view->guard, place, path);

  if (verdict.finding == VMCTL_MISLEADING)
    return vmctl_view_refuse (view, VMCTL_REFUSAL_MISLEADS_GIT, path, EACCES);
  return verdict.finding == VMCTL_TRUTHFUL ? add_name (
             request, inode, path, &(VmctlIntent){ VMCTL_CREATE, S_IFREG, .is_vetted = TRUE })
                                           : vmctl_view_link_mended (view, &verdict, own, path);
}

static gboolean
link_node (fuse_req_t request, fuse_ino_t inode, const VmctlNode *parent, const char *name)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlNode *node = vmctl_view_node (request, inode);
  vmctl_autofd int first = vmctl_nodes_open (view->nodes, node);
  char target[PATH_MAX + 1] = "";
  struct stat status;

  if (first < 0 || fstat (first, &status) < 0
      || (S_ISLNK (status.st_mode) && readlinkat (first, "", target, PATH_MAX) < 0))
    return FALSE;

  VmctlIntent intent = { VMCTL_CREATE, status.st_mode, target };
  g_autofree char *path = vmctl_view_allow_link (view, node, parent, name)
                              ? vmctl_view_allow_name (view, parent, name, &intent)
                              : NULL;

  if (path == NULL)
    return FALSE;
  return S_ISREG (status.st_mode) && vmctl_view_vets (view, path)
             ? add_vetted_name (request, inode, path)
             : add_name (request, inode, path, &intent);
}

static void
view_link (fuse_req_t request, fuse_ino_t inode, fuse_ino_t parent, const char *name)
{
  reply_made (request, parent, name,
              link_node (request, inode, vmctl_view_node (request, parent), name));
}

/* The shadow of a folder doesn't hold the host's files, so the file system can't tell. */
static gboolean
check_empty (VmctlView *view, const char *folder)
{
  g_autoptr (GPtrArray) names = vmctl_view_list (view, folder);

  if (names == NULL)
    return FALSE;
  if (names->len == 0)
    vmctl_shadows_sweep (view->shadows, folder);
  errno = ENOTEMPTY;
  return names->len == 0;
}

gboolean
vmctl_view_remove (VmctlView *view, VmctlNode *parent, const char *path, int flags)
{
  const char *name = strrchr (path, '/') + 1;
  VmctlIntent intent = { VMCTL_REMOVE, flags & AT_REMOVEDIR ? S_IFDIR : S_IFREG };
  vmctl_autofd int dir = !(flags & AT_REMOVEDIR) || !vmctl_view_needs_shadow (view, path, &intent)
                                 || check_empty (view, path)
                             ? vmctl_view_prepare_path (view, path, &intent)
                             : -1;

  if (dir >= 0 && parent != NULL)
    vmctl_nodes_unlinking (view->nodes, parent, dir, name);

  gboolean is_done = dir >= 0 && unlinkat (dir, name, flags) == 0;

  if (is_done && (flags & AT_REMOVEDIR))
    vmctl_view_queue_git (view, path, VMCTL_GIT_LEFT);
  return vmctl_view_conclude (view, path, FALSE, is_done);
}

static void
remove_name (fuse_req_t request, fuse_ino_t inode, const char *name, int flags)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlNode *parent = vmctl_view_node (request, inode);
  g_autofree char *path =
      vmctl_view_allow_name (view, parent, name, &(VmctlIntent){ VMCTL_REMOVE });

  vmctl_view_reply (request, path != NULL && vmctl_view_remove (view, parent, path, flags));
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

void
vmctl_view_add_name_operations (struct fuse_lowlevel_ops *operations)
{
  operations->mknod = view_mknod;
  operations->mkdir = view_mkdir;
  operations->symlink = view_symlink;
  operations->link = view_link;
  operations->unlink = view_unlink;
  operations->rmdir = view_rmdir;
  operations->rename = vmctl_view_rename;
}
