/* Recognizes SQLite's files, and whether a program is using them. */
#include "project/sqlite.h"

#include "base/fd.h"
#include "base/program.h"
#include "project/journal/state.h"

#include <fcntl.h>

#define MARK "SQLite format 3"
#define SMALLEST_PAGE 512

gboolean
vmctl_sqlite_has_size (gint64 size)
{
  return size > 0 && size % SMALLEST_PAGE == 0;
}

gboolean
vmctl_sqlite_begins (const char *head, gsize size)
{
  return size >= sizeof MARK && memcmp (head, MARK, sizeof MARK) == 0;
}

gboolean
vmctl_sqlite_is_database (int fd)
{
  char head[sizeof MARK];

  return pread (fd, head, sizeof head, 0) == sizeof head && vmctl_sqlite_begins (head, sizeof head);
}

char *
vmctl_sqlite_name_database (const char *path)
{
  const char *dash = strrchr (path, '-');

  return dash != NULL && g_strv_contains (VMCTL_ARGV ("-wal", "-shm", "-journal"), dash)
             ? g_strndup (path, (gsize) (dash - path))
             : NULL;
}

gboolean
vmctl_sqlite_is_locked (int fd)
{
  struct flock whole = { .l_type = F_WRLCK };

  return fcntl (fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

static gboolean
is_locked_database (int root, const char *path)
{
  struct stat status;
  vmctl_autofd int fd = fstatat (root, path, &status, AT_SYMLINK_NOFOLLOW) == 0
                                && S_ISREG (status.st_mode)
                                && vmctl_sqlite_has_size (status.st_size)
                            ? vmctl_open_beneath (root, path, O_RDONLY | O_NONBLOCK)
                            : -1;

  return fd >= 0 && vmctl_sqlite_is_locked (fd) && vmctl_sqlite_is_database (fd);
}

gboolean
vmctl_sqlite_is_in_use (int root, const char *path)
{
  g_autofree char *database = vmctl_sqlite_name_database (path);

  return is_locked_database (root, path)
         || (database != NULL && is_locked_database (root, database));
}
