/* Patterns for paths. */
#include "base/glob.h"

#include <fnmatch.h>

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
