/* How a template's build reaches an npm registry. */
#include "template/npm-settings.h"

#include "net/host-mirrors.h"

static void
append_login (GString *text, const char *url)
{
  g_autoptr (VmctlMirrorLogin) login = vmctl_mirror_login_find (VMCTL_NPM, url);
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);

  if (login == NULL || uri == NULL)
    return;

  g_autofree char *plain = g_uri_to_string_partial (uri, G_URI_HIDE_USERINFO);
  g_autofree char *value =
      login->is_token ? g_strdup (login->value)
                      : g_base64_encode ((const guchar *) login->value, strlen (login->value));

  g_string_append_printf (text, "%s%s:%s=%s\n", strchr (plain, '/'),
                          g_str_has_suffix (plain, "/") ? "" : "/",
                          login->is_token ? "_authToken" : "_auth", value);
}

char *
vmctl_npm_settings_from_host (void)
{
  g_autoptr (GPtrArray) mirrors = vmctl_host_mirrors (VMCTL_NPM);
  GString *text = g_string_new (NULL);

  VMCTL_FOREACH (VmctlMirrorSetting, mirror, mirrors)
    {
      if (mirror->role == VMCTL_MIRROR_DEFAULT)
        g_string_append_printf (text, "registry=%s\n", mirror->url);
      else if (mirror->role == VMCTL_MIRROR_EXTRA)
        g_string_append_printf (text, "@%s:registry=%s\n", mirror->scope, mirror->url);
      else
        continue;
      append_login (text, mirror->url);
    }
  return g_string_free (text, FALSE);
}
