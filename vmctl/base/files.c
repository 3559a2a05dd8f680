/* Whole files and folders. */
#include "base/files.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define MAX_TEXT_SIZE VMCTL_MIB

GString *
vmctl_read_file (const char *path, gsize limit, GError **error)
{
  vmctl_autofd int fd = open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

  if (fd < 0)
    return vmctl_fail_errno_null (error, "can't read %s", path);

  g_autoptr (GString) content = g_string_new (NULL);
  char block[65536];

  while (content->len <= limit)
    {
      ssize_t count = TEMP_FAILURE_RETRY (read (fd, block, sizeof block));

      if (count < 0)
        return vmctl_fail_errno_null (error, "can't read %s", path);
      if (count == 0)
        return g_steal_pointer (&content);
      g_string_append_len (content, block, count);
    }

  g_autofree char *size = vmctl_format_size ((gint64) limit);

  return vmctl_fail_null (error, INVALID_DATA,
                          "%s is larger than %s\nCheck that it is the file you meant.", path, size);
}

char *
vmctl_read_text (const char *path, GError **error)
{
  g_autoptr (GString) bytes = vmctl_read_file (path, MAX_TEXT_SIZE, error);

  if (bytes == NULL)
    return NULL;

  char *text = vmctl_text_decode (bytes->str, bytes->len, error);

  if (text == NULL)
    g_prefix_error (error, "%s: ", path);
  return text;
}

gboolean
vmctl_write_file (const char *path, const char *data, gssize size, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GError) failure = NULL;

  if (!vmctl_make_dir (folder, error))
    return FALSE;
  if (g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &failure))
    return TRUE;
  if (!g_error_matches (failure, G_FILE_ERROR, G_FILE_ERROR_NOSPC))
    return vmctl_fail (error, FAILED, "%s", failure->message);
  errno = ENOSPC;
  return vmctl_fail_errno (error, "can't write %s", path);
}

gboolean
vmctl_copy_file (const char *from, const char *to, GError **error)
{
  g_autoptr (GString) content = vmctl_read_file (from, G_MAXINT, error);

  return content != NULL && vmctl_write_file (to, content->str, (gssize) content->len, error);
}

gboolean
vmctl_replace_user_file (const char *path, const char *text, GError **error)
{
  g_autoptr (GString) old = vmctl_read_file (path, G_MAXINT, NULL);
  g_autofree char *backup = g_strconcat (path, "~", NULL);

  if (old != NULL && g_str_equal (old->str, text))
    return TRUE;
  return (old == NULL || vmctl_write_file (backup, old->str, (gssize) old->len, error))
         && vmctl_write_file (path, text, -1, error);
}

gboolean
vmctl_remove_file (const char *path, GError **error)
{
  return unlink (path) == 0 || errno == ENOENT || vmctl_fail_errno (error, "can't remove %s", path);
}

gboolean
vmctl_make_dir (const char *path, GError **error)
{
  return g_mkdir_with_parents (path, 0700) == 0
         || vmctl_fail_errno (error, "can't make the folder %s", path);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

GStrv
vmctl_list_dir (const char *path, const char *suffix)
{
  g_autoptr (GDir) dir = g_dir_open (path, 0, NULL);
  GPtrArray *names = g_ptr_array_new ();
  const char *name = NULL;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_str_has_suffix (name, suffix))
      g_ptr_array_add (names, g_strndup (name, strlen (name) - strlen (suffix)));
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FTS, fts_close)

gboolean
vmctl_remove_tree (const char *path, GError **error)
{
  char *roots[] = { (char *) path, NULL };
  g_autoptr (FTS) walk = fts_open (roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
  FTSENT *entry = NULL;

  if (walk == NULL)
    return vmctl_fail_errno (error, "can't remove %s", path);
  while ((entry = fts_read (walk)) != NULL)
    if (entry->fts_info == FTS_D)
      chmod (entry->fts_accpath, 0700);
    else if (remove (entry->fts_accpath) < 0 && errno != ENOENT)
      return vmctl_fail_errno (error, "can't remove %s", entry->fts_path);
  return TRUE;
}

gint64
vmctl_dir_usage (const char *path)
{
  g_auto (GStrv) names = vmctl_list_dir (path, "");
  gint64 bytes = 0;

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *file = vmctl_path (path, *name);
      struct stat status;

      if (lstat (file, &status) == 0)
        bytes += status.st_blocks * 512;
    }
  return bytes;
}

gint64
vmctl_tree_usage (const char *path)
{
  g_autoptr (FTS) walk =
      fts_open ((char *[]){ (char *) path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
  const FTSENT *entry = NULL;
  gint64 bytes = 0;

  while (walk != NULL && (entry = fts_read (walk)) != NULL)
    bytes += entry->fts_info == FTS_F ? entry->fts_statp->st_blocks * 512 : 0;
  return bytes;
}

gint64
vmctl_free_space (const char *path)
{
  struct statvfs status;

  if (statvfs (path, &status) < 0 || status.f_blocks == 0)
    return G_MAXINT64;
  return (gint64) (status.f_bavail * status.f_frsize);
}
