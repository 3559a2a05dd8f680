/* What a path is at one moment. */
#include "project/journal/state.h"

#include "base/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>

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

int
vmctl_make_parent (int root, const char *path, mode_t mode, const char **name)
{
  int dir = vmctl_open_parent (root, path, name);
  g_autofree char *folder = g_path_get_dirname (path);
  const char *folder_name = NULL;

  if (dir >= 0 || errno != ENOENT || strchr (folder, '/') == NULL)
    return dir;

  vmctl_autofd int above = vmctl_make_parent (root, folder, mode, &folder_name);

  return above >= 0 && mkdirat (above, folder_name, mode) == 0
             ? vmctl_open_parent (root, path, name)
             : -1;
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

gboolean
vmctl_path_is_plain (const char *path)
{
  g_autofree char *framed = g_strconcat ("/", path, "/", NULL);

  return strstr (framed, "//") == NULL && strstr (framed, "/./") == NULL
         && strstr (framed, "/../") == NULL;
}

gboolean
vmctl_time_equal (struct timespec a, struct timespec b)
{
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

gint64
vmctl_time_to_microseconds (struct timespec time)
{
  return CLAMP (time.tv_sec, 0, G_MAXINT64 / G_USEC_PER_SEC / 2) * G_USEC_PER_SEC
         + CLAMP (time.tv_nsec / 1000, 0, G_USEC_PER_SEC);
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
      content->fd = vmctl_open_beneath (root, path, O_RDONLY | O_NONBLOCK);
      content->size = state->size;
      return content->fd >= 0;
    }

  vmctl_autofd int link = vmctl_open_beneath (root, path, O_PATH);
  char target[PATH_MAX];
  ssize_t size = link >= 0 ? readlinkat (link, "", target, sizeof target) : -1;

  if (size >= 0)
    *content = vmctl_content_of_bytes (g_bytes_new (target, (gsize) size));
  return size >= 0;
}

GBytes *
vmctl_state_bytes (int root, const char *path, const VmctlState *state, gint64 limit)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return (S_ISREG (state->mode) || S_ISLNK (state->mode))
                 && vmctl_content_open (root, path, state, &content)
             ? vmctl_content_read (&content, limit)
             : NULL;
}

char *
vmctl_state_target (int root, const char *path, const VmctlState *state)
{
  g_autoptr (GBytes) bytes =
      S_ISLNK (state->mode) ? vmctl_state_bytes (root, path, state, PATH_MAX) : NULL;

  return bytes != NULL ? g_strdup (g_bytes_get_data (bytes, NULL)) : NULL;
}

gboolean
vmctl_state_digest (int root, const char *path, VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return state->content != 0
         || (vmctl_content_open (root, path, state, &content)
             && vmctl_content_digest (&content, &state->digest));
}
