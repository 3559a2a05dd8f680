/* Lets a guest use the package mirrors that the host does. */
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "net/compose.h"
#include "net/host-mirrors.h"
#include "net/secret.h"

/* The guest's files for one tool, while they are being made. */
typedef struct
{
  VmctlNetwork *network;
  const VmctlPolicyRule *origin;
  VmctlPackageTool tool;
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

      vmctl_strv_add (&setup->network->notices, notice);
      return NULL;
    }

  g_autofree char *name =
      g_strdup_printf ("the %s mirror's login", vmctl_package_tools[setup->tool]);
  g_autofree char *stand_in = vmctl_secret_make_stand_in (value);
  gsize middle = strlen (stand_in) / 2;

  if (!login->is_token)
    stand_in[middle] = ':';
  /* A token for a registry can often publish there too. */
  vmctl_network_add_secret (setup->network,
                            &(VmctlSecret){ name, value, stand_in, VMCTL_SECRET_FOR_READING,
                                            (GStrv) VMCTL_ARGV (authority), login->from });
  if (setup->tool == VMCTL_PIP)
    return g_strconcat (stand_in, "@", NULL);
  if (setup->tool == VMCTL_NPM)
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
  vmctl_network_add_entry (setup->network, setup->origin, &rule, !setup->is_foreign);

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
  g_autofree char *start = g_strconcat (vmctl_package_tools[setup->tool], " ", NULL);

  setup->network->needs_template = TRUE;
  setup->is_foreign = template != NULL && vmctl_layer_root (template)->made->image_digest != NULL;
  for (GStrv line = lines; *line != NULL; line++)
    if (g_str_has_prefix (*line, start))
      g_free (add_mirror (setup, *line + strlen (start)));
}

/* Whether the host's settings replace the default mirror. */
static gboolean
add_host_mirrors (Setup *setup)
{
  gboolean is_pip = setup->tool == VMCTL_PIP;
  g_auto (GStrv) settings = vmctl_host_mirrors (setup->tool);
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

      /* pip passes over an index without TLS unless it is told to trust the host. */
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
vmctl_network_add_npm_settings (VmctlNetwork *network, const char *text, gboolean append)
{
  /* Debian's npm reads the file in /etc, and npm's own releases read the other. */
  vmctl_network_add_file (network, "/etc/npmrc", text, append);
  vmctl_network_add_file (network, "/usr/local/etc/npmrc", text, append);
}

void
vmctl_network_add_mirrors (VmctlNetwork *network, const VmctlPolicyRule *origin,
                           VmctlLayer *template, VmctlPackageTool tool)
{
  g_autoptr (GString) conf = g_string_new (NULL);
  g_autoptr (GString) logins = g_string_new (NULL);
  Setup setup = { network, origin, tool, conf, logins };

  if (tool == VMCTL_APT || !add_host_mirrors (&setup))
    add_template_mirrors (&setup, template);
  if (origin->deny || conf->len + logins->len == 0)
    return;

  g_autofree char *text =
      g_strconcat (tool == VMCTL_PIP ? "[global]" : "", conf->str, "\n", logins->str, NULL);

  if (tool == VMCTL_NPM)
    vmctl_network_add_npm_settings (network, text, network->gateway.amend);
  else
    vmctl_network_add_file (network,
                            tool == VMCTL_PIP ? "/etc/pip.conf" : "/etc/apt/auth.conf.d/vmctl.conf",
                            text, FALSE);
}
