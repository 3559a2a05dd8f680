/* Matches paths against the patterns of a risk rule. */
#include "evidence/risk-paths.h"

#include "base/glob.h"

#include <string.h>

#define SPECIAL "*?[]\\"

/* Plain text that a match must have rules out nearly every path, far quicker than matching does. */
typedef struct
{
  const char *text;
  gboolean is_in_home;
  gboolean is_name; /* It has no slash, so it is matched against the last name. */
  gsize head;       /* How many of its first characters a match begins with. */
  char *literal;    /* A piece of the rest, which a match holds. */
} Pattern;

struct VmctlRiskPaths
{
  gboolean ignore_case;
  guint count;
  Pattern patterns[];
};

static Pattern
prepare (const char *text, gboolean ignore_case)
{
  gboolean is_in_home = g_str_has_prefix (text, "~/");
  Pattern pattern = { text + is_in_home, is_in_home, strchr (text, '/') == NULL };

  if (!ignore_case && (pattern.is_name || *pattern.text == '/'))
    pattern.head = strcspn (pattern.text, SPECIAL);
  /* "/a/" and the pattern for all below /a both match "/a" itself. */
  while (pattern.head > 0 && pattern.text[pattern.head - 1] == '/')
    pattern.head--;
  pattern.literal = vmctl_glob_literal (ignore_case ? "" : pattern.text + pattern.head);
  return pattern;
}

VmctlRiskPaths *
vmctl_risk_paths_new (GStrv patterns, gboolean ignore_case)
{
  guint count = patterns != NULL ? g_strv_length (patterns) : 0;
  VmctlRiskPaths *paths = g_malloc (sizeof *paths + count * sizeof (Pattern));

  paths->ignore_case = ignore_case;
  paths->count = count;
  for (guint i = 0; i < count; i++)
    paths->patterns[i] = prepare (patterns[i], ignore_case);
  return paths;
}

void
vmctl_risk_paths_free (VmctlRiskPaths *paths)
{
  for (guint i = 0; paths != NULL && i < paths->count; i++)
    g_free (paths->patterns[i].literal);
  g_free (paths);
}

static const char *
skip (const char *path, const char *prefix)
{
  return g_str_has_prefix (path, prefix) ? path + strlen (prefix) : NULL;
}

/* New accounts get a copy of /etc/skel. Services have their homes among their data, where only a
 * dot-file shows that the folder is one. */
static const char *
find_in_home (const char *path)
{
  const char *rest = NULL;

  if ((rest = skip (path, "/root/")) != NULL || (rest = skip (path, "/etc/skel/")) != NULL)
    return rest - 1;
  if ((rest = skip (path, "/home/")) != NULL)
    return strchr (rest, '/');
  if ((rest = skip (path, "/var/lib/")) != NULL || (rest = skip (path, "/var/")) != NULL
      || (rest = skip (path, "/srv/")) != NULL)
    rest = strchr (rest, '/');
  return rest != NULL && rest[1] == '.' && !g_str_has_prefix (path, "/var/tmp/") ? rest : NULL;
}

VmctlRiskPath
vmctl_risk_path (const char *path)
{
  const char *slash = strrchr (path, '/');

  return (VmctlRiskPath){ path, find_in_home (path), slash != NULL ? slash + 1 : path };
}

VmctlRiskPath
vmctl_risk_path_with_home (const char *path, const char *home)
{
  VmctlRiskPath result = vmctl_risk_path (path);
  const char *rest = skip (path, home);

  if (result.in_home == NULL && rest != NULL && *rest == '/')
    result.in_home = rest;
  return result;
}

gboolean
vmctl_risk_paths_match (const VmctlRiskPaths *paths, const VmctlRiskPath *path)
{
  for (const Pattern *each = paths->patterns; each < paths->patterns + paths->count; each++)
    {
      const char *subject = each->is_name      ? path->name
                            : each->is_in_home ? path->in_home
                                               : path->whole;

      if (subject == NULL)
        continue;

      /* A project's paths have no leading slash. */
      gsize skipped = each->head > 0 && *each->text == '/' && *subject != '/';

      if (strncmp (subject, each->text + skipped, each->head - skipped) == 0
          && strstr (subject + each->head - skipped, each->literal) != NULL
          && vmctl_glob_match (each->text, subject, paths->ignore_case))
        return TRUE;
    }
  return FALSE;
}
