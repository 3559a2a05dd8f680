/* The view's operations on the attributes and content of files. */
#include "base/fd.h"
#include "ipc/signs.h"
#include "project/view/locks.h"
#include "project/view/replay.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/statvfs.h>

#define PASSED_OPEN_FLAGS (O_ACCMODE | O_APPEND | O_TRUNC | O_SYNC | O_DSYNC)

static void
reply_attributes (fuse_req_t request, fuse_ino_t inode, gboolean succeeded, int fd)
{
  struct stat status;

  if (!succeeded || fstat (fd, &status) < 0)
    {
      vmctl_view_reply (request, FALSE);
      return;
    }
  vmctl_view_disguise (vmctl_view_node (request, inode), &status);
  fuse_reply_attr (request, &status, VMCTL_VIEW_ATTRIBUTE_SECONDS);
}

static void
view_getattr (fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
  const VmctlView *view = fuse_req_userdata (request);

  if (vmctl_replay_getattr (view->replay, request, vmctl_view_node (request, inode)))
    return;

  vmctl_autofd int fd = vmctl_view_open (request, inode);

  reply_attributes (request, inode, fd >= 0, fd);
}

static struct timespec
wanted_time (struct timespec given, int changes, int set_flag, int now_flag)
{
  if (changes & now_flag)
    return (struct timespec){ .tv_nsec = UTIME_NOW };
  return changes & set_flag ? given : (struct timespec){ .tv_nsec = UTIME_OMIT };
}

/* Changes of owner succeed, and do nothing. */
static gboolean
change_attributes (fuse_req_t request, fuse_ino_t inode, int fd, const struct stat *wanted,
                   int changes, const struct fuse_file_info *file)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlFdPath path = vmctl_fd_path (fd);
  struct stat current;
  struct timespec times[] = {
    wanted_time (wanted->st_atim, changes, FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW),
    wanted_time (wanted->st_mtim, changes, FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW),
  };

  if (fstat (fd, &current) < 0
      || ((changes & FUSE_SET_ATTR_SIZE)
          && !vmctl_notes_may_reach (request, inode, fd, wanted->st_size, 0))
      || ((changes & FUSE_SET_ATTR_MODE)
          && chmod (path.text,
                    vmctl_notes_mode (request, inode,
                                      vmctl_view_safe_mode (wanted->st_mode, current.st_mode),
                                      S_ISDIR (current.st_mode)))
                 < 0))
    return FALSE;
  if ((changes & FUSE_SET_ATTR_SIZE)
      && (file != NULL ? ftruncate ((int) file->fh, wanted->st_size)
                       : truncate (path.text, wanted->st_size))
             < 0)
    return FALSE;
  if ((changes & (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME))
      && utimensat (AT_FDCWD, path.text, times, 0) < 0)
    return FALSE;
  if ((changes & FUSE_SET_ATTR_MTIME)
      && ((changes & FUSE_SET_ATTR_SIZE) || wanted->st_mtim.tv_sec != current.st_mtim.tv_sec))
    vmctl_backdating_settle (&view->guard->truth->backdating, AT_FDCWD, path.text, 0);
  return TRUE;
}

/* Replies and gives TRUE, if the change is only a sign. */
static gboolean
answer_sign (fuse_req_t request, fuse_ino_t inode, const struct stat *wanted, int changes)
{
  VmctlView *view = fuse_req_userdata (request);
  time_t sign = wanted->st_mtim.tv_sec;

  if ((changes & ~FUSE_SET_ATTR_CTIME) != FUSE_SET_ATTR_MTIME
      || wanted->st_mtim.tv_nsec != VMCTL_SIGN_NANOSECONDS || sign < VMCTL_SIGN_NUDGE
      || sign > VMCTL_SIGN_OTHER_USER)
    return FALSE;
  if (sign == VMCTL_SIGN_OTHER_USER)
    vmctl_view_report (view, VMCTL_VIEW_OTHER_USER, "");
  if (sign == VMCTL_SIGN_LOCKED
      && !vmctl_locks_answer (view->locks, vmctl_view_node (request, inode)))
    vmctl_view_reply (request, FALSE);
  else
    view_getattr (request, inode, NULL);
  return TRUE;
}

/* As vmctl_view_prepare_file(), for a write through @file. @head and @size are as for
 * vmctl_locks_note_write(). */
static int
prepare_write (fuse_req_t request, fuse_ino_t inode, const struct fuse_file_info *file,
               const char *head, gsize size)
{
  const VmctlView *view = fuse_req_userdata (request);
  vmctl_autofd int place = vmctl_locks_allow_write (view->locks, (int) file->fh)
                               ? vmctl_view_prepare_file (request, inode, TRUE)
                               : -1;

  if (place >= 0)
    vmctl_locks_note_write (view->locks, vmctl_view_node (request, inode), (int) file->fh, head,
                            size);
  return g_steal_fd (&place);
}

/* Whether the guest may write the file without a lock, as `cp` does. */
static gboolean
may_overwrite (fuse_req_t request, fuse_ino_t inode)
{
  const VmctlView *view = fuse_req_userdata (request);
  g_autofree char *path = vmctl_nodes_path (vmctl_view_node (request, inode), NULL);

  return vmctl_locks_allow_path (view->locks, path);
}

/* Call when the guest may be done with writing @node's content. */
static void
settle (VmctlView *view, const VmctlNode *node)
{
  if (!node->is_shadow)
    return;
  g_queue_push_tail (&view->unsettled, vmctl_nodes_path (node, NULL));
  vmctl_view_settle (view);
}

static void
view_setattr (fuse_req_t request, fuse_ino_t inode, struct stat *wanted, int changes,
              struct fuse_file_info *file)
{
  if (answer_sign (request, inode, wanted, changes))
    return;
  if (!(changes
        & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_SIZE | FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)))
    {
      view_getattr (request, inode, file);
      return;
    }

  vmctl_autofd int fd = !(changes & FUSE_SET_ATTR_SIZE) || may_overwrite (request, inode)
                            ? vmctl_view_prepare_file (request, inode, changes & FUSE_SET_ATTR_SIZE)
                            : -1;
  gboolean changed = fd >= 0 && change_attributes (request, inode, fd, wanted, changes, file);
  gboolean is_shadow = vmctl_view_node (request, inode)->is_shadow;

  changed = vmctl_view_finish (request, inode, NULL, changes & FUSE_SET_ATTR_SIZE, changed);
  if (changes & FUSE_SET_ATTR_SIZE)
    settle (fuse_req_userdata (request), vmctl_view_node (request, inode));
  /* A shadow may have passed to the host by now. */
  if (changed && is_shadow)
    view_getattr (request, inode, file);
  else
    reply_attributes (request, inode, changed, fd);
}

static void
view_readlink (fuse_req_t request, fuse_ino_t inode)
{
  vmctl_autofd int fd = vmctl_view_open (request, inode);
  char target[PATH_MAX + 1] = "";

  if (fd >= 0 && readlinkat (fd, "", target, PATH_MAX) >= 0)
    fuse_reply_readlink (request, target);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_statfs (fuse_req_t request, fuse_ino_t inode)
{
  vmctl_autofd int fd = vmctl_view_open (request, inode);
  struct statvfs status;

  if (fd >= 0 && fstatvfs (fd, &status) == 0)
    fuse_reply_statfs (request, &status);
  else
    vmctl_view_reply (request, FALSE);
}

static gboolean
let_go (VmctlView *view, VmctlNode *node, int fd)
{
  vmctl_locks_close (view->locks, node, fd);
  vmctl_nodes_closed (node, fd);
  return close (fd) == 0;
}

/* Takes @fd. */
static gboolean
keep_open (fuse_req_t request, fuse_ino_t inode, int fd, struct fuse_file_info *file)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlNode *node = vmctl_view_node (request, inode);

  vmctl_nodes_opened (node, fd);
  file->fh = (uint64_t) fd;
  /* The host and the guest both cache the content already, and virtiofsd maps no file. */
  file->direct_io = !view->share->mappable || (file->flags & O_ACCMODE) != O_RDWR;
  if (vmctl_locks_open (view->locks, node, fd, file->flags))
    return TRUE;

  int failure = errno;

  let_go (view, node, fd);
  errno = failure;
  return FALSE;
}

/* The host may have put secrets in a file since the guest looked it up, or opened it. */
static gboolean
may_read (VmctlView *view, const VmctlNode *node, int fd)
{
  g_autofree char *path = vmctl_nodes_path (node, NULL);
  struct stat status;

  if (node->is_shadow)
    return TRUE;
  if (fstat (fd, &status) < 0)
    return FALSE;
  /* The guest's kernel then looks the name up again, and gets the substitute. */
  errno = ESTALE;
  if (!node->unlinked && vmctl_guard_format (view->guard, path) != NULL)
    return FALSE;

  VmctlState now = vmctl_state_of (&status);

  if (!vmctl_guard_hides (view->guard, node->unlinked ? NULL : path, &now, fd, NULL))
    return TRUE;

  g_autoptr (GBytes) committed = vmctl_view_read_committed (view, path);

  errno = ESTALE;
  return committed == NULL && vmctl_view_refuse (view, VMCTL_REFUSAL_HIDDEN, path, EACCES);
}

static gboolean
may_open (fuse_req_t request, fuse_ino_t inode, int place, int flags)
{
  VmctlView *view = fuse_req_userdata (request);
  const VmctlNode *node = vmctl_view_node (request, inode);
  g_autofree char *path = vmctl_nodes_path (node, NULL);

  if (!may_read (view, node, place))
    return FALSE;
  if ((flags & O_ACCMODE) != O_RDONLY && !vmctl_view_allow (view, path, VMCTL_CHANGE, 0))
    return FALSE;
  if ((flags & O_ACCMODE) != O_WRONLY)
    vmctl_view_report (view, VMCTL_VIEW_READ, path);
  return TRUE;
}

/* No read is reported: the host's kernel lets none through a descriptor opened write-only. */
static int
open_for_sign (fuse_req_t request, fuse_ino_t inode)
{
  vmctl_autofd int place = vmctl_view_open (request, inode);

  return place >= 0 ? vmctl_reopen (place, O_RDONLY) : -1;
}

/* The kernel opens only regular files this way. Opening one for writing is no change yet. */
static int
open_file (fuse_req_t request, fuse_ino_t inode, int flags)
{
  gboolean truncates = (flags & O_TRUNC) != 0;

  if ((truncates || (flags & O_ACCMODE) == O_WRONLY) && !may_overwrite (request, inode))
    return -1;

  vmctl_autofd int place =
      truncates ? vmctl_view_prepare_file (request, inode, TRUE) : vmctl_view_open (request, inode);
  int fd = place >= 0 && may_open (request, inode, place, flags)
               ? vmctl_reopen (place, flags & PASSED_OPEN_FLAGS)
               : -1;

  if (truncates)
    vmctl_view_finish (request, inode, NULL, TRUE, fd >= 0);
  return fd;
}

static void
view_open (fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
  int fd = (file->flags & (PASSED_OPEN_FLAGS | O_NONBLOCK)) == VMCTL_SIGN_OPEN_FLAGS
               ? open_for_sign (request, inode)
               : open_file (request, inode, file->flags);

  if (fd >= 0 && keep_open (request, inode, fd, file))
    fuse_reply_open (request, file);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_create (fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
             struct fuse_file_info *file)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlIntent intent = { VMCTL_CREATE, S_IFREG };
  g_autofree char *path =
      vmctl_view_allow_name (view, vmctl_view_node (request, parent), name, &intent);
  vmctl_autofd int dir = path != NULL ? vmctl_view_prepare_path (view, path, &intent) : -1;
  /* Exclusive, so that what the host has just put there is never opened unseen. */
  vmctl_autofd int fd =
      dir >= 0
          ? openat (dir, name, (file->flags & PASSED_OPEN_FLAGS) | O_CREAT | O_EXCL | O_CLOEXEC,
                    vmctl_notes_mode (request, parent, vmctl_view_safe_mode (mode, 0), FALSE))
          : -1;
  struct fuse_entry_param entry;

  if (!vmctl_view_finish (request, parent, name, TRUE, fd >= 0)
      || !vmctl_view_look_up (request, parent, dir, name, &entry))
    {
      vmctl_view_reply (request, FALSE);
      return;
    }
  if (keep_open (request, entry.ino, g_steal_fd (&fd), file))
    {
      fuse_reply_create (request, &entry, file);
      return;
    }
  vmctl_view_reply (request, FALSE);
  vmctl_nodes_forget (view->nodes, GSIZE_TO_POINTER (entry.ino), 1);
}

static void
view_release (fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
  VmctlView *view = fuse_req_userdata (request);
  gboolean is_closed = let_go (view, vmctl_view_node (request, inode), (int) file->fh);

  settle (view, vmctl_view_node (request, inode));
  vmctl_view_reply (request, is_closed);
}

static void
view_read (fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
           struct fuse_file_info *file)
{
  g_autofree char *data = g_malloc (size);
  ssize_t count = pread ((int) file->fh, data, size, offset);

  if (count >= 0
      && may_read (fuse_req_userdata (request), vmctl_view_node (request, inode), (int) file->fh))
    fuse_reply_buf (request, data, (size_t) count);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_write (fuse_req_t request, fuse_ino_t inode, const char *data, size_t size, off_t offset,
            struct fuse_file_info *file)
{
  vmctl_autofd int place = prepare_write (request, inode, file, data, offset == 0 ? size : 0);
  ssize_t count = place >= 0
                          && vmctl_view_has_room (fuse_req_userdata (request), NULL, (gint64) size)
                          && vmctl_notes_may_reach (request, inode, place, offset, (gint64) size)
                      ? pwrite ((int) file->fh, data, size, offset)
                      : -1;

  if (vmctl_view_finish (request, inode, NULL, TRUE, count >= 0))
    fuse_reply_write (request, (size_t) count);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_fsync (fuse_req_t request, fuse_ino_t inode, int data_only, struct fuse_file_info *file)
{
  const VmctlView *view = fuse_req_userdata (request);

  /* The journal is synced first, so that no change outlasts a crash without the version that it
   * replaced. */
  vmctl_view_reply (request, vmctl_journal_sync (view->journal)
                                 && (data_only ? fdatasync : fsync) ((int) file->fh) == 0);
}

static void
view_fallocate (fuse_req_t request, fuse_ino_t inode, int mode, off_t offset, off_t length,
                struct fuse_file_info *file)
{
  VmctlView *view = fuse_req_userdata (request);
  vmctl_autofd int place = prepare_write (request, inode, file, NULL, 0);
  gboolean done = place >= 0
                  && ((mode & FALLOC_FL_PUNCH_HOLE) || vmctl_view_has_room (view, NULL, length))
                  && vmctl_notes_may_reach (request, inode, place, offset, length)
                  && fallocate ((int) file->fh, mode, offset, length) == 0;

  vmctl_view_reply (request, vmctl_view_finish (request, inode, NULL, TRUE, done));
}

static void
view_lseek (fuse_req_t request, fuse_ino_t inode, off_t offset, int whence,
            struct fuse_file_info *file)
{
  off_t found = lseek ((int) file->fh, offset, whence);

  if (found >= 0)
    fuse_reply_lseek (request, found);
  else
    vmctl_view_reply (request, FALSE);
}

void
vmctl_view_add_file_operations (struct fuse_lowlevel_ops *operations)
{
  operations->getattr = view_getattr;
  operations->setattr = view_setattr;
  operations->readlink = view_readlink;
  operations->statfs = view_statfs;
  operations->open = view_open;
  operations->create = view_create;
  operations->release = view_release;
  operations->read = view_read;
  operations->write = view_write;
  operations->fsync = view_fsync;
  operations->fallocate = view_fallocate;
  operations->lseek = view_lseek;
}
