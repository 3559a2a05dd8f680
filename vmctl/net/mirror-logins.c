/* The logins for package mirrors that the user's own settings hold. */
#include "base/files.h"
#include "base/program.h"
#include "net/host-mirrors.h"
#include "net/host-settings.h"
#include "net/rule.h"

#include <glob.h>

static GUri *
parse_url (const char *url)
{
  return g_uri_parse (
      url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_SCHEME_NORMALIZE,
      NULL);
}

char *
vmctl_mirror_login_in_url (const char *url)
{
  g_autoptr (GUri) uri = parse_url (url);

  return uri != NULL && g_uri_get_user (uri) != NULL
             ? g_strconcat (g_uri_get_user (uri), ":", g_uri_get_password (uri), NULL)
             : NULL;
}

/* A template has the host's loopback under its other name. */
static gboolean
is_same_host (const char *one, const char *other)
{
  return one != NULL && other != NULL
         && g_ascii_strcasecmp (vmctl_host_from_guest (one), vmctl_host_from_guest (other)) == 0;
}

/* Whether @url lies under @place, which is [SCHEME:][//]HOST[:PORT][/PATH]. Gives the length of
 * that path, or -1. */
static gssize
match_place (const char *place, const char *url)
{
  g_autoptr (GUri) wanted = parse_url (url);

  if (wanted == NULL)
    return -1;

  g_autofree char *whole =
      strstr (place, "://") != NULL
          ? g_strdup (place)
          : g_strconcat (g_uri_get_scheme (wanted), "://", place + strspn (place, "/"), NULL);
  g_autoptr (GUri) given = parse_url (whole);

  if (given == NULL || !is_same_host (g_uri_get_host (given), g_uri_get_host (wanted))
      || (g_uri_get_port (given) >= 0 && g_uri_get_port (given) != g_uri_get_port (wanted)))
    return -1;

  g_autofree char *path = g_strconcat (g_uri_get_path (wanted), "/", NULL);

  return g_str_has_prefix (path, g_uri_get_path (given)) ? (gssize) strlen (g_uri_get_path (given))
                                                         : -1;
}

/* A "default" entry is passed over: it was not meant for this mirror. */
char *
vmctl_mirror_login_in_netrc (const char *text, const char *url)
{
  g_auto (GStrv) words = g_regex_split_simple ("(?:\\s|^#.*$)+", text, G_REGEX_MULTILINE, 0);
  const char *user = NULL;
  const char *password = NULL;
  gboolean applies = FALSE;

  for (GStrv word = words; *word != NULL && word[1] != NULL; word++)
    if (g_str_equal (*word, "machine") || g_str_equal (*word, "default"))
      {
        if (password != NULL)
          break;
        user = NULL;
        applies = **word == 'm' && match_place (*++word, url) >= 0;
      }
    else if (applies && g_str_equal (*word, "login"))
      user = *++word;
    else if (applies && g_str_equal (*word, "password"))
      password = *++word;
  return password != NULL ? g_strconcat (user != NULL ? user : "", ":", password, NULL) : NULL;
}

char *
vmctl_mirror_login_in_sources (const char *text, const char *url)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("^[^#\\n]*?(https?://[^/\\s]+@\\S+)", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *source = g_match_info_fetch (match, 1);

      if (match_place (source, url) >= 0)
        return vmctl_mirror_login_in_url (source);
    }
  return NULL;
}

static gboolean
expand_variable (const GMatchInfo *match, GString *out, gpointer env)
{
  g_autofree char *name = g_match_info_fetch (match, 1);
  const char *value = g_environ_getenv (env, name);

  g_string_append (out, value != NULL ? value : "");
  return FALSE;
}

/* The value of //PLACE:@key for the longest place that @url lies under. */
static char *
npm_value (const char *text, const char *url, const char *key, char **env)
{
  g_autofree char *pattern =
      g_strdup_printf ("^[ \\t]*(//\\S+):%s[ \\t]*=[ \\t]*[\"']?(.*?)[\"']?[ \\t]*$", key);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GRegex) variable = g_regex_new ("\\$\\{(\\w+)\\??\\}", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *best = g_strdup ("");
  gssize best_length = 0;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *place = g_match_info_fetch (match, 1);
      gssize length = match_place (place, url);

      if (length < best_length)
        continue;
      g_free (best);
      best = g_match_info_fetch (match, 2);
      best_length = length;
    }

  g_autofree char *value =
      g_regex_replace_eval (variable, best, -1, 0, 0, expand_variable, env, NULL);

  return value != NULL && *value != '\0' ? g_steal_pointer (&value) : NULL;
}

static char *
decode (const char *base64)
{
  gsize size = 0;
  g_autofree guchar *bytes = g_base64_decode (base64, &size);

  return g_strndup ((const char *) bytes, size);
}

char *
vmctl_mirror_login_in_npmrc (const char *text, const char *url, char **env, gboolean *is_token)
{
  g_autofree char *token = npm_value (text, url, "_authToken", env);
  g_autofree char *pair = npm_value (text, url, "_auth", env);
  g_autofree char *user = npm_value (text, url, "username", env);
  g_autofree char *encoded = npm_value (text, url, "_password", env);
  g_autofree char *password = encoded != NULL ? decode (encoded) : NULL;

  *is_token = token != NULL;
  if (token != NULL)
    return g_steal_pointer (&token);
  if (pair != NULL)
    return decode (pair);
  return user != NULL && password != NULL ? g_strconcat (user, ":", password, NULL) : NULL;
}

static GStrv
list_files (VmctlPackageTool tool)
{
  g_autoptr (GStrvBuilder) files = g_strv_builder_new ();
  g_autofree char *netrc = vmctl_path (g_get_home_dir (), ".netrc");
  glob_t found = { 0 };

  if (tool == VMCTL_NPM)
    return vmctl_host_npm_files ();
  if (tool != VMCTL_APT)
    g_strv_builder_add (files, g_getenv ("NETRC") != NULL ? g_getenv ("NETRC") : netrc);
  else
    glob ("/etc/apt/{auth.conf,auth.conf.d/*.conf,sources.list,sources.list.d/*.{list,sources}}",
          GLOB_BRACE, NULL, &found);
  for (gsize i = 0; i < found.gl_pathc; i++)
    g_strv_builder_add (files, found.gl_pathv[i]);
  globfree (&found);
  return g_strv_builder_end (files);
}

VmctlMirrorLogin *
vmctl_mirror_login_find (VmctlPackageTool tool, const char *url)
{
  g_autoptr (VmctlMirrorLogin) login = g_new0 (VmctlMirrorLogin, 1);
  g_auto (GStrv) files = list_files (tool);
  g_auto (GStrv) env = g_get_environ ();

  login->value = vmctl_mirror_login_in_url (url);
  login->from = g_strdup_printf ("the URL in your settings for %s", vmctl_package_tools[tool]);
  /* A later file overrides. */
  for (guint i = g_strv_length (files); login->value == NULL && i-- > 0;)
    {
      g_autofree char *text = vmctl_read_text (files[i], NULL);

      if (text == NULL)
        continue;
      if (tool == VMCTL_NPM)
        login->value = vmctl_mirror_login_in_npmrc (text, url, env, &login->is_token);
      else
        login->value = (g_str_has_prefix (files[i], "/etc/apt/sources")
                            ? vmctl_mirror_login_in_sources
                            : vmctl_mirror_login_in_netrc) (text, url);
      g_free (login->from);
      login->from = g_strdup (files[i]);
    }
  return login->value != NULL ? g_steal_pointer (&login) : NULL;
}
