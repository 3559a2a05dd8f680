/* Follows the files that tie a checkout to its repository. */
#include "project/git/checkouts.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/areas.h"
#include "project/rules.h"

#include <errno.h>
#include <fcntl.h>

int
vmctl_checkouts_open (VmctlCheckouts *checkouts, const char *folder, const char *name,
                      struct stat *status)
{
  g_autofree char *place = checkouts->top != NULL ? vmctl_path (checkouts->top, folder)
                                                  : vmctl_share_to_host (checkouts->share, folder);
  vmctl_autofd int dir = place != NULL ? vmctl_open_real_dir (place) : -1;
  vmctl_autofd int fd =
      dir >= 0 ? openat (dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;

  checkouts->has_failed |= place != NULL && fd < 0 && errno != ENOENT && errno != ENOTDIR
                           && errno != ELOOP && errno != EACCES;
  return fd >= 0 && fstat (fd, status) == 0 && S_ISREG (status->st_mode) ? g_steal_fd (&fd) : -1;
}

GBytes *
vmctl_checkouts_read (VmctlCheckouts *checkouts, const char *folder, const char *name, gsize limit)
{
  struct stat status;
  vmctl_autofd int fd = vmctl_checkouts_open (checkouts, folder, name, &status);

  if (fd < 0)
    return NULL;

  gsize size = (gsize) status.st_size;

  checkouts->is_over_limit |= size > checkouts->limit;
  checkouts->has_failed |= size > limit && limit == VMCTL_MAX_INDEX_SIZE;
  if (size > MIN (limit, checkouts->limit))
    return NULL;

  g_autofree char *bytes = g_malloc0 (size + 1);
  gboolean is_whole = read (fd, bytes, size) == status.st_size;

  checkouts->has_failed |= !is_whole;
  return is_whole ? g_bytes_new_take (g_steal_pointer (&bytes), size) : NULL;
}

/* Where the path leads that follows @prefix in the file @name; NULL if not to a shared folder. */
static char *
follow (VmctlCheckouts *checkouts, const char *folder, const char *name, const char *prefix)
{
  g_autoptr (GBytes) bytes = vmctl_checkouts_read (checkouts, folder, name, VMCTL_MAX_POINTER_SIZE);
  const char *found = bytes != NULL ? strstr (g_bytes_get_data (bytes, NULL), prefix) : NULL;
  g_autofree char *base = found != NULL ? vmctl_share_to_host (checkouts->share, folder) : NULL;

  if (base == NULL)
    return NULL;
  found += strlen (prefix);

  g_autofree char *given = g_strndup (found, strcspn (found, "\r\n"));
  g_autofree char *host = g_canonicalize_filename (given, base);

  return vmctl_share_to_view (checkouts->share, host);
}

/* A worktree's own folder names its ".git" file, and a submodule's its checkout. */
char *
vmctl_checkouts_find_top (VmctlCheckouts *checkouts, const char *git_folder)
{
  g_autofree char *name = vmctl_fold_name (git_folder);

  if (g_str_equal (name, ".git"))
    return g_path_get_dirname (git_folder);

  g_autofree char *dot_git = follow (checkouts, git_folder, "gitdir", "");

  if (dot_git != NULL)
    return g_path_get_dirname (dot_git);

  char *checkout = follow (checkouts, git_folder, "config.worktree", "\tworktree = ");

  return checkout != NULL ? checkout : follow (checkouts, git_folder, "config", "\tworktree = ");
}

char *
vmctl_checkouts_find_top_of_index (VmctlCheckouts *checkouts, const char *path)
{
  g_autofree char *name = vmctl_fold_name (path);
  g_autofree char *folder = g_str_equal (name, "index") || g_str_has_prefix (name, "sharedindex.")
                                ? g_path_get_dirname (path)
                                : NULL;

  return folder != NULL ? vmctl_checkouts_find_top (checkouts, folder) : NULL;
}

/* A ".git" file counts only if its repository points back. Otherwise a guest could lay one
 * checkout's index over another folder. */
char *
vmctl_checkouts_git_folder (VmctlCheckouts *checkouts, const char *checkout)
{
  g_autofree char *pointed_at = follow (checkouts, checkout, ".git", "gitdir: ");
  g_autofree char *back =
      pointed_at != NULL ? vmctl_checkouts_find_top (checkouts, pointed_at) : NULL;

  return g_strcmp0 (back, checkout) == 0 ? g_steal_pointer (&pointed_at)
                                         : vmctl_path (checkout, ".git");
}

char *
vmctl_checkouts_common_folder (VmctlCheckouts *checkouts, const char *git_folder)
{
  char *common = follow (checkouts, git_folder, "commondir", "");

  return common != NULL ? common : g_strdup (git_folder);
}
