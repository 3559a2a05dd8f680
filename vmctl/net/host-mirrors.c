/* The mirrors that the host's npm and pip use. */
#include "net/host-mirrors.h"

#include "base/files.h"
#include "base/program.h"
#include "net/host-settings.h"

/* Both tools' files are INI. Keeps the keys that match @pattern; a later file overrides. */
static void
read_ini (GKeyFile *settings, const char *path, const char *pattern)
{
  g_autofree char *text = vmctl_read_text (path, NULL);
  g_autofree char *entry =
      g_strdup_printf ("^[ \\t]*(%s)[ \\t]*[=:]((?:.|\\n[ \\t]+http)*)", pattern);
  g_autoptr (GRegex) regex = g_regex_new (entry, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text != NULL ? text : "", 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *key = g_match_info_fetch (match, 1);
      g_autofree char *value = g_match_info_fetch (match, 2);

      g_key_file_set_string (settings, "tool", key,
                             g_strstrip (g_strdelimit (value, "\"'\n\t", ' ')));
    }
}

static void
read_variable (GKeyFile *settings, const char *key, const char *name)
{
  g_auto (GStrv) env = g_get_environ ();

  if (vmctl_host_variable (env, name) != NULL)
    g_key_file_set_string (settings, "tool", key, vmctl_host_variable (env, name));
}

static GStrv
list_settings (GKeyFile *settings)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) keys = g_key_file_get_keys (settings, "tool", NULL, NULL);

  for (GStrv key = keys; key != NULL && *key != NULL; key++)
    {
      g_autofree char *value = g_key_file_get_string (settings, "tool", *key, NULL);
      g_auto (GStrv) urls = g_strsplit (value != NULL ? value : "", " ", -1);

      for (GStrv url = urls; *url != NULL; url++)
        {
          g_autofree char *setting = g_strconcat (*key, "=", *url, NULL);

          if (g_str_has_prefix (*url, "http"))
            g_strv_builder_add (builder, setting);
        }
    }
  return g_strv_builder_end (builder);
}

GStrv
vmctl_host_npm_files (void)
{
  g_auto (GStrv) env = g_get_environ ();
  g_autofree char *own = vmctl_path (g_get_home_dir (), ".npmrc");

  return g_strdupv ((GStrv) VMCTL_ARGV ("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", own,
                                        vmctl_host_variable (env, "npm_config_userconfig")));
}

static GStrv
list_pip_files (void)
{
  g_autofree char *old = vmctl_path (g_get_home_dir (), ".pip/pip.conf");
  g_autofree char *own = vmctl_path (g_get_user_config_dir (), "pip/pip.conf");

  return g_strdupv ((GStrv) VMCTL_ARGV ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", old, own,
                                        g_getenv ("PIP_CONFIG_FILE")));
}

GStrv
vmctl_host_mirrors (VmctlPackageTool tool)
{
  g_autoptr (GKeyFile) settings = g_key_file_new ();
  g_auto (GStrv) files = tool == VMCTL_PIP ? list_pip_files () : vmctl_host_npm_files ();

  for (GStrv path = files; *path != NULL; path++)
    read_ini (settings, *path,
              tool == VMCTL_PIP ? "(?:extra-)?index-url" : "(?:@[\\w.-]+:)?registry");
  if (tool == VMCTL_PIP)
    {
      read_variable (settings, "index-url", "pip_index_url");
      read_variable (settings, "extra-index-url", "pip_extra_index_url");
    }
  else
    read_variable (settings, "registry", "npm_config_registry");
  return list_settings (settings);
}
