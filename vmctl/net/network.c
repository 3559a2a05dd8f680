/* Turns a user's rules and the host's settings into a network. */
#include "net/network.h"

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "net/host-settings.h"
#include "net/rule.h"

#define GUEST_CA_BUNDLE "/etc/ssl/certs/ca-certificates.crt"
#define GUEST_EXTRA_CAS "/usr/local/share/ca-certificates/vmctl-host.crt"

/* A rule as it was given, while it is being expanded. */
typedef struct
{
  JsonObject *network;
  const char *written;
  const char *source;
  gboolean deny;
} Origin;

gboolean
vmctl_check_rule (const char *text, GError **error)
{
  VmctlRule rule;

  return vmctl_rule_parse (text, &rule, error);
}

static void
add_file (JsonObject *network, const char *path, const char *content, gboolean append)
{
  JsonObject *file = vmctl_json_new ("path", path);

  vmctl_json_set_bytes (file, "content", content);
  json_object_set_boolean_member (file, "append", append);
  json_array_add_object_element (vmctl_json_array (network, "files"), file);
}

/* Appended to the bundle, since having the guest rebuild it would take seconds. */
static void
add_cas (JsonObject *network)
{
  g_autofree char *cas = vmctl_host_extra_cas ();

  if (*cas == '\0')
    return;
  add_file (network, GUEST_EXTRA_CAS, cas, FALSE);
  add_file (network, GUEST_CA_BUNDLE, cas, TRUE);
  /* For the tools that bring their own bundle. */
  vmctl_json_set_strv (network, "env",
                       VMCTL_ARGV ("NODE_EXTRA_CA_CERTS=" GUEST_EXTRA_CAS,
                                   "SSL_CERT_FILE=" GUEST_CA_BUNDLE,
                                   "REQUESTS_CA_BUNDLE=" GUEST_CA_BUNDLE));
}

JsonObject *
vmctl_network_new (gboolean is_amendment, GError **error)
{
  g_autoptr (JsonObject) network = json_object_new ();
  g_auto (GStrv) env = g_get_environ ();

  json_object_set_array_member (network, "rules", json_array_new ());
  json_object_set_array_member (network, "files", json_array_new ());
  json_object_set_boolean_member (network, "amend", is_amendment);
  if (is_amendment)
    return g_steal_pointer (&network);

  JsonObject *proxies = vmctl_host_proxies (env, error);

  if (proxies == NULL)
    return NULL;
  json_object_set_object_member (network, "proxies", proxies);
  add_cas (network);
  return g_steal_pointer (&network);
}

static void
add_entry (const Origin *origin, const VmctlRule *rule, gboolean trusted)
{
  g_autofree char *text = vmctl_rule_print (rule);
  JsonObject *entry = vmctl_json_new ("rule", text);

  json_object_set_boolean_member (entry, "deny", origin->deny);
  json_object_set_boolean_member (entry, "trusted", trusted);
  vmctl_json_set_bytes (entry, "written", origin->written);
  vmctl_json_set_bytes (entry, "source", origin->source);
  json_array_add_object_element (vmctl_json_array (origin->network, "rules"), entry);
}

/* Allows the mirror at @url. Gives the URL as the guest must use it, without any password; NULL if
 * it is no URL. */
static char *
add_mirror (const Origin *origin, const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (
      url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;
  VmctlAddress address;
  VmctlRule rule;

  if (host == NULL)
    return NULL;
  if (g_str_equal (host, "localhost")
      || (vmctl_address_parse (host, &address) && vmctl_address_is_loopback (&address)))
    host = VMCTL_HOST_LOOPBACK;

  int port = g_uri_get_port (uri);
  gboolean is_usual_port =
      port < 0
      || port
             == (g_str_equal (g_uri_get_scheme (uri), "https") ? VMCTL_HTTPS_PORT
                                                               : VMCTL_HTTP_PORT);
  g_autofree char *authority = vmctl_host_with_port (host, is_usual_port ? 0 : (guint16) port);

  if (!vmctl_rule_parse (authority, &rule, NULL)
      || (rule.kind != VMCTL_RULE_HOST && rule.kind != VMCTL_RULE_NETWORK))
    return NULL;
  add_entry (origin, &rule, TRUE);
  return g_strconcat (g_uri_get_scheme (uri), "://", authority, g_uri_get_path (uri), NULL);
}

/* The template's file has a line "TOOL URL" for each mirror that its own tools would use. */
static void
add_template_mirrors (const Origin *origin, VmctlLayer *template, const char *tool)
{
  g_autofree char *path =
      template != NULL ? vmctl_layer_file (vmctl_layer_root (template), "mirrors.txt") : NULL;
  g_autofree char *text = path != NULL ? vmctl_read_text (path, NULL) : NULL;
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

  json_object_set_boolean_member (origin->network, "needs_template", TRUE);
  for (GStrv line = lines; *line != NULL; line++)
    if (g_str_has_prefix (*line, tool) && (*line)[strlen (tool)] == ' ')
      g_free (add_mirror (origin, *line + strlen (tool) + 1));
}

static void
add_tool_mirrors (const Origin *origin, VmctlLayer *template, const char *tool)
{
  gboolean is_pip = g_str_equal (tool, "pip");
  g_auto (GStrv) settings = g_str_equal (tool, "apt")
                                ? NULL
                                : (is_pip ? vmctl_host_pip_settings : vmctl_host_npm_settings) ();
  g_autoptr (GString) conf = g_string_new (is_pip ? "[global]" : "");
  g_autoptr (GString) plain_hosts = g_string_new (NULL);
  const char *last_key = "";
  gboolean replaces_default = FALSE;

  for (GStrv setting = settings; setting != NULL && *setting != NULL; setting++)
    {
      char *sign = strchr (*setting, '=');
      g_autofree char *url = add_mirror (origin, sign + 1);

      *sign = '\0';
      if (url == NULL)
        continue;
      if (!g_str_equal (*setting, last_key))
        g_string_append_printf (conf, "\n%s =", *setting);
      g_string_append_printf (conf, " %s", url);
      last_key = *setting;
      replaces_default |= g_str_equal (*setting, is_pip ? "index-url" : "registry");
      /* pip passes over an index without TLS unless it is told to trust it. */
      if (is_pip && g_str_has_prefix (url, "http://"))
        g_string_append_printf (plain_hosts, " %.*s", (int) strcspn (url + strlen ("http://"), "/"),
                                url + strlen ("http://"));
    }
  if (!replaces_default)
    add_template_mirrors (origin, template, tool);
  if (*last_key == '\0' || origin->deny)
    return;

  g_string_append_printf (conf, "%s%s\n", plain_hosts->len > 0 ? "\ntrusted-host =" : "",
                          plain_hosts->str);
  /* Debian's npm reads the first, and npm's own releases the second. */
  add_file (origin->network, is_pip ? "/etc/pip.conf" : "/etc/npmrc", conf->str, FALSE);
  if (!is_pip)
    add_file (origin->network, "/usr/local/etc/npmrc", conf->str, FALSE);
}

static gboolean
check_host_rule (const char *text, GError **error)
{
  VmctlRule rule;

  return vmctl_rule_parse (text, &rule, error)
         && (rule.kind != VMCTL_RULE_PRESET
             || vmctl_fail (error, INVALID_ARGUMENT,
                            "a preset can't name another\nList the hosts of '%s' instead.", text));
}

static gboolean
check_tool (const char *tool, GError **error)
{
  return g_strv_contains (VMCTL_ARGV ("apt", "npm", "pip"), tool)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a tool with known mirrors\nUse apt, npm or pip.", tool);
}

static gboolean
add_preset (const Origin *origin, VmctlStore *store, VmctlLayer *template, const char *name,
            GError **error)
{
  static const VmctlKey keys[] = { { "description", VMCTL_KEY_TEXT },
                                   { "hosts", VMCTL_KEY_LIST, check_host_rule },
                                   { "mirrors-of", VMCTL_KEY_TEXT, check_tool },
                                   { NULL } };
  g_autoptr (VmctlSettings) preset = vmctl_settings_new (keys);
  g_autofree char *path = vmctl_store_find_file (store, "preset", name, error);
  g_autofree char *text = path != NULL ? vmctl_read_text (path, error) : NULL;

  if (text == NULL || !vmctl_settings_load (preset, text, path, error))
    return FALSE;

  g_auto (GStrv) hosts = vmctl_settings_list (preset, "hosts");
  VmctlRule rule;

  for (GStrv host = hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL); host++)
    add_entry (origin, &rule, FALSE);
  if (vmctl_settings_text (preset, "mirrors-of") != NULL)
    add_tool_mirrors (origin, template, vmctl_settings_text (preset, "mirrors-of"));
  return TRUE;
}

gboolean
vmctl_network_add_rule (JsonObject *network, VmctlStore *store, VmctlLayer *template,
                        const char *text, gboolean deny, const char *source, GError **error)
{
  Origin origin = { network, text, source, deny };
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, error))
    return FALSE;
  if (rule.kind == VMCTL_RULE_PRESET)
    return add_preset (&origin, store, template, rule.name, error);
  add_entry (&origin, &rule, FALSE);
  return TRUE;
}

gboolean
vmctl_network_add_setting (JsonObject *network, VmctlStore *store, VmctlLayer *template,
                           VmctlSettings *settings, const char *key, GError **error)
{
  g_autoptr (JsonObject) described = vmctl_settings_describe (settings);
  JsonArray *entries = vmctl_json_array (described, key);

  for (guint i = 0; i < json_array_get_length (entries); i++)
    {
      g_autofree char *text =
          vmctl_json_dup_bytes (json_array_get_object_element (entries, i), "value");
      g_autofree char *source =
          vmctl_json_dup_bytes (json_array_get_object_element (entries, i), "source");

      if (!vmctl_network_add_rule (network, store, template, text, g_str_equal (key, "deny"),
                                   source, error))
        {
          g_prefix_error (error, "%s: ", source);
          return FALSE;
        }
    }
  return TRUE;
}

JsonObject *
vmctl_network_from_settings (VmctlStore *store, VmctlLayer *template, VmctlSettings *settings,
                             gboolean for_build, GError **error)
{
  g_autoptr (JsonObject) network = vmctl_network_new (FALSE, error);

  if (network == NULL
      || !vmctl_network_add_setting (network, store, template, settings,
                                     for_build ? "build-allow" : "allow", error)
      || (!for_build
          && !vmctl_network_add_setting (network, store, template, settings, "deny", error)))
    return NULL;
  return g_steal_pointer (&network);
}
