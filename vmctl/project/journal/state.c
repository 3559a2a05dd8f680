/* What a path is at one moment, and the copying and comparing of its content. */
#include "project/journal/state.h"

#include "base/fd.h"
#include "project/git.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define BLOCK (256 << 10)

int
vmctl_open_beneath (int root, const char *path, int flags)
{
  struct open_how how = { .flags = (guint) (flags | O_NOFOLLOW | O_CLOEXEC),
                          .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };

  return (int) syscall (SYS_openat2, root, *path != '\0' ? path : ".", &how, sizeof how);
}

int
vmctl_open_parent (int root, const char *path, const char **name)
{
  const char *slash = strrchr (path, '/');
  g_autofree char *parent = g_strndup (path, slash != NULL ? (gsize) (slash - path) : 0);

  *name = slash != NULL ? slash + 1 : path;
  return vmctl_open_beneath (root, parent, O_PATH | O_DIRECTORY);
}

GPtrArray *
vmctl_list_beneath (int root, const char *path)
{
  int fd = vmctl_open_beneath (root, path, O_RDONLY | O_DIRECTORY);
  DIR *dir = fd >= 0 ? fdopendir (fd) : NULL;

  if (dir == NULL)
    return NULL;

  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  const struct dirent *entry = NULL;

  while (errno = 0, (entry = readdir (dir)) != NULL)
    if (!g_str_equal (entry->d_name, ".") && !g_str_equal (entry->d_name, ".."))
      g_ptr_array_add (names, g_strdup (entry->d_name));

  int failure = errno;

  closedir (dir);
  errno = failure;
  return failure == 0 ? g_steal_pointer (&names) : NULL;
}

VmctlState
vmctl_state_of (const struct stat *status)
{
  return (
      VmctlState){ status->st_mode, (guint32) status->st_nlink, status->st_dev,  status->st_ino,
                   status->st_size, status->st_blocks * 512,    status->st_atim, status->st_mtim,
                   status->st_ctim };
}

gboolean
vmctl_state_read (int root, const char *path, VmctlState *state)
{
  vmctl_autofd int fd = vmctl_open_beneath (root, path, O_PATH);
  struct stat status;

  *state = (VmctlState){ 0 };
  if (fd < 0)
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
  if (fstat (fd, &status) < 0)
    return FALSE;
  *state = vmctl_state_of (&status);
  return TRUE;
}

void
vmctl_state_read_staged (int root, const char *path, VmctlState *state)
{
  gboolean is_index = S_ISREG (state->mode) && g_str_has_suffix (path, "/index")
                      && vmctl_git_folder_length (path) > 0;
  vmctl_autofd int fd = is_index ? vmctl_open_beneath (root, path, O_PATH) : -1;

  state->staged = fd >= 0 ? vmctl_git_digest_index (fd) : 0;
}

gboolean
vmctl_time_equal (struct timespec a, struct timespec b)
{
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

gboolean
vmctl_state_untouched (const VmctlState *a, const VmctlState *b)
{
  return a->mode == b->mode
         && (a->mode == 0 || S_ISDIR (a->mode)
             || (a->inode == b->inode && a->size == b->size && vmctl_time_equal (a->mtime, b->mtime)
                 && vmctl_time_equal (a->ctime, b->ctime)));
}

gboolean
vmctl_state_has_bytes (const VmctlState *state)
{
  return (S_ISREG (state->mode) || S_ISLNK (state->mode)) && state->size > 0;
}

static gboolean
make_file (const VmctlState *state, const VmctlContent *content, int dir, const char *name)
{
  if (S_ISLNK (state->mode))
    {
      g_autoptr (GBytes) target = vmctl_content_read (content, PATH_MAX);

      return target != NULL && symlinkat (g_bytes_get_data (target, NULL), dir, name) == 0;
    }
  if (!S_ISREG (state->mode))
    return mknodat (dir, name, state->mode, 0) == 0;

  vmctl_autofd int fd = openat (dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  /* Some file systems have one mode for all, and refuse any other. */
  return fd >= 0 && vmctl_content_copy (content, fd)
         && (fchmod (fd, state->mode & ALLPERMS) == 0 || errno == EPERM);
}

gboolean
vmctl_state_write (const VmctlState *state, const VmctlContent *content, int dir,
                   const char *temporary, const char *name)
{
  if (make_file (state, content, dir, temporary)
      && utimensat (dir, temporary, (struct timespec[]){ state->atime, state->mtime },
                    AT_SYMLINK_NOFOLLOW)
             == 0
      && renameat (dir, temporary, dir, name) == 0)
    return TRUE;

  int failure = errno;

  unlinkat (dir, temporary, 0);
  errno = failure;
  return FALSE;
}

gboolean
vmctl_content_open (int root, const char *path, const VmctlState *state, VmctlContent *content)
{
  *content = VMCTL_NO_CONTENT;
  if (!vmctl_state_has_bytes (state))
    return TRUE;
  if (S_ISREG (state->mode))
    {
      *content =
          (VmctlContent){ vmctl_open_beneath (root, path, O_RDONLY | O_NONBLOCK), 0, state->size };
      return content->fd >= 0;
    }

  vmctl_autofd int link = vmctl_open_beneath (root, path, O_PATH);
  char target[PATH_MAX];

  content->size = link >= 0 ? readlinkat (link, "", target, sizeof target) : -1;
  content->fd = content->size >= 0 ? memfd_create ("vmctl-link", MFD_CLOEXEC) : -1;
  return content->fd >= 0 && vmctl_write_all (content->fd, target, (gsize) content->size);
}

void
vmctl_content_clear (VmctlContent *content)
{
  vmctl_close (&content->fd);
}

static gboolean
read_at (const VmctlContent *content, gint64 at, char *data, gint64 size)
{
  for (gint64 done = 0; done < size;)
    {
      ssize_t count =
          pread (content->fd, data + done, (size_t) (size - done), content->offset + at + done);

      if (count == 0)
        errno = EIO;
      if (count <= 0)
        return FALSE;
      done += count;
    }
  return TRUE;
}

/* Where data or a hole next begins. Without an answer from the file system, all is data. */
static gint64
seek (const VmctlContent *content, gint64 at, int whence)
{
  off_t found = lseek (content->fd, content->offset + at, whence);
  struct stat status;

  if (found >= 0)
    return MIN (found - content->offset, content->size);
  /* A file that was cut short must fail to be read, and not pass for a hole. */
  if (whence == SEEK_DATA && errno == ENXIO && fstat (content->fd, &status) == 0
      && status.st_size >= content->offset + content->size)
    return content->size;
  return whence == SEEK_DATA ? at : content->size;
}

gboolean
vmctl_content_clone (const VmctlContent *content, int to)
{
  struct stat status;

  return content->offset == 0 && fstat (content->fd, &status) == 0
         && status.st_size == content->size && ioctl (to, FICLONE, content->fd) == 0;
}

gboolean
vmctl_content_copy (const VmctlContent *content, int to)
{
  if (content->size == 0 || vmctl_content_clone (content, to))
    return TRUE;

  g_autofree char *data = g_malloc ((gsize) MIN (content->size, BLOCK));

  for (gint64 at = 0; at < content->size && (at = seek (content, at, SEEK_DATA)) < content->size;)
    {
      gint64 hole = seek (content, at, SEEK_HOLE);
      gint64 size = CLAMP (hole - at, 1, BLOCK);

      if (!read_at (content, at, data, size) || lseek (to, at, SEEK_SET) < 0
          || !vmctl_write_all (to, data, (gsize) size))
        return FALSE;
      at += size;
    }
  return ftruncate (to, content->size) == 0;
}

GBytes *
vmctl_content_read (const VmctlContent *content, gint64 limit)
{
  gint64 size = CLAMP (content->size, 0, limit);
  g_autofree char *data = g_malloc ((gsize) size + 1);

  data[size] = '\0';
  return read_at (content, 0, data, size) ? g_bytes_new_take (g_steal_pointer (&data), (gsize) size)
                                          : NULL;
}

gboolean
vmctl_content_equal (const VmctlContent *a, const VmctlContent *b)
{
  if (a->size != b->size || a->size <= 0)
    return a->size == b->size;

  g_autofree char *one = g_malloc ((gsize) MIN (a->size, BLOCK));
  g_autofree char *other = g_malloc ((gsize) MIN (a->size, BLOCK));

  for (gint64 at = 0; at < a->size; at += BLOCK)
    {
      gint64 data_in_a = seek (a, at, SEEK_DATA);
      gint64 data_in_b = seek (b, at, SEEK_DATA);

      at = MIN (data_in_a, data_in_b);

      gint64 size = MIN (a->size - at, BLOCK);

      if (!read_at (a, at, one, size) || !read_at (b, at, other, size)
          || memcmp (one, other, (size_t) size) != 0)
        return FALSE;
    }
  return TRUE;
}
