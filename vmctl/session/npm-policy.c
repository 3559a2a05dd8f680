/* Passes the user's limits on npm packages on to the guest. */
#include "session/npm-policy.h"

#include "base/files.h"
#include "net/host-settings.h"
#include "net/mirrors.h"

/* npm's names and pnpm's. A value can't name a variable, which might hold a secret. */
#define SETTING                                                                                    \
  "\\A[ \\t]*+(?:before|min(?:imum)?-release-age(?:-exclude)?(?:\\[])?)[ \\t]*+="                  \
  "[\\w \\t@/*.,:+\"'-]*+(?:[;#].*)?\\z"

static void
append_settings (GString *settings, const char *text)
{
  if (text == NULL || (strstr (text, "release-age") == NULL && strstr (text, "before") == NULL))
    return;

  g_autoptr (GRegex) setting = g_regex_new (SETTING, G_REGEX_RAW, 0, NULL);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    if (g_regex_match (setting, *line, 0, NULL))
      g_string_append_printf (settings, "\n%.*s", (int) strcspn (*line, ";#"), *line);
}

void
vmctl_npm_policy_pass_on (VmctlNetwork *network)
{
  g_auto (GStrv) files = vmctl_host_npm_files ();
  g_auto (GStrv) env = g_get_environ ();
  g_autoptr (GString) settings = g_string_new (NULL);
  const char *age = vmctl_host_variable (env, "npm_config_min_release_age");
  g_autofree char *from_variable = age != NULL ? g_strconcat ("min-release-age=", age, NULL) : NULL;

  /* Of a repeated key, the last counts. */
  for (GStrv path = files; *path != NULL; path++)
    {
      g_autofree char *text = vmctl_read_text (*path, NULL);

      append_settings (settings, text);
    }
  append_settings (settings, from_variable);
  if (settings->len > 0)
    vmctl_network_add_npm_settings (network, g_string_append_c (settings, '\n')->str, TRUE);
}
