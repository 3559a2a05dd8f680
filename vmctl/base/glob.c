/* Patterns for paths. */
#include "base/glob.h"

#include <fnmatch.h>
#include <string.h>

#define SPECIAL "*?[]\\"

static GStrv
split (const char *path)
{
  g_autofree char *trimmed = g_strdup (path + strspn (path, "/"));
  for (gsize end = strlen (trimmed); end > 0 && trimmed[end - 1] == '/'; end--)
    trimmed[end - 1] = '\0';
  return g_strsplit (trimmed, "/", -1);
}

/* Only the latest "**" is ever tried again, so that no path can make this slow. */
static gboolean
match_names (GStrv patterns, GStrv names, int flags)
{
  GStrv retry_patterns = NULL;
  GStrv retry_names = NULL;

  while (*names != NULL)
    if (g_strcmp0 (*patterns, "**") == 0)
      {
        retry_patterns = ++patterns;
        retry_names = names;
      }
    else if (*patterns != NULL && fnmatch (*patterns, *names, flags) == 0)
      {
        patterns++;
        names++;
      }
    else if (retry_patterns != NULL)
      {
        patterns = retry_patterns;
        names = ++retry_names;
      }
    else
      return FALSE;
  while (g_strcmp0 (*patterns, "**") == 0)
    patterns++;
  return *patterns == NULL;
}

gboolean
vmctl_glob_match (const char *pattern, const char *path, gboolean ignore_case)
{
  int flags = ignore_case ? FNM_CASEFOLD : 0;
  const char *slash = strrchr (path, '/');

  if (strchr (pattern, '/') == NULL)
    return fnmatch (pattern, slash != NULL ? slash + 1 : path, flags) == 0;

  g_auto (GStrv) patterns = split (pattern);
  g_auto (GStrv) names = split (path);
  guint depth = g_strv_length (names);
  gboolean at_any_depth = pattern[0] != '/' && g_strv_length (patterns) == 1 && depth > 0;

  return match_names (patterns, at_any_depth ? names + depth - 1 : names, flags);
}

gboolean
vmctl_glob_covers (const char *pattern, const char *path)
{
  g_autofree char *bare =
      g_strndup (pattern, strlen (pattern) - (g_str_has_suffix (pattern, "/") ? 1 : 0));
  g_autofree char *rest = g_strdup (path);

  for (char *end = strchr (rest, '\0'); end != NULL && end > rest; end = strrchr (rest, '/'))
    {
      *end = '\0';
      if (vmctl_glob_match (bare, rest, FALSE))
        return TRUE;
    }
  return FALSE;
}

char *
vmctl_glob_literal (const char *pattern)
{
  const char *best = pattern;
  gsize best_length = 0;

  for (const char *c = pattern; *c != '\0' && *c != '[' && *c != '\\';)
    {
      gsize length = strcspn (c, "*?/[\\");

      if (length > best_length)
        {
          best = c;
          best_length = length;
        }
      c += MAX (length, 1);
    }
  return g_strndup (best, best_length);
}

/* A pattern, with the plain text that the last name of a matching path must begin and end with. */
struct VmctlGlob
{
  const char *last;
  gsize head;
  const char *tail;
  gsize tail_length;
  const char *literal; /* Lies after the pattern. */
  char pattern[];
};

VmctlGlob *
vmctl_glob_new (const char *pattern)
{
  gsize length = strlen (pattern);
  g_autofree char *literal = vmctl_glob_literal (pattern);
  VmctlGlob *glob = g_malloc0 (sizeof *glob + length + 1 + strlen (literal) + 1);
  const char *end = (char *) memcpy (glob->pattern, pattern, length) + length;
  const char *slash = strrchr (glob->pattern, '/');

  glob->literal = memcpy (glob->pattern + length + 1, literal, strlen (literal) + 1);
  glob->last = slash != NULL ? slash + 1 : glob->pattern;
  glob->head = strcspn (glob->last, SPECIAL);
  for (glob->tail = end; glob->tail > glob->last && strchr (SPECIAL, glob->tail[-1]) == NULL;)
    glob->tail--;
  glob->tail_length = (gsize) (end - glob->tail);
  return glob;
}

gboolean
vmctl_glob_match_any (const VmctlGlob *const *globs, guint count, const char *path)
{
  const char *slash = strrchr (path, '/');
  const char *name = slash != NULL ? slash + 1 : path;
  gsize length = strlen (name);

  for (guint i = 0; i < count; i++)
    {
      const VmctlGlob *glob = globs[i];
      gboolean is_out =
          length > 0
          && ((glob->head > 0
               && (*name != *glob->last || strncmp (name, glob->last, glob->head) != 0))
              || length < glob->tail_length
              || memcmp (name + length - glob->tail_length, glob->tail, glob->tail_length) != 0);

      if (!is_out && strstr (path, glob->literal) != NULL
          && vmctl_glob_match (glob->pattern, path, FALSE))
        return TRUE;
    }
  return FALSE;
}
