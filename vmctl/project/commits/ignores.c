/* Reads git's ignore files. Git itself would cost each session's end a process, and libgit2 can't
 * be given the versions that the journal has. */
#include "project/commits/ignores.h"

#include "base/glob.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct
{
  VmctlGlob *glob;
  gboolean is_negated;
  gboolean is_for_folders;
} Pattern;

static void
clear_pattern (gpointer pattern)
{
  g_free (((Pattern *) pattern)->glob);
}

/* Spaces at the end count only after a backslash. */
static void
trim (GString *line)
{
  gsize end = 0;

  if (g_str_has_suffix (line->str, "\r"))
    g_string_truncate (line, line->len - 1);
  for (gsize i = 0; i < line->len; i++)
    if (line->str[i] != ' ')
      {
        i += line->str[i] == '\\' ? 1 : 0;
        end = i + 1;
      }
  g_string_truncate (line, end);
}

static void
add_line (GArray *patterns, const char *text)
{
  Pattern pattern = { .is_negated = *text == '!' };
  g_autoptr (GString) line = g_string_new (text + (pattern.is_negated ? 1 : 0));

  trim (line);
  pattern.is_for_folders = g_str_has_suffix (line->str, "/");
  g_string_truncate (line, line->len - (pattern.is_for_folders ? 1 : 0));
  if (*text == '#' || line->len == 0 || g_str_has_suffix (line->str, "/")
      || strstr (line->str, "//") != NULL)
    return;
  /* To git, this is all that lies in the folder, but not the folder itself. */
  if (g_str_has_suffix (line->str, "/**"))
    g_string_append (line, "/*");
  pattern.glob = vmctl_glob_new (line->str);
  g_array_append_val (patterns, pattern);
}

GArray *
vmctl_ignores_parse (GBytes *text)
{
  if (text == NULL || g_bytes_get_size (text) == 0)
    return NULL;

  GArray *patterns = g_array_new (FALSE, FALSE, sizeof (Pattern));
  g_autofree char *whole = g_strndup (g_bytes_get_data (text, NULL), g_bytes_get_size (text));
  char *rest = whole + (g_str_has_prefix (whole, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0);

  g_array_set_clear_func (patterns, clear_pattern);
  while (rest != NULL)
    add_line (patterns, strsep (&rest, "\n"));
  return patterns;
}

VmctlIgnoresAnswer
vmctl_ignores_ask (const GArray *patterns, const char *path, gboolean is_folder)
{
  for (guint i = patterns != NULL ? patterns->len : 0; i > 0; i--)
    {
      const Pattern *pattern = &g_array_index (patterns, Pattern, i - 1);

      if ((is_folder || !pattern->is_for_folders)
          && vmctl_glob_match_any ((const VmctlGlob *const *) &pattern->glob, 1, path))
        return pattern->is_negated ? VMCTL_IGNORES_NO : VMCTL_IGNORES_YES;
    }
  return VMCTL_IGNORES_SILENT;
}
