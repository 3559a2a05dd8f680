/* Tells which files of the shared folders git tracks. */
#include "project/git/tracked.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/areas.h"
#include "project/git/index.h"
#include "project/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

#define MAX_INDEX_SIZE (256 << 20)
#define MAX_POINTER_SIZE (1 << 20)
/* Of all paths together, so that no guest can fill the host's memory with indexes. */
#define MAX_BYTES (512 << 20)
#define BYTES_PER_PATH 32
#define REFRESH_MICROSECONDS 200000

struct VmctlTracked
{
  const VmctlShare *share;
  const char *top;
  GStringChunk *names;
  gsize bytes;
  GHashTable *paths;
  GHashTable *staged;  /* What the guest has added to an index. */
  GHashTable *indexes; /* By checkout, the version of its index that was read. */
  GHashTable *folders; /* Those that were searched for a checkout since the last refresh. */
  gint64 next_refresh;
  gsize limit;
  gboolean is_over_limit;
  gboolean is_admitting;
  gboolean has_failed; /* A file could not be read, though it may be there. */
};

VmctlTracked *
vmctl_tracked_new (const VmctlShare *share, const char *top)
{
  VmctlTracked tracked = {
    .share = share,
    .top = top,
    .names = g_string_chunk_new (1 << 16),
    .paths = g_hash_table_new (g_str_hash, g_str_equal),
    .staged = g_hash_table_new (g_str_hash, g_str_equal),
    .indexes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .limit = G_MAXSIZE,
  };

  return g_memdup2 (&tracked, sizeof tracked);
}

void
vmctl_tracked_free (VmctlTracked *tracked)
{
  g_string_chunk_free (tracked->names);
  g_hash_table_unref (tracked->paths);
  g_hash_table_unref (tracked->staged);
  g_hash_table_unref (tracked->indexes);
  g_hash_table_unref (tracked->folders);
  g_free (tracked);
}

void
vmctl_tracked_limit (VmctlTracked *tracked, gsize bytes)
{
  tracked->limit = bytes;
}

/* A plain file, reached by no link; or -1. */
static int
open_file (VmctlTracked *tracked, const char *folder, const char *name, struct stat *status)
{
  g_autofree char *place = tracked->top != NULL ? vmctl_path (tracked->top, folder)
                                                : vmctl_share_to_host (tracked->share, folder);
  vmctl_autofd int dir = place != NULL ? vmctl_open_real_dir (place) : -1;
  vmctl_autofd int fd =
      dir >= 0 ? openat (dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;

  tracked->has_failed |= place != NULL && fd < 0 && errno != ENOENT && errno != ENOTDIR
                         && errno != ELOOP && errno != EACCES;
  return fd >= 0 && fstat (fd, status) == 0 && S_ISREG (status->st_mode) ? g_steal_fd (&fd) : -1;
}

/* The file's bytes, with a 0 after them; or NULL. */
static GBytes *
read_file (VmctlTracked *tracked, const char *folder, const char *name, gsize limit)
{
  struct stat status;
  vmctl_autofd int fd = open_file (tracked, folder, name, &status);

  if (fd < 0)
    return NULL;

  gsize size = (gsize) status.st_size;

  tracked->is_over_limit |= size > tracked->limit;
  tracked->has_failed |= size > limit && limit == MAX_INDEX_SIZE;
  if (size > MIN (limit, tracked->limit))
    return NULL;

  g_autofree char *bytes = g_malloc0 (size + 1);
  gboolean is_whole = read (fd, bytes, size) == status.st_size;

  tracked->has_failed |= !is_whole;
  return is_whole ? g_bytes_new_take (g_steal_pointer (&bytes), size) : NULL;
}

/* Where the path leads that follows @prefix in the file @name; NULL if not to a shared folder. */
static char *
follow (VmctlTracked *tracked, const char *folder, const char *name, const char *prefix)
{
  g_autoptr (GBytes) bytes = read_file (tracked, folder, name, MAX_POINTER_SIZE);
  const char *found = bytes != NULL ? strstr (g_bytes_get_data (bytes, NULL), prefix) : NULL;
  g_autofree char *base = found != NULL ? vmctl_share_to_host (tracked->share, folder) : NULL;

  if (base == NULL)
    return NULL;
  found += strlen (prefix);

  g_autofree char *given = g_strndup (found, strcspn (found, "\r\n"));
  g_autofree char *host = g_canonicalize_filename (given, base);

  return vmctl_share_to_view (tracked->share, host);
}

static char *
fold_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return vmctl_fold_path (slash != NULL ? slash + 1 : path);
}

/* A worktree's own folder names its ".git" file, and a submodule's its checkout. */
static char *
find_checkout_of (VmctlTracked *tracked, const char *git_folder)
{
  g_autofree char *name = fold_name (git_folder);

  if (g_str_equal (name, ".git"))
    return g_path_get_dirname (git_folder);

  g_autofree char *dot_git = follow (tracked, git_folder, "gitdir", "");

  if (dot_git != NULL)
    return g_path_get_dirname (dot_git);

  char *checkout = follow (tracked, git_folder, "config.worktree", "\tworktree = ");

  return checkout != NULL ? checkout : follow (tracked, git_folder, "config", "\tworktree = ");
}

/* NULL unless @path is an index, or the shared part of one. */
static char *
find_checkout_of_index (VmctlTracked *tracked, const char *path)
{
  g_autofree char *name = fold_name (path);
  g_autofree char *folder = g_str_equal (name, "index") || g_str_has_prefix (name, "sharedindex.")
                                ? g_path_get_dirname (path)
                                : NULL;

  return folder != NULL ? find_checkout_of (tracked, folder) : NULL;
}

/* A ".git" file counts only if its repository points back. Otherwise a guest could lay one
 * checkout's index over another folder. */
static char *
find_git_folder (VmctlTracked *tracked, const char *checkout)
{
  g_autofree char *pointed_at = follow (tracked, checkout, ".git", "gitdir: ");
  g_autofree char *back = pointed_at != NULL ? find_checkout_of (tracked, pointed_at) : NULL;

  return g_strcmp0 (back, checkout) == 0 ? g_steal_pointer (&pointed_at)
                                         : vmctl_path (checkout, ".git");
}

typedef struct
{
  VmctlTracked *tracked;
  const char *folder;
} Beside;

static GBytes *
read_beside (const char *name, gpointer data)
{
  const Beside *beside = data;

  return read_file (beside->tracked, beside->folder, name, MAX_INDEX_SIZE);
}

/* Adds to @set those of the @listed files of @checkout that are not known yet. */
static gboolean
take_in (VmctlTracked *tracked, const GPtrArray *listed, const char *checkout, GHashTable *set,
         VmctlTrackedFunc is_off_limits, gpointer data)
{
  g_autoptr (GString) path = g_string_append_c (g_string_new (checkout), '/');
  gsize prefix_length = path->len;

  for (guint i = 0; i < listed->len; i++)
    {
      g_string_append (g_string_truncate (path, prefix_length), listed->pdata[i]);
      if (path->len == prefix_length || g_hash_table_contains (tracked->paths, path->str)
          || g_hash_table_contains (tracked->staged, path->str))
        continue;
      if (tracked->bytes > MAX_BYTES || (is_off_limits != NULL && is_off_limits (path->str, data)))
        return FALSE;
      tracked->bytes += path->len + BYTES_PER_PATH;
      g_hash_table_add (set, g_string_chunk_insert (tracked->names, path->str));
    }
  return TRUE;
}

static void
read_checkout (VmctlTracked *tracked, const char *checkout)
{
  g_autofree char *folder = find_git_folder (tracked, checkout);
  struct stat status;
  vmctl_autofd int fd = open_file (tracked, folder, "index", &status);

  if (fd < 0)
    return;

  g_autofree char *version =
      g_strdup_printf ("%ju %jd %jd.%ld", (uintmax_t) status.st_ino, (intmax_t) status.st_size,
                       (intmax_t) status.st_ctim.tv_sec, status.st_ctim.tv_nsec);

  if (g_strcmp0 (version, g_hash_table_lookup (tracked->indexes, checkout)) == 0)
    return;
  tracked->has_failed = FALSE;

  g_autoptr (GBytes) index = read_file (tracked, folder, "index", MAX_INDEX_SIZE);
  g_autoptr (GPtrArray) listed =
      vmctl_git_index_list (index, read_beside, &(Beside){ tracked, folder });

  take_in (tracked, listed, checkout, tracked->paths, NULL, NULL);
  if (!tracked->has_failed)
    g_hash_table_insert (tracked->indexes, g_strdup (checkout), g_steal_pointer (&version));
}

gboolean
vmctl_tracked_has (VmctlTracked *tracked, const char *path)
{
  if (g_hash_table_contains (tracked->paths, path))
    return TRUE;
  /* The index that is being admitted may be in place already, and must not pass for the host's. */
  if (tracked->is_admitting)
    return FALSE;
  if (g_get_monotonic_time () >= tracked->next_refresh)
    g_hash_table_remove_all (tracked->folders);

  g_autofree char *folder = g_strdup (path);
  gboolean is_first = g_hash_table_size (tracked->folders) == 0;

  for (char *end = NULL; (end = strrchr (folder, '/')) != NULL;)
    {
      *end = '\0';
      if (g_hash_table_contains (tracked->folders, folder))
        break;
      g_hash_table_add (tracked->folders, g_strdup (folder));
      read_checkout (tracked, folder);
    }
  if (is_first)
    tracked->next_refresh = g_get_monotonic_time () + REFRESH_MICROSECONDS;
  return tracked->is_over_limit || g_hash_table_contains (tracked->paths, path);
}

void
vmctl_tracked_catch_up (VmctlTracked *tracked, const char *path)
{
  g_autofree char *checkout = find_checkout_of_index (tracked, path);

  if (checkout != NULL)
    read_checkout (tracked, checkout);
}

gboolean
vmctl_tracked_admit (VmctlTracked *tracked, const char *file, const char *path,
                     VmctlTrackedFunc is_off_limits, gpointer data)
{
  /* A guest can use up the view's descriptors, and what was not read can't pass. */
  tracked->has_failed = FALSE;

  g_autofree char *checkout = find_checkout_of_index (tracked, path);

  if (checkout == NULL)
    return !tracked->has_failed;
  if (file == NULL)
    return FALSE;

  g_autofree char *git_folder = g_path_get_dirname (path);
  g_autofree char *folder = g_path_get_dirname (file);
  g_autofree char *name = g_path_get_basename (file);
  g_autoptr (GBytes) index = read_file (tracked, folder, name, MAX_INDEX_SIZE);
  g_autoptr (GPtrArray) listed =
      vmctl_git_index_list_possible (index, read_beside, &(Beside){ tracked, git_folder });

  tracked->is_admitting = TRUE;

  gboolean admitted = listed != NULL && !tracked->has_failed
                      && take_in (tracked, listed, checkout, tracked->staged, is_off_limits, data);

  tracked->is_admitting = FALSE;
  return admitted;
}
