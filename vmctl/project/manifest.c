/* The list that seals a journal. */
#include "project/manifest.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "project/layout.h"

#include <fcntl.h>
#include <sys/stat.h>

/* The list has one of these two lines, a line "NAME SIZE" for each file, and the digest of all
 * that. In format 1 it is the first line alone, or empty. */
#define CHANGED "changed\n"
#define UNCHANGED "unchanged\n"
#define DIGEST_LENGTH 64

static const char *const first_files[] = { VMCTL_JOURNAL_ENTRIES, VMCTL_JOURNAL_NAMES,
                                           VMCTL_JOURNAL_CONTENTS, NULL };

gint64
vmctl_manifest_file_size (const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL, name);
  struct stat status;

  return lstat (path, &status) == 0 && S_ISREG (status.st_mode) ? status.st_size : -1;
}

gboolean
vmctl_manifest_begin (const char *dir, GError **error)
{
  for (const char *const *name = first_files; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL, *name);
      vmctl_autofd int fd = open (path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

      if (fd < 0)
        return vmctl_fail_errno (error, "can't make %s", path);
    }
  return TRUE;
}

gboolean
vmctl_manifest_write (const char *dir, gboolean changed, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autofree char *sealed = vmctl_path (journal, VMCTL_JOURNAL_SEALED);
  g_autofree char *ended = vmctl_path (journal, VMCTL_JOURNAL_ENDED);
  g_autoptr (GString) text = g_string_new (changed ? CHANGED : UNCHANGED);
  g_auto (GStrv) names = vmctl_list_dir (journal, "");

  for (GStrv name = names; *name != NULL; name++)
    if (vmctl_manifest_file_size (dir, *name) > 0
        && !g_str_has_prefix (*name, VMCTL_JOURNAL_PRIVATE))
      g_string_append_printf (text, "%s %" G_GINT64_FORMAT "\n", *name,
                              vmctl_manifest_file_size (dir, *name));

  g_autofree char *digest = vmctl_digest (text->str, text->len);

  return vmctl_write_file (sealed, g_string_append (text, digest)->str, -1, error)
         && vmctl_write_file (ended, VMCTL_JOURNAL_ENDED "\n", -1, error);
}

gboolean
vmctl_manifest_is_sealed (const char *dir)
{
  return vmctl_manifest_file_size (dir, VMCTL_JOURNAL_SEALED) >= 0
         || vmctl_manifest_file_size (dir, VMCTL_JOURNAL_ENDED) >= 0;
}

/* The list without its digest; NULL unless it is intact. */
static char *
read_list (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL, VMCTL_JOURNAL_SEALED);
  g_autoptr (GString) text = vmctl_manifest_file_size (dir, VMCTL_JOURNAL_SEALED) >= 0
                                 ? vmctl_read_file (path, VMCTL_GIB, NULL)
                                 : NULL;

  if (text != NULL && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_ENDED) < 0
      && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_NAMES) < 0
      && (text->len == 0 || g_str_equal (text->str, CHANGED)))
    return g_strdup (text->len == 0 ? UNCHANGED : CHANGED);

  gsize size = text != NULL && text->len > DIGEST_LENGTH ? text->len - DIGEST_LENGTH : 0;
  g_autofree char *digest = size > 0 ? vmctl_digest (text->str, size) : NULL;

  return digest != NULL && g_str_equal (digest, text->str + size) ? g_strndup (text->str, size)
                                                                  : NULL;
}

gboolean
vmctl_manifest_says_unchanged (const char *dir)
{
  g_autofree char *list = read_list (dir);

  return list != NULL && g_str_has_prefix (list, UNCHANGED);
}

GPtrArray *
vmctl_manifest_find_damage (const char *dir, const VmctlShare *share)
{
  GPtrArray *damaged = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = read_list (dir);
  g_auto (GStrv) lines = g_strsplit (list != NULL ? list : "", "\n", -1);
  gboolean has_names = vmctl_manifest_file_size (dir, VMCTL_JOURNAL_NAMES) > 0;

  if (list == NULL && vmctl_manifest_is_sealed (dir))
    g_ptr_array_add (damaged, g_strdup (VMCTL_JOURNAL_SEALED));
  for (GStrv line = lines; *line != NULL; line++)
    {
      char *space = strchr (*line, ' ');

      if (space != NULL && (*space = '\0', strchr (*line, '/') == NULL)
          && vmctl_manifest_file_size (dir, *line) != g_ascii_strtoll (space + 1, NULL, 10))
        g_ptr_array_add (damaged, g_strdup (*line));
    }
  for (const char *const *name = first_files; *name != NULL; name++)
    if ((has_names || (share != NULL && share->journal_format != 0))
        && vmctl_manifest_file_size (dir, *name) < 0
        && !g_ptr_array_find_with_equal_func (damaged, *name, g_str_equal, NULL))
      g_ptr_array_add (damaged, g_strdup (*name));
  return damaged;
}
