/* Writes the settings with which the guest's package tools use the host's mirrors. */
#include "base/program.h"
#include "ipc/wire.h"
#include "net/compose.h"
#include "net/mirrors.h"

typedef enum
{
  WITHOUT_LOGIN,
  WITH_LOGIN,
} UrlForm;

static void
append_url (GString *text, const char *before, const VmctlMirror *mirror, UrlForm form,
            const char *after)
{
  g_string_append_printf (text, "%s%s://", before, mirror->is_plain ? "http" : "https");
  if (form == WITH_LOGIN && mirror->stand_in != NULL && !mirror->is_token)
    g_string_append_printf (text, "%s@", mirror->stand_in);
  g_string_append_printf (text, "%s%s%s", mirror->authority, mirror->path, after);
}

static gboolean
has_role (const VmctlMirror *mirror, VmctlMirrorRole role)
{
  return mirror->setting != NULL && mirror->setting->role == role;
}

static const VmctlMirror *
find_role (const GPtrArray *mirrors, VmctlMirrorRole role)
{
  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    if (has_role (mirror, role))
      return mirror;
  return NULL;
}

/* Where Yarn or uv must get its packages, or NULL for its own default. It follows npm or pip to a
 * mirror, since the public server is then not allowed. */
static const VmctlMirror *
find_others_default (const GPtrArray *mirrors)
{
  const VmctlMirror *own = find_role (mirrors, VMCTL_MIRROR_OTHERS_DEFAULT);
  const VmctlMirror *shared = find_role (mirrors, VMCTL_MIRROR_DEFAULT);

  return own != NULL ? own : shared != NULL && !shared->is_public ? shared : NULL;
}

static void
add_unless_empty (VmctlNetwork *network, const char *path, const GString *text)
{
  if (text->len > 0)
    vmctl_network_add_file (network, path, text->str, FALSE);
}

static void
set_up_apt (VmctlNetwork *network, const GPtrArray *mirrors)
{
  g_autoptr (GString) text = g_string_new (NULL);

  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    if (mirror->stand_in != NULL)
      {
        g_auto (GStrv) login = g_strsplit (mirror->stand_in, ":", 2);

        append_url (text, "machine ", mirror, WITHOUT_LOGIN, "");
        g_string_append_printf (text, " login %s password %s\n", login[0], login[1]);
      }
  add_unless_empty (network, "/etc/apt/auth.conf.d/vmctl.conf", text);
}

void
vmctl_network_add_npm_settings (VmctlNetwork *network, const char *text, gboolean append)
{
  /* Debian's npm reads the first. npm's own releases, pnpm and Yarn 1 go by where Node.js is. */
  for (const char *const *path =
           VMCTL_ARGV ("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc");
       *path != NULL; path++)
    vmctl_network_add_file (network, *path, text, append);
}

void
vmctl_network_add_yarn_settings (VmctlNetwork *network, const char *text, gboolean append)
{
  /* Yarn reads such a file in each folder above the project. Of a repeated key, the last counts. */
  vmctl_network_add_file (network, "/.yarnrc.yml", text, append);
}

static void
set_up_npm (VmctlNetwork *network, const GPtrArray *mirrors)
{
  g_autoptr (GString) text = g_string_new (NULL);

  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    {
      if (has_role (mirror, VMCTL_MIRROR_EXTRA))
        g_string_append_printf (text, "@%s:", mirror->setting->scope);
      if (has_role (mirror, VMCTL_MIRROR_EXTRA) || has_role (mirror, VMCTL_MIRROR_DEFAULT))
        append_url (text, "registry=", mirror, WITHOUT_LOGIN, "\n");
      if (mirror->stand_in == NULL)
        continue;

      g_autofree char *pair =
          g_base64_encode ((const guchar *) mirror->stand_in, strlen (mirror->stand_in));
      g_autofree char *place = g_strconcat ("//", mirror->authority, mirror->path,
                                            g_str_has_suffix (mirror->path, "/") ? "" : "/", NULL);

      g_string_append_printf (text, "%s:%s=%s\n", place, mirror->is_token ? "_authToken" : "_auth",
                              mirror->is_token ? mirror->stand_in : pair);
      /* Yarn 1 would send the login only for packages with a scope. */
      if (!mirror->is_public && mirror->setting != NULL)
        g_string_append_printf (text, "%s:always-auth=true\n", place);
    }
  if (text->len > 0)
    vmctl_network_add_npm_settings (network, g_string_prepend_c (text, '\n')->str,
                                    network->gateway.amend);
}

static void
append_yarn_registry (GString *text, const char *indent, const VmctlMirror *mirror)
{
  g_string_append (text, indent);
  append_url (text, "npmRegistryServer: \"", mirror, WITHOUT_LOGIN, "\"\n");
  if (mirror->stand_in != NULL)
    g_string_append_printf (text, "%snpmAlwaysAuth: true\n%s%s: \"%s\"\n", indent, indent,
                            mirror->is_token ? "npmAuthToken" : "npmAuthIdent", mirror->stand_in);
}

static void
set_up_yarn (VmctlNetwork *network, const GPtrArray *mirrors)
{
  const VmctlMirror *registry = find_others_default (mirrors);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GString) plain_hosts = g_string_new (NULL);

  if (registry != NULL)
    append_yarn_registry (text, "", registry);
  if (find_role (mirrors, VMCTL_MIRROR_EXTRA) != NULL)
    g_string_append (text, "npmScopes:\n");
  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    {
      if (mirror->is_plain && mirror->setting != NULL)
        g_string_append_printf (plain_hosts, "  - \"%.*s\"\n",
                                (int) strcspn (mirror->authority, ":"), mirror->authority);
      if (!has_role (mirror, VMCTL_MIRROR_EXTRA))
        continue;
      g_string_append_printf (text, "  \"%s\":\n", mirror->setting->scope);
      append_yarn_registry (text, "    ", mirror);
    }
  if (plain_hosts->len > 0)
    g_string_append_printf (text, "unsafeHttpWhitelist:\n%s", plain_hosts->str);
  if (text->len > 0)
    vmctl_network_add_yarn_settings (network, text->str, network->gateway.amend);
}

/* Corepack reads no file of npm's. */
static void
set_up_corepack (VmctlNetwork *network, const GPtrArray *mirrors)
{
  const VmctlMirror *registry = find_role (mirrors, VMCTL_MIRROR_DEFAULT);
  g_autoptr (GString) url = g_string_new (NULL);

  if (registry == NULL || registry->is_public)
    return;
  append_url (url, "", registry, WITHOUT_LOGIN, "");
  g_string_truncate (url, url->len - (gsize) g_str_has_suffix (url->str, "/"));
  network->env = g_environ_setenv (network->env, "COREPACK_NPM_REGISTRY", url->str, TRUE);
  if (registry->stand_in == NULL)
    return;

  g_auto (GStrv) login = g_strsplit (registry->stand_in, ":", 2);

  network->env = g_environ_setenv (
      network->env, registry->is_token ? "COREPACK_NPM_TOKEN" : "COREPACK_NPM_USERNAME", login[0],
      TRUE);
  if (!registry->is_token)
    network->env = g_environ_setenv (network->env, "COREPACK_NPM_PASSWORD", login[1], TRUE);
}

static void
append_pip_setting (GString *text, const char *key, const GPtrArray *mirrors, VmctlMirrorRole role)
{
  if (find_role (mirrors, role) == NULL)
    return;
  g_string_append_printf (text, "%s =", key);
  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    if (has_role (mirror, role))
      append_url (text, " ", mirror, WITH_LOGIN, "");
  g_string_append_c (text, '\n');
}

static void
set_up_pip (VmctlNetwork *network, const GPtrArray *mirrors)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GString) plain_hosts = g_string_new (NULL);

  append_pip_setting (text, "index-url", mirrors, VMCTL_MIRROR_DEFAULT);
  append_pip_setting (text, "extra-index-url", mirrors, VMCTL_MIRROR_EXTRA);
  /* pip passes over an index without TLS unless it is told to trust the host. */
  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    if (mirror->is_plain && mirror->setting != NULL)
      g_string_append_printf (plain_hosts, " %s", mirror->authority);
  if (plain_hosts->len > 0)
    g_string_append_printf (text, "trusted-host =%s\n", plain_hosts->str);
  if (text->len > 0)
    vmctl_network_add_file (network, "/etc/pip.conf", g_string_prepend (text, "[global]\n")->str,
                            FALSE);
}

static void
set_up_uv (VmctlNetwork *network, const GPtrArray *mirrors)
{
  const VmctlMirror *index = find_others_default (mirrors);
  g_autoptr (GString) text = g_string_new (NULL);

  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    if (has_role (mirror, VMCTL_MIRROR_OTHERS_EXTRA))
      append_url (text, "[[index]]\nurl = \"", mirror, WITH_LOGIN, "\"\n");
  if (index != NULL)
    append_url (text, "[[index]]\nurl = \"", index, WITH_LOGIN, "\"\ndefault = true\n");
  add_unless_empty (network, "/etc/uv/uv.toml", text);
}

static void
set_up_go (VmctlNetwork *network, const GPtrArray *mirrors)
{
  g_autoptr (GString) text = g_string_new (NULL);

  VMCTL_FOREACH (const VmctlMirror, mirror, mirrors)
    if (has_role (mirror, VMCTL_MIRROR_DEFAULT))
      append_url (text, text->len == 0 ? "\nGOPROXY=" : "", mirror, WITH_LOGIN, ",");
  if (text->len > 0)
    g_string_append (text, "direct");
  /* Without these, Go would ask the public servers about the user's private modules. */
  for (const char *const *name = VMCTL_ARGV ("GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB");
       *name != NULL; name++)
    {
      g_autofree char *value = vmctl_host_go_setting (*name);

      /* The address of a checksum database may hold a login. */
      if (value != NULL && strchr (value, '@') == NULL)
        g_string_append_printf (text, "\n%s=%s", *name, value);
    }
  if (text->len == 0)
    return;
  g_string_append_c (text, '\n');
  /* Go has no machine-wide settings. A build's scripts run as root. */
  vmctl_network_add_file (network, VMCTL_GUEST_HOME "/.config/go/env", text->str, TRUE);
  vmctl_network_add_file (network, "/root/.config/go/env", text->str, TRUE);
}

void
vmctl_network_add_mirror_settings (VmctlNetwork *network, VmctlPackageTool tool,
                                   const GPtrArray *mirrors)
{
  switch (tool)
    {
    case VMCTL_APT:
      set_up_apt (network, mirrors);
      break;
    case VMCTL_NPM:
      set_up_npm (network, mirrors);
      set_up_yarn (network, mirrors);
      set_up_corepack (network, mirrors);
      break;
    case VMCTL_PIP:
      set_up_pip (network, mirrors);
      set_up_uv (network, mirrors);
      break;
    default:
      set_up_go (network, mirrors);
    }
}
