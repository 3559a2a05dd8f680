/* The mirrors that the host's package tools use. */
#include "net/host-mirrors.h"

#include "base/files.h"
#include "base/program.h"
#include "net/host-settings.h"

/* In a setting's value, where a list may be parted by blanks, or be a TOML array. */
#define URL "https?://[^\\s\"']+"
/* A whole line of TOML or YAML, or the rest of one, that is a comment. */
#define COMMENT "(?:^|(?<=\\s))#.*$"

static void
free_setting (gpointer data)
{
  VmctlMirrorSetting *setting = data;

  g_free (setting->url);
  g_free (setting->scope);
  g_free (setting);
}

/* The first group of each match of @pattern in @text, which may be NULL. */
static GStrv
find_all (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GStrvBuilder) found = g_strv_builder_new ();

  for (g_regex_match (regex, text != NULL ? text : "", 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *group = g_match_info_fetch (match, 1);

      g_strv_builder_add (found, group);
    }
  return g_strv_builder_end (found);
}

static char *
drop_comments (const char *text)
{
  g_autoptr (GRegex) comment = g_regex_new (COMMENT, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

  return g_regex_replace_literal (comment, text != NULL ? text : "", -1, 0, "", 0, NULL);
}

/* Adds a setting for each URL in @value, which may be NULL. */
static void
add_urls (GPtrArray *settings, VmctlMirrorRole role, const char *scope, const char *value)
{
  g_auto (GStrv) urls = find_all ("(?i)(" URL ")", value);

  for (GStrv url = urls; *url != NULL; url++)
    {
      VmctlMirrorSetting setting = { role, g_strdup (*url), g_strdup (scope) };

      g_ptr_array_add (settings, g_memdup2 (&setting, sizeof setting));
    }
}

/* The same, in place of the earlier settings of that role and scope. */
static void
set_urls (GPtrArray *settings, VmctlMirrorRole role, const char *scope, const char *value)
{
  for (guint i = settings->len; value != NULL && i-- > 0;)
    {
      const VmctlMirrorSetting *old = settings->pdata[i];

      if (old->role == role && g_strcmp0 (old->scope, scope) == 0)
        g_ptr_array_remove_index (settings, i);
    }
  add_urls (settings, role, scope, value);
}

/* Sets what each match of @pattern in @text has in its first group. */
static void
set_matches (GPtrArray *settings, VmctlMirrorRole role, const char *pattern, const char *text)
{
  g_auto (GStrv) values = find_all (pattern, text);

  for (GStrv value = values; *value != NULL; value++)
    set_urls (settings, role, NULL, *value);
}

static void
set_variable (GPtrArray *settings, VmctlMirrorRole role, const char *name)
{
  g_auto (GStrv) env = g_get_environ ();

  set_urls (settings, role, NULL, vmctl_host_variable (env, name));
}

/* The text of a file without its comments; "" if @folder or the file is missing. */
static char *
read_settings (const char *folder, const char *name)
{
  g_autofree char *path = folder != NULL ? vmctl_path (folder, name) : NULL;
  g_autofree char *text = path != NULL ? vmctl_read_text (path, NULL) : NULL;

  return drop_comments (text);
}

GStrv
vmctl_host_npm_files (void)
{
  g_auto (GStrv) env = g_get_environ ();
  g_autofree char *own = vmctl_path (g_get_home_dir (), ".npmrc");

  return g_strdupv ((GStrv) VMCTL_ARGV ("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", own,
                                        vmctl_host_variable (env, "npm_config_userconfig")));
}

static void
read_npm (GPtrArray *settings)
{
  g_auto (GStrv) files = vmctl_host_npm_files ();

  for (GStrv path = files; *path != NULL; path++)
    {
      g_autofree char *text = read_settings (*path, NULL);
      g_auto (GStrv) scoped = find_all ("^[ \\t]*@([\\w.-]+:registry[ \\t]*=[^;\\n]*)", text);

      set_matches (settings, VMCTL_MIRROR_DEFAULT, "^[ \\t]*registry[ \\t]*=([^;\\n]*)", text);
      for (GStrv line = scoped; *line != NULL; line++)
        {
          g_autofree char *scope = g_strndup (*line, strcspn (*line, ":"));

          set_urls (settings, VMCTL_MIRROR_EXTRA, scope, *line);
        }
    }
  set_variable (settings, VMCTL_MIRROR_DEFAULT, "npm_config_registry");
}

static void
read_yarn (GPtrArray *settings)
{
  g_autofree char *classic = read_settings (g_get_home_dir (), ".yarnrc");
  g_autofree char *modern = read_settings (g_get_home_dir (), ".yarnrc.yml");

  set_matches (settings, VMCTL_MIRROR_OTHERS_DEFAULT, "^\"?registry\"?[ \\t](.*)", classic);
  set_variable (settings, VMCTL_MIRROR_OTHERS_DEFAULT, "yarn_registry");
  set_matches (settings, VMCTL_MIRROR_OTHERS_DEFAULT, "^npmRegistryServer:(.*)", modern);
  set_variable (settings, VMCTL_MIRROR_OTHERS_DEFAULT, "yarn_npm_registry_server");
}

/* pip takes a key in any case, with dashes or underscores, and a value over indented lines. */
#define PIP_SETTING(key) "(?i)^[ \\t]*(?:--)?" key "[ \\t]*[=:](.*(?:\\n\\s*[ \\t]http.*)*)"

static void
read_pip (GPtrArray *settings)
{
  g_autofree char *old = vmctl_path (g_get_home_dir (), ".pip/pip.conf");
  g_autofree char *own = vmctl_path (g_get_user_config_dir (), "pip/pip.conf");

  for (const char *const *path = VMCTL_ARGV ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", old, own,
                                             g_getenv ("PIP_CONFIG_FILE"));
       *path != NULL; path++)
    {
      g_autofree char *text = read_settings (*path, NULL);

      set_matches (settings, VMCTL_MIRROR_DEFAULT, PIP_SETTING ("index[-_]url"), text);
      set_matches (settings, VMCTL_MIRROR_EXTRA, PIP_SETTING ("extra[-_]index[-_]url"), text);
    }
  set_variable (settings, VMCTL_MIRROR_DEFAULT, "pip_index_url");
  set_variable (settings, VMCTL_MIRROR_EXTRA, "pip_extra_index_url");
}

static gboolean
is_switched_on (const char *table, const char *key)
{
  g_autofree char *pattern = g_strdup_printf ("(?:^|[\\s,])%s\\s*=\\s*true", key);

  return g_regex_match_simple (pattern, table, G_REGEX_RAW, 0);
}

GPtrArray *
vmctl_mirrors_in_uv_settings (const char *text)
{
  GPtrArray *settings = g_ptr_array_new_with_free_func (free_setting);
  g_autofree char *plain = drop_comments (text);
  g_auto (GStrv) extras = find_all ("^[ \\t]*extra-index-url[ \\t]*=\\s*\\[([^]]*)", plain);
  /* An index is a section [[index]], or a table in braces. */
  g_auto (GStrv) tables = find_all (
      "(?|^[ \\t]*\\[\\[[ \\t]*index[ \\t]*]]((?:.*+\\n(?![ \\t]*\\[))*+.*)|\\{([^{}]*)})", plain);

  set_matches (settings, VMCTL_MIRROR_OTHERS_DEFAULT, "^[ \\t]*index-url[ \\t]*=(.*)", plain);
  for (GStrv table = tables; *table != NULL; table++)
    {
      g_auto (GStrv) url = find_all ("(?:^|[\\s,])url\\s*=\\s*(\\S+)", *table);

      if (is_switched_on (*table, "explicit"))
        add_urls (settings, VMCTL_MIRROR_ON_REQUEST, NULL, *url);
      else if (is_switched_on (*table, "default"))
        set_urls (settings, VMCTL_MIRROR_OTHERS_DEFAULT, NULL, *url);
      else
        add_urls (settings, VMCTL_MIRROR_OTHERS_EXTRA, NULL, *url);
    }
  for (GStrv extra = extras; *extra != NULL; extra++)
    add_urls (settings, VMCTL_MIRROR_OTHERS_EXTRA, NULL, *extra);
  return settings;
}

/* uv joins the indexes of all its sources, so these are read with the strongest first. */
static void
read_uv (GPtrArray *settings)
{
  const char *chosen = g_getenv ("UV_CONFIG_FILE");
  g_autofree char *own = vmctl_path (g_get_user_config_dir (), "uv/uv.toml");

  add_urls (settings, VMCTL_MIRROR_OTHERS_DEFAULT, NULL, g_getenv ("UV_DEFAULT_INDEX"));
  add_urls (settings, VMCTL_MIRROR_OTHERS_DEFAULT, NULL, g_getenv ("UV_INDEX_URL"));
  add_urls (settings, VMCTL_MIRROR_OTHERS_EXTRA, NULL, g_getenv ("UV_INDEX"));
  add_urls (settings, VMCTL_MIRROR_OTHERS_EXTRA, NULL, g_getenv ("UV_EXTRA_INDEX_URL"));
  for (const char *const *path = chosen != NULL && *chosen != '\0'
                                     ? VMCTL_ARGV (chosen)
                                     : VMCTL_ARGV (own, "/etc/xdg/uv/uv.toml", "/etc/uv/uv.toml");
       *path != NULL; path++)
    {
      g_autofree char *text = vmctl_read_text (*path, NULL);

      g_ptr_array_extend_and_steal (settings, vmctl_mirrors_in_uv_settings (text));
    }
}

char *
vmctl_host_go_setting (const char *name)
{
  const char *variable = g_getenv (name);

  if (variable != NULL && *variable != '\0')
    return strpbrk (variable, "\r\n") == NULL ? g_strdup (variable) : NULL;

  const char *chosen = g_getenv ("GOENV");
  g_autofree char *text = chosen != NULL && *chosen != '\0'
                              ? read_settings (chosen, NULL)
                              : read_settings (g_get_user_config_dir (), "go/env");
  g_autofree char *pattern = g_strdup_printf ("^%s=(.+)", name);
  g_auto (GStrv) values = find_all (pattern, text);

  return *values != NULL ? g_strdup (values[g_strv_length (values) - 1]) : NULL;
}

/* Go takes a proxy without a scheme for HTTPS. The list's other words have no dot. */
static void
read_go (GPtrArray *settings)
{
  g_autofree char *value = vmctl_host_go_setting ("GOPROXY");
  g_auto (GStrv) proxies = find_all ("([^\\s,|]*[.:][^\\s,|]*)", value);

  for (GStrv proxy = proxies; *proxy != NULL; proxy++)
    {
      g_autofree char *url =
          g_strconcat (strstr (*proxy, ":/") == NULL ? "https://" : "", *proxy, NULL);

      add_urls (settings, VMCTL_MIRROR_DEFAULT, NULL, url);
    }
}

GPtrArray *
vmctl_host_mirrors (VmctlPackageTool tool)
{
  GPtrArray *settings = g_ptr_array_new_with_free_func (free_setting);

  if (tool == VMCTL_NPM)
    {
      read_npm (settings);
      read_yarn (settings);
    }
  else if (tool == VMCTL_PIP)
    {
      read_pip (settings);
      read_uv (settings);
    }
  else if (tool == VMCTL_GO)
    read_go (settings);
  return settings;
}

GStrv
vmctl_system_mirrors (VmctlPackageTool tool)
{
#define BARE "/usr/bin/env", "-iC", "/", "PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/nonexistent"
  g_autofree char *printed =
      tool == VMCTL_APT
          ? vmctl_run_for_output (VMCTL_ARGV (BARE, "apt-get", "indextargets", "--no-release-info",
                                              "--format", "$(REPO_URI)"),
                                  NULL)
      : tool == VMCTL_NPM ? vmctl_run_for_output (
            VMCTL_ARGV (BARE, "npm", "config", "--logs-max=0", "get", "registry"), NULL)
                          : NULL;

  return g_strsplit (printed != NULL ? g_strstrip (printed) : "", "\n", -1);
}
