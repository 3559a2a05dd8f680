/* The rules of a share, as functions of a path. */
#include "project/rules.h"

#include "base/fd.h"
#include "base/glob.h"
#include "base/json.h"
#include "project/layout.h"

#include <fcntl.h>
#include <sys/stat.h>

#define KEY_SEARCH_SIZE 32768

enum
{
  HIDE,
  UNHIDE,
  SECRETS,
  KEYS,
  NOT_SECRETS,
  GIT_WRITABLE,
  GIT_PROTECTED,
  LISTS
};

static const char *const names[LISTS] = { "hide",        "unhide",       "secrets",      "keys",
                                          "not-secrets", "git-writable", "git-protected" };

struct VmctlRules
{
  GPtrArray *lists[LISTS];
};

char *
vmctl_fold_path (const char *path)
{
  char *lower = g_strdup (path);
  char *next = lower;

  /* In one pass, since the view does this for every name. */
  for (; *next != '\0' && (guchar) *next < 0x80; next++)
    if (*next >= 'A' && *next <= 'Z')
      *next = (char) (*next - 'A' + 'a');
  if (*next == '\0')
    return lower;
  g_free (lower);

  const char *slash = strchr (path, '/');

  /* Name by name, so that a path's beginning folds the same whatever follows. */
  if (slash != NULL)
    {
      g_auto (GStrv) parts = g_strsplit (path, "/", -1);

      for (GStrv part = parts; *part != NULL; part++)
        {
          g_autofree char *given = *part;

          *part = vmctl_fold_path (given);
        }
      return g_strjoinv ("/", parts);
    }
  if (!g_utf8_validate (path, -1, NULL))
    return g_ascii_strdown (path, -1);

  g_autofree char *folded = g_utf8_casefold (path, -1);
  g_autofree char *normal = g_utf8_normalize (folded, -1, G_NORMALIZE_NFD);
  GString *visible = g_string_new (NULL);

  for (const char *c = normal; *c != '\0'; c = g_utf8_next_char (c))
    if (g_unichar_type (g_utf8_get_char (c)) != G_UNICODE_FORMAT)
      g_string_append_unichar (visible, g_utf8_get_char (c));
  return g_string_free (visible, FALSE);
}

gboolean
vmctl_path_within (const char *path, const char *folder)
{
  return g_str_has_prefix (path, folder)
         && (path[strlen (folder)] == '\0' || path[strlen (folder)] == '/');
}

VmctlRules *
vmctl_rules_new (JsonObject *plan)
{
  VmctlRules *rules = g_new0 (VmctlRules, 1);

  for (int i = 0; i < LISTS; i++)
    {
      g_auto (GStrv) patterns = vmctl_json_dup_strv (plan, names[i]);

      rules->lists[i] = g_ptr_array_new_with_free_func (g_free);
      for (GStrv pattern = patterns; *pattern != NULL; pattern++)
        {
          g_autofree char *folded = vmctl_fold_path (*pattern);

          g_ptr_array_add (rules->lists[i], vmctl_glob_new (folded));
        }
    }
  return rules;
}

void
vmctl_rules_free (VmctlRules *rules)
{
  for (int i = 0; i < LISTS; i++)
    g_ptr_array_unref (rules->lists[i]);
  g_free (rules);
}

static gboolean
matches (const GPtrArray *patterns, const char *path)
{
  return vmctl_glob_match_any ((const VmctlGlob *const *) patterns->pdata, patterns->len, path);
}

static gboolean
covers (const GPtrArray *patterns, const char *path)
{
  g_autofree char *above = patterns->len > 0 ? g_strdup (path) : NULL;

  for (char *end = above; end != NULL;)
    {
      if (matches (patterns, above))
        return TRUE;
      end = strrchr (above, '/');
      if (end != NULL)
        *end = '\0';
    }
  return FALSE;
}

VmctlSecrecy
vmctl_rules_secrecy (VmctlRules *rules, const char *path, gboolean is_folder)
{
  const char *slash = strchr (path, '/');

  if (slash == NULL || vmctl_path_within (path, VMCTL_AREA_CONFIGS))
    return VMCTL_SHOWN;

  g_autofree char *folded = vmctl_fold_path (slash + 1);
  gboolean by_user = covers (rules->lists[HIDE], folded);
  VmctlSecrecy secrecy = VMCTL_SHOWN;

  if (by_user || (!is_folder && matches (rules->lists[SECRETS], folded)))
    secrecy = VMCTL_HIDDEN;
  else if (!is_folder && matches (rules->lists[KEYS], folded))
    secrecy = VMCTL_HIDDEN_IF_KEY;
  if (secrecy == VMCTL_SHOWN)
    return secrecy;
  /* Unhiding a folder shows the secrets in it, but not what the user hid there by name. */
  if (by_user)
    return matches (rules->lists[UNHIDE], folded)
                   || (!matches (rules->lists[HIDE], folded)
                       && covers (rules->lists[UNHIDE], folded))
               ? VMCTL_SHOWN
               : secrecy;
  return covers (rules->lists[UNHIDE], folded) || covers (rules->lists[NOT_SECRETS], folded)
             ? VMCTL_SHOWN
             : secrecy;
}

gboolean
vmctl_rules_hide (VmctlRules *rules, const char *path, guint32 mode, int dir, const char *name)
{
  VmctlSecrecy secrecy = vmctl_rules_secrecy (rules, path, S_ISDIR (mode));

  if (secrecy != VMCTL_HIDDEN_IF_KEY || !S_ISREG (mode))
    return secrecy == VMCTL_HIDDEN;

  vmctl_autofd int fd = openat (dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  char head[KEY_SEARCH_SIZE];
  ssize_t size = fd >= 0 ? read (fd, head, sizeof head) : -1;

  return size < 0 || memmem (head, (size_t) size, VMCTL_KEY_MARK, strlen (VMCTL_KEY_MARK)) != NULL;
}

gboolean
vmctl_rules_git_writable (VmctlRules *rules, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);

  return matches (rules->lists[GIT_WRITABLE], folded)
         && !covers (rules->lists[GIT_PROTECTED], folded);
}
