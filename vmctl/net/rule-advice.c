/* What to tell someone who has written a rule wrongly. */
#include "net/rule-advice.h"

#include "base/text.h"
#include "net/rule.h"

#define FORMS                                                                                      \
  "Write HOST[:PORT], *.DOMAIN, ADDRESS/BITS or @PRESET; for some requests only, 'GET,HEAD "       \
  "HOST/PATH/**'."
#define QUOTES "A rule with methods needs quotes around all of it, like 'GET,HEAD example.com/**'."
#define SEPARATORS ",|/: \t"

static gboolean
is_rule (const char *text)
{
  VmctlRule rule;

  return text != NULL && vmctl_rule_parse (text, &rule, NULL);
}

/* Gives the host and port of a URL, and sets *@path to its path. */
static char *
split_url (const char *text, char **path)
{
  gboolean has_scheme = strstr (text, "://") != NULL;
  g_autofree char *url = g_strconcat (has_scheme ? "" : "https://", text, NULL);
  g_autofree char *host = NULL;
  int port = -1;

  if (!g_uri_split (url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED_PATH, NULL, NULL, &host,
                    &port, path, NULL, NULL, NULL)
      || host == NULL)
    return NULL;
  /* What follows a bare address is a wrong prefix length, and no path. */
  if (g_hostname_is_ip_address (host) && !has_scheme)
    return NULL;
  return vmctl_host_with_port (host, (guint16) MAX (port, 0));
}

/* Gives the hosts that @text seems to mean, and may set *@path. */
static char *
guess_hosts (const char *text, char **path)
{
  const char *domain = text + strspn (text, "*.");

  if (g_regex_match_simple ("^\\*(\\.\\*)?(/|\\z)", text, G_REGEX_RAW, 0))
    {
      *path = g_strdup (domain);
      return g_strdup ("@public");
    }
  if (g_regex_match_simple ("^git@[^:/]+:\\D", text, G_REGEX_RAW, 0))
    return g_strdup_printf ("%.*s:22", (int) strcspn (text + 4, ":"), text + 4);

  g_autofree char *host = split_url (domain, path);

  return host != NULL ? g_strconcat (domain != text ? "*." : "", host, NULL) : NULL;
}

/* Gives a list with commas, or NULL. Sets *@unknown to a word that is like no method. */
static char *
guess_methods (const char *text, char **unknown)
{
  g_autofree char *capitals = g_ascii_strup (text, -1);
  g_auto (GStrv) words = g_strsplit_set (capitals, SEPARATORS, -1);
  g_autoptr (GString) list = g_string_new (NULL);

  for (GStrv word = words; *word != NULL; word++)
    {
      if (**word == '\0' || g_str_equal (*word, "*") || g_str_equal (*word, "ANY"))
        continue;

      const char *method = vmctl_text_nearest (*word, vmctl_rule_methods);

      if (strchr (*word, '.') != NULL)
        return NULL;
      if (*method != **word || ABS ((int) strlen (method) - (int) strlen (*word)) > 1)
        {
          *unknown = g_strdup (*word);
          return NULL;
        }
      g_string_append_printf (list, "%s%s", list->len > 0 ? "," : "", method);
    }
  return g_strdup (list->str);
}

static char *
advise_on_place (const char *methods, const char *place)
{
  const char *space = *methods != '\0' ? " " : "";
  g_autofree char *as_it_is = g_strconcat (methods, space, place, NULL);
  g_autofree char *path = NULL;
  g_autofree char *hosts = guess_hosts (place, &path);
  gboolean has_path = path != NULL && *path != '\0' && !g_str_equal (path, "/");
  g_autofree char *with_path =
      hosts != NULL ? g_strconcat (methods, space, hosts, has_path ? path : "", NULL) : NULL;
  const char *query = strchr (place, '?') != NULL ? "A rule has no query. " : "";

  if (is_rule (as_it_is))
    return g_strdup_printf ("Did you mean '%s'?", as_it_is);
  if (*place == '@' && (*methods != '\0' || strchr (place, '/') != NULL))
    return g_strdup ("A preset takes no methods or path. Name its hosts instead.");
  if (has_path && g_regex_match_simple (VMCTL_MISLEADING_PATTERN, path, G_REGEX_RAW, 0))
    return g_strdup (
        "In a path, * is any part of one name, and ** stands alone between slashes for "
        "any names. Give each other path a rule of its own.");
  if (!is_rule (with_path))
    return g_strdup (is_rule (hosts) && has_path
                         ? "Servers differ on how to read that path, or it is too long. Write its "
                           "beginning, and end with /**."
                         : FORMS);
  if (has_path && *methods == '\0' && strchr (path, '*') == NULL)
    return g_strdup_printf (
        "%sDid you mean '%s'? For that path and those below it, write '%s%s**'.", query, hosts,
        with_path, g_str_has_suffix (path, "/") ? "" : "/");
  return g_strdup_printf ("%sDid you mean '%s'?", query, with_path);
}

/* The word that names the hosts, of several that may come in any order. */
static GStrv
find_place (GStrv words)
{
  GStrv place = words + g_strv_length (words) - 1;

  for (GStrv word = place; word >= words; word--)
    if (strpbrk (*word, ".@") != NULL)
      place = word;
  return place;
}

char *
vmctl_rule_advise (const char *text)
{
  /* Mends "HOST /PATH" and "GET:HOST" too. */
  g_autoptr (GRegex) gap = g_regex_new ("(?<=\\w)\\s+(?=/)", G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) colon = g_regex_new ("^([A-Z,]+):(?!//)", G_REGEX_RAW, 0, NULL);
  g_autofree char *joined = g_regex_replace_literal (gap, text, -1, 0, "", 0, NULL);
  g_autofree char *mended = g_strstrip (g_regex_replace (colon, joined, -1, 0, "\\1 ", 0, NULL));
  g_auto (GStrv) words = g_strsplit_set (mended, " \t", -1);

  if (*words == NULL)
    return g_strdup (FORMS);
  if (g_regex_match_simple ("^[A-Z, ]+\\z", mended, G_REGEX_RAW, 0))
    return g_strdup (QUOTES);
  if (g_regex_match_simple ("^(\\w+,)*\\w+\\s+/", text, G_REGEX_RAW, 0) && g_ascii_isupper (*text))
    return g_strdup ("The host stands before the path, like 'GET example.com/docs/**'.");

  GStrv found = find_place (words);
  g_autofree char *place = g_steal_pointer (found);

  *found = g_strdup ("");

  g_autofree char *others = g_strjoinv (" ", words);
  g_autofree char *unknown = NULL;
  g_autofree char *methods = guess_methods (others, &unknown);

  if (unknown != NULL)
    return g_strdup_printf (
        "%.40s is no method that a rule can name. The usual ones are GET, HEAD, "
        "POST, PUT, PATCH and DELETE.",
        unknown);
  if (methods == NULL || place[strcspn (place, ",/")] == ',')
    return g_strdup ("Give each host as a rule of its own.");
  return advise_on_place (methods, place);
}
