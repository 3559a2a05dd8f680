/* Takes the credentials out of git's settings. An address only loses its login and its query. A
 * setting with any other credential is left out, and so are comments. */
#include "project/git/config.h"

/* Keys that hold a credential, or say how to get one. */
#define SECRET_NAME                                                                                \
  "^credential\\. | \\. (?! (?:signingkey|singlekey) $ ) (?=[^.]*+$) (?: pat$ | .*? (?: pass | "   \
  "pwd | token | secret | credential | keys?$ | auth(?!or(?!iz)) | extraheader | cookie | "        \
  "webhook ) )"

/* An SSH address keeps its user, who is no secret. In any other, the user may be a token. */
#define LOGIN                                                                                      \
  "(?<=ssh://) ([^/@:\\s]*+) : [^/\\s]* (@) | (?<=://) (?<!ssh://) (?: [^/\\s]* | "                \
  "[^/@:\\s]*+ : (?![0-9]*+/) [^@\\s]{1,200} ) @"
#define QUERY "( :// [^?\\s\"']{0,2000}+ ) \\? [^\\s\"']*+"

/* What a command, such as an alias, may carry: a credential after a word that names it, a login for
 * curl, sshpass or a proxy, or a token that is known by its form. */
#define SECRET_VALUE                                                                               \
  "(?: pass(?:word|wd|phrase)? | pwd | token | secret | api.?key | _key | _pat | auth | "          \
  "authorization | cookie ) [\"']? \\s{0,9} [=:] \\s{0,9} [\"']? [^\\s$\"'] | "                    \
  "(?: --?[a-z-]{0,20} (?:password|token|secret|key|auth) | \\b (?:bearer|sshpass) ) \\s+ "        \
  "[\"']? [^\\s$\"'] | \\s (?:-u|--user|--proxy-user) [\\s=]? [\"']? [^\\s:]{1,200} : [^\\s$] | "  \
  "^ [^\\s:/@]++ : [^\\s/@]++ @ | hooks\\.slack\\.com/ | /api/webhooks/ | "                        \
  "\\b (?-i: gh[pousr]_\\w{20} | github_pat_\\w{20} | gl(?:pat|dt|cbt|ptt)-[\\w-]{16} | "          \
  "xox[abprs]-[0-9] | sk-(?:ant-|proj-)[\\w-]{20} | sk-[A-Za-z0-9]{32} | "                         \
  "(?:npm|hf)_[A-Za-z0-9]{30}"                                                                     \
  " | AKIA[A-Z0-9]{16} | ATBB\\w{20} | eyJ[\\w-]{10,200}\\.eyJ )"

static const GRegex *
compile (GRegex **kept, const char *pattern)
{
  if (g_once_init_enter (kept))
    g_once_init_leave (
        kept, g_regex_new (pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_EXTENDED, 0, NULL));
  return *kept;
}

/* A search that fails counts as a find. */
static gboolean
has (const GRegex *regex, const char *text)
{
  g_autoptr (GError) failure = NULL;

  return g_regex_match_full (regex, text, -1, 0, 0, NULL, &failure) || failure != NULL;
}

/* NULL if @text has a credential that can't be cut out. */
static char *
clean_text (const char *text)
{
  static GRegex *login = NULL;
  static GRegex *query = NULL;
  static GRegex *secret = NULL;
  g_autofree char *anonymous =
      g_regex_replace (compile (&login, LOGIN), text, -1, 0, "\\1\\2", 0, NULL);
  g_autofree char *clean = anonymous != NULL ? g_regex_replace (compile (&query, QUERY), anonymous,
                                                                -1, 0, "\\1", 0, NULL)
                                             : NULL;

  return clean == NULL || has (compile (&secret, SECRET_VALUE), clean) ? NULL
                                                                       : g_steal_pointer (&clean);
}

gboolean
vmctl_git_clean_setting (const VmctlGitSetting *setting, char **name, char **value)
{
  static GRegex *secret = NULL;
  g_autofree char *section = vmctl_git_section_of (setting->name);
  g_autofree char *key = g_ascii_strdown (setting->key, -1);

  if (*section == '\0' || !g_str_equal (setting->name + strlen (section) + 1, key)
      || has (compile (&secret, SECRET_NAME), setting->name))
    return FALSE;

  g_autofree char *clean = clean_text (section);

  if (clean == NULL || (setting->value != NULL && (*value = clean_text (setting->value)) == NULL))
    return FALSE;
  *name = g_strjoin (".", clean, key, NULL);
  return TRUE;
}

char *
vmctl_git_clean_config (GPtrArray *settings)
{
  GString *text = g_string_new (NULL);
  g_autofree char *last_section = NULL;

  for (guint i = 0; i < settings->len; i++)
    {
      const VmctlGitSetting *setting = settings->pdata[i];
      g_autofree char *name = NULL;
      g_autofree char *value = NULL;

      if (!vmctl_git_clean_setting (setting, &name, &value))
        continue;

      g_autofree char *previous = last_section;

      last_section = vmctl_git_section_of (name);
      if (g_strcmp0 (last_section, previous) != 0)
        vmctl_git_append_header (text, last_section);
      vmctl_git_append_setting (text, setting->key, value);
      g_string_append_c (text, '\n');
    }
  return g_string_free (text, FALSE);
}
