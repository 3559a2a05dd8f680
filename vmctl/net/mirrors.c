/* Lets a guest use the package mirrors that the host does. */
#include "net/mirrors.h"

#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "net/host-mirrors.h"
#include "net/host-settings.h"
#include "net/mirror-logins.h"
#include "net/secret.h"

/* The guest's files for one tool, while they are being made. */
typedef struct
{
  const VmctlRuleOrigin *origin;
  const char *tool;
  GString *conf;
  GString *logins;
  gboolean is_foreign; /* An imported image names the mirror, and not the user. */
} Setup;

static void
append_npm_login (GString *logins, const char *place, const char *stand_in, gboolean is_token)
{
  g_autofree char *pair = g_base64_encode ((const guchar *) stand_in, strlen (stand_in));

  g_string_append_printf (logins, "//%s%s:%s=%s\n", place, g_str_has_suffix (place, "/") ? "" : "/",
                          is_token ? "_authToken" : "_auth", is_token ? stand_in : pair);
}

/* The user's name may be the secret part, so the stand-in is for the whole of USER:PASSWORD. Gives
 * what goes before the host in the guest's URL. */
static char *
add_login (Setup *setup, const char *url, const char *authority, const char *place)
{
  g_autoptr (VmctlMirrorLogin) login =
      setup->origin->deny || setup->is_foreign ? NULL : vmctl_mirror_login_find (setup->tool, url);
  g_autofree char *value = login != NULL ? vmctl_secret_clean_value (login->value, NULL) : NULL;
  gboolean is_plain = g_ascii_strncasecmp (url, "https:", strlen ("https:")) != 0;

  if (value == NULL)
    return NULL;
  if (is_plain && !g_regex_match_simple ("^" VMCTL_HOST_LOOPBACK "(:|$)", authority, 0, 0))
    {
      g_autofree char *notice = g_strdup_printf (
          "the login for the mirror %s is left out, since it would travel over plain HTTP",
          authority);

      vmctl_json_append_string (setup->origin->network, "notices", notice);
      return NULL;
    }

  g_autofree char *name = g_strdup_printf ("the %s mirror's login", setup->tool);
  g_autofree char *stand_in = vmctl_secret_make_stand_in (value);
  gsize middle = strlen (stand_in) / 2;

  if (!login->is_token)
    stand_in[middle] = ':';
  /* A token for a registry can often publish there too. */
  vmctl_network_add_secret (setup->origin->network, name, value, stand_in, VMCTL_ARGV (authority),
                            login->from, TRUE);
  if (g_str_equal (setup->tool, "pip"))
    return g_strconcat (stand_in, "@", NULL);
  if (g_str_equal (setup->tool, "npm"))
    append_npm_login (setup->logins, place, stand_in, login->is_token);
  else
    g_string_append_printf (setup->logins, "machine %s://%s login %.*s password %s\n",
                            is_plain ? "http" : "https", place, (int) middle, stand_in,
                            stand_in + middle + 1);
  return NULL;
}

/* Allows the mirror at @url. Gives the URL as the guest must use it; NULL if it is no URL. */
static char *
add_mirror (Setup *setup, const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (
      url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
  VmctlRule rule;

  if (uri == NULL || g_uri_get_host (uri) == NULL)
    return NULL;

  int port = g_uri_get_port (uri);
  gboolean is_usual_port =
      port < 0
      || port
             == (g_str_equal (g_uri_get_scheme (uri), "https") ? VMCTL_HTTPS_PORT
                                                               : VMCTL_HTTP_PORT);
  g_autofree char *authority = vmctl_host_with_port (vmctl_host_from_guest (g_uri_get_host (uri)),
                                                     is_usual_port ? 0 : (guint16) port);

  if (!vmctl_rule_parse (authority, &rule, NULL) || !vmctl_rule_is_one_host (&rule))
    return NULL;
  if (setup->is_foreign
      && (rule.kind != VMCTL_RULE_HOST || g_str_equal (rule.name, VMCTL_HOST_LOOPBACK)))
    return NULL;
  vmctl_network_add_entry (setup->origin, &rule, !setup->is_foreign);

  g_autofree char *place = g_strconcat (authority, g_uri_get_path (uri), NULL);
  g_autofree char *login = add_login (setup, url, authority, place);

  return g_strconcat (g_uri_get_scheme (uri), "://", login != NULL ? login : "", place, NULL);
}

/* The template's file has a line "TOOL URL" for each mirror that its own tools would use. */
static void
add_template_mirrors (Setup *setup, VmctlLayer *template)
{
  g_autofree char *path =
      template != NULL ? vmctl_layer_file (vmctl_layer_root (template), "mirrors.txt") : NULL;
  g_autofree char *text = path != NULL ? vmctl_read_text (path, NULL) : NULL;
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);
  gsize length = strlen (setup->tool);

  json_object_set_boolean_member (setup->origin->network, "needs_template", TRUE);
  setup->is_foreign =
      template != NULL
      && json_object_has_member (vmctl_layer_root (template)->facts, "image_digest");
  for (GStrv line = lines; *line != NULL; line++)
    if (g_str_has_prefix (*line, setup->tool) && (*line)[length] == ' ')
      g_free (add_mirror (setup, *line + length + 1));
}

/* Whether the host's settings replace the default mirror. */
static gboolean
add_host_mirrors (Setup *setup)
{
  gboolean is_pip = g_str_equal (setup->tool, "pip");
  g_auto (GStrv) settings = (is_pip ? vmctl_host_pip_settings : vmctl_host_npm_settings) ();
  g_autoptr (GString) plain_hosts = g_string_new (NULL);
  const char *last_key = "";
  gboolean replaces_default = FALSE;

  for (GStrv setting = settings; *setting != NULL; setting++)
    {
      char *sign = strchr (*setting, '=');
      g_autofree char *url = add_mirror (setup, sign + 1);

      *sign = '\0';
      if (url == NULL)
        continue;
      if (!g_str_equal (*setting, last_key))
        g_string_append_printf (setup->conf, "\n%s =", *setting);
      g_string_append_printf (setup->conf, " %s", url);
      last_key = *setting;
      replaces_default |= g_str_equal (*setting, is_pip ? "index-url" : "registry");

      /* pip passes over an index without TLS unless it is told to trust it. */
      if (is_pip && g_str_has_prefix (url, "http://"))
        {
          const char *host = url + strlen ("http://");

          host += host[strcspn (host, "@/")] == '@' ? strcspn (host, "@") + 1 : 0;
          g_string_append_printf (plain_hosts, " %.*s", (int) strcspn (host, "/"), host);
        }
    }
  if (plain_hosts->len > 0)
    g_string_append_printf (setup->conf, "\ntrusted-host =%s", plain_hosts->str);
  return replaces_default;
}

void
vmctl_network_add_mirrors (const VmctlRuleOrigin *origin, VmctlLayer *template, const char *tool)
{
  g_autoptr (GString) conf = g_string_new (NULL);
  g_autoptr (GString) logins = g_string_new (NULL);
  Setup setup = { origin, tool, conf, logins };

  if (g_str_equal (tool, "apt") || !add_host_mirrors (&setup))
    add_template_mirrors (&setup, template);
  if (origin->deny || conf->len + logins->len == 0)
    return;

  g_autofree char *text =
      g_strconcat (g_str_equal (tool, "pip") ? "[global]" : "", conf->str, "\n", logins->str, NULL);

  if (g_str_equal (tool, "npm"))
    {
      /* Debian's npm reads the first, and npm's own releases the second. */
      vmctl_network_add_file (origin->network, "/etc/npmrc", text, FALSE);
      vmctl_network_add_file (origin->network, "/usr/local/etc/npmrc", text, FALSE);
    }
  else
    vmctl_network_add_file (origin->network,
                            g_str_equal (tool, "pip") ? "/etc/pip.conf"
                                                      : "/etc/apt/auth.conf.d/vmctl.conf",
                            text, FALSE);
}
