/* What a definition's `keep`, `keep-project` and `keep-memory` name. */
#include "keep/pattern.h"

#include "base/error.h"
#include "base/glob.h"
#include "ipc/kept-wire.h"

#define HOME "~/"
#define WILDCARDS "*?["
#define MAX_DEPTH 16

/* Whether a path that a guest names stays below where it starts, and is short and shallow. */
static gboolean
is_sound (const char *path)
{
  g_auto (GStrv) names = g_strsplit (path, "/", -1);

  for (GStrv name = names; *name != NULL; name++)
    if (**name == '\0' || g_str_equal (*name, ".") || g_str_equal (*name, ".."))
      return FALSE;
  return *path != '\0' && strlen (path) < VMCTL_KEPT_MAX_PATH && g_strv_length (names) <= MAX_DEPTH;
}

static char *
path_of (const char *entry)
{
  gsize length = strlen (entry) - strlen (HOME);

  return g_strndup (entry + strlen (HOME),
                    length > 0 && g_str_has_suffix (entry, "/") ? length - 1 : length);
}

gboolean
vmctl_check_kept_folder (const char *entry, GError **error)
{
  g_autofree char *path = g_str_has_prefix (entry, HOME) ? path_of (entry) : NULL;

  return (path != NULL && is_sound (path) && strcspn (path, WILDCARDS) >= strcspn (path, "/"))
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a place in the guest's home\nWrite it like ~/.my-agent/NAME, "
                        "with no '..', and no wildcard in the first name.",
                        entry);
}

gboolean
vmctl_check_kept_file (const char *entry, GError **error)
{
  if (strpbrk (entry, WILDCARDS) != NULL || g_str_has_suffix (entry, "/"))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not one file\nName each file under 'keep'; folders and patterns go "
                       "under 'keep-project'.",
                       entry);
  return vmctl_check_kept_folder (entry, error);
}

gboolean
vmctl_check_memory_folder (const char *entry, GError **error)
{
  if (strpbrk (entry, WILDCARDS) != NULL)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not one folder\nName a fixed folder, and point the agent at it in "
                       "'setup'.",
                       entry);
  return vmctl_check_kept_folder (entry, error);
}

gboolean
vmctl_kept_is_memory (const char *const *keep_memory, const char *path)
{
  for (; keep_memory != NULL && *keep_memory != NULL; keep_memory++)
    {
      g_autofree char *folder = path_of (*keep_memory);

      if (g_str_has_prefix (path, folder) && strchr ("/", path[strlen (folder)]) != NULL)
        return TRUE;
    }
  return FALSE;
}

gboolean
vmctl_kept_is_login (const char *const *keep, const char *path)
{
  g_autofree char *entry = g_strconcat (HOME, path, NULL);

  return g_strv_contains (keep, entry);
}

static gboolean
is_within (const char *pattern, const char *path, gboolean ignore_case)
{
  g_autofree char *place = g_strdup (path);
  char *slash = NULL;

  while (!vmctl_glob_match (pattern, place, ignore_case))
    {
      if ((slash = strrchr (place, '/')) == NULL)
        return FALSE;
      *slash = '\0';
    }
  return TRUE;
}

static gboolean
is_named_by (const char *entry, const char *path, const char *const *never)
{
  g_autofree char *name = NULL;
  g_autofree char *root = vmctl_kept_root (entry, &name);
  g_autofree char *own = path_of (entry);
  g_autofree char *pattern = g_strconcat ("/", own, NULL);

  /* A folder named like a transcript must not bring in whatever it holds. */
  if (!(g_str_equal (name, "*") ? is_within : vmctl_glob_match) (pattern, path, FALSE))
    return FALSE;
  /* @never applies only below the root, since the definition's author chose the root. */
  for (const char *rest = path + strlen (root); *rest != '\0' && *never != NULL; never++)
    if (is_within (*never, rest + 1, TRUE))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_kept_is_transcript (const char *const *keep_project, const char *const *never,
                          const char *path)
{
  for (; is_sound (path) && *keep_project != NULL; keep_project++)
    if (is_named_by (*keep_project, path, never))
      return TRUE;
  return FALSE;
}

char *
vmctl_kept_root (const char *entry, char **name)
{
  char *root = path_of (entry);
  char *wildcard = strpbrk (root, WILDCARDS);
  const char *last = strrchr (root, '/');

  *name = g_strdup (last != NULL && strpbrk (last, WILDCARDS) != NULL && !g_str_equal (last, "/**")
                        ? last + 1
                        : "*");
  if (wildcard != NULL)
    *g_strrstr_len (root, wildcard - root, "/") = '\0';
  return root;
}
