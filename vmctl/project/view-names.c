/* The view's operations on folders and the names in them. */
#include "base/fd.h"
#include "project/view.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static void
reply_entry (fuse_req_t request, gboolean exists, fuse_ino_t parent, int parent_fd,
             const char *name)
{
  struct fuse_entry_param entry;

  if (exists && vmctl_view_look_up (request, parent, parent_fd, name, &entry))
    fuse_reply_entry (request, &entry);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_lookup (fuse_req_t request, fuse_ino_t parent, const char *name)
{
  vmctl_autofd int dir = vmctl_view_open (request, parent);

  reply_entry (request, dir >= 0, parent, dir, name);
}

static void
view_forget (fuse_req_t request, fuse_ino_t inode, uint64_t references)
{
  vmctl_nodes_forget (fuse_req_userdata (request), vmctl_view_node (request, inode), references);
  fuse_reply_none (request);
}

static void
view_mknod (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
{
  if (!S_ISREG (mode) && !S_ISFIFO (mode) && !S_ISSOCK (mode))
    {
      fuse_reply_err (request, EPERM);
      return;
    }

  vmctl_autofd int dir = vmctl_view_open (request, parent);

  reply_entry (request,
               dir >= 0
                   && mknodat (dir, name, (mode & S_IFMT) | vmctl_view_safe_mode (mode, 0), 0) == 0,
               parent, dir, name);
}

static void
view_mkdir (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
  vmctl_autofd int dir = vmctl_view_open (request, parent);

  reply_entry (request, dir >= 0 && mkdirat (dir, name, vmctl_view_safe_mode (mode, 0)) == 0,
               parent, dir, name);
}

static void
view_symlink (fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
  vmctl_autofd int dir = vmctl_view_open (request, parent);

  reply_entry (request, dir >= 0 && symlinkat (target, dir, name) == 0, parent, dir, name);
}

static void
view_link (fuse_req_t request, fuse_ino_t inode, fuse_ino_t parent, const char *name)
{
  vmctl_autofd int file = vmctl_view_open (request, inode);
  vmctl_autofd int dir = file >= 0 ? vmctl_view_open (request, parent) : -1;
  VmctlFdPath path = vmctl_view_fd_path (file);

  reply_entry (request, dir >= 0 && linkat (AT_FDCWD, path.text, dir, name, AT_SYMLINK_FOLLOW) == 0,
               parent, dir, name);
}

static void
remove_name (fuse_req_t request, fuse_ino_t parent, const char *name, int flags)
{
  vmctl_autofd int dir = vmctl_view_open (request, parent);

  if (dir >= 0)
    vmctl_nodes_unlinking (fuse_req_userdata (request), dir, name);
  vmctl_view_reply (request, dir >= 0 && unlinkat (dir, name, flags) == 0);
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

static void
view_rename (fuse_req_t request, fuse_ino_t old_parent, const char *old_name, fuse_ino_t new_parent,
             const char *new_name, unsigned int flags)
{
  VmctlNodes *nodes = fuse_req_userdata (request);
  vmctl_autofd int old_dir = vmctl_view_open (request, old_parent);
  vmctl_autofd int new_dir = old_dir >= 0 ? vmctl_view_open (request, new_parent) : -1;

  /* A whiteout is a device node. */
  if (new_dir < 0 || (flags & RENAME_WHITEOUT))
    {
      fuse_reply_err (request, new_dir < 0 ? errno : EINVAL);
      return;
    }
  vmctl_nodes_unlinking (nodes, new_dir, new_name);

  int failure = renameat2 (old_dir, old_name, new_dir, new_name, flags) < 0 ? errno : 0;

  vmctl_nodes_moved (nodes, vmctl_view_node (request, new_parent), new_dir, new_name);
  if (flags & RENAME_EXCHANGE)
    vmctl_nodes_moved (nodes, vmctl_view_node (request, old_parent), old_dir, old_name);
  fuse_reply_err (request, failure);
}

static void
view_readdir (fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
              struct fuse_file_info *file)
{
  int fd = (int) file->fh;
  g_autofree char *found = g_malloc (size);
  g_autofree char *reply = g_malloc (size);
  struct stat folder;
  ssize_t count = fstat (fd, &folder) == 0 && lseek (fd, offset, SEEK_SET) >= 0
                      ? getdents64 (fd, found, size)
                      : -1;
  size_t used = 0;

  if (count < 0)
    {
      vmctl_view_reply (request, FALSE);
      return;
    }
  for (ssize_t at = 0; at < count;)
    {
      const struct dirent64 *entry = (const void *) (found + at);
      struct stat status = { .st_dev = folder.st_dev,
                             .st_ino = entry->d_ino,
                             .st_mode = DTTOIF (entry->d_type) };

      vmctl_view_disguise (request, &status);

      size_t length = fuse_add_direntry (request, reply + used, size - used, entry->d_name, &status,
                                         entry->d_off);

      if (length > size - used)
        break;
      used += length;
      at += entry->d_reclen;
    }
  fuse_reply_buf (request, reply, used);
}

void
vmctl_view_add_name_operations (struct fuse_lowlevel_ops *operations)
{
  operations->lookup = view_lookup;
  operations->forget = view_forget;
  operations->mknod = view_mknod;
  operations->mkdir = view_mkdir;
  operations->symlink = view_symlink;
  operations->link = view_link;
  operations->unlink = view_unlink;
  operations->rmdir = view_rmdir;
  operations->rename = view_rename;
  operations->readdir = view_readdir;
}
