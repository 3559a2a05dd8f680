/* Turns a user's rules and the host's settings into a network. */
#include "net/network.h"

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "net/host-settings.h"
#include "net/mirrors.h"
#include "net/rule.h"
#include "net/secret.h"

#define GUEST_EXTRA_CAS "/usr/local/share/ca-certificates/vmctl-extra.crt"

gboolean
vmctl_check_rule (const char *text, GError **error)
{
  VmctlRule rule;

  return vmctl_rule_parse (text, &rule, error);
}

void
vmctl_network_add_file (JsonObject *network, const char *path, const char *content, gboolean append)
{
  JsonObject *file = vmctl_json_new ("path", path);

  vmctl_json_set_bytes (file, "content", content);
  json_object_set_boolean_member (file, "append", append);
  json_array_add_object_element (vmctl_json_array (network, "files"), file);
}

/* Appended to the bundle, since having the guest rebuild it would take seconds. */
void
vmctl_network_trust (JsonObject *network, const char *pem)
{
  gboolean is_first = vmctl_json_array (network, "env") == NULL;

  vmctl_network_add_file (network, GUEST_EXTRA_CAS, pem,
                          !is_first || vmctl_json_bool (network, "amend"));
  vmctl_network_add_file (network, VMCTL_CA_BUNDLE, pem, TRUE);
  /* For the tools that bring their own bundle. */
  if (is_first)
    vmctl_json_set_strv (network, "env",
                         VMCTL_ARGV ("NODE_EXTRA_CA_CERTS=" GUEST_EXTRA_CAS,
                                     "SSL_CERT_FILE=" VMCTL_CA_BUNDLE,
                                     "REQUESTS_CA_BUNDLE=" VMCTL_CA_BUNDLE));
}

JsonObject *
vmctl_network_new_old (gboolean is_amendment, GError **error)
{
  g_autoptr (JsonObject) network = json_object_new ();
  g_auto (GStrv) env = g_get_environ ();

  json_object_set_array_member (network, "rules", json_array_new ());
  json_object_set_array_member (network, "files", json_array_new ());
  json_object_set_array_member (network, "watched", json_array_new ());
  json_object_set_array_member (network, "secrets", json_array_new ());
  json_object_set_boolean_member (network, "amend", is_amendment);
  if (is_amendment)
    return g_steal_pointer (&network);

  JsonObject *proxies = vmctl_host_proxies (env, error);

  if (proxies == NULL)
    return NULL;
  json_object_set_object_member (network, "proxies", proxies);

  g_autofree char *cas = vmctl_host_extra_cas ();

  json_object_set_string_member (network, "cas", cas);
  if (*cas != '\0')
    vmctl_network_trust (network, cas);
  return g_steal_pointer (&network);
}

void
vmctl_network_add_entry (const VmctlRuleOrigin *origin, const VmctlRule *rule, gboolean trusted)
{
  g_autofree char *text = vmctl_rule_print (rule);
  JsonObject *entry = vmctl_json_new ("rule", text);

  json_object_set_boolean_member (entry, "deny", origin->deny);
  json_object_set_boolean_member (entry, "trusted", trusted);
  vmctl_json_set_bytes (entry, "written", origin->written);
  vmctl_json_set_bytes (entry, "source", origin->source);
  json_array_add_object_element (vmctl_json_array (origin->network, "rules"), entry);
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
add_preset (const VmctlRuleOrigin *origin, VmctlStore *store, VmctlLayer *template,
            const char *name, GError **error)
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
    vmctl_network_add_entry (origin, &rule, FALSE);
  if (vmctl_settings_text (preset, "mirrors-of") != NULL)
    vmctl_network_add_mirrors (origin, template, vmctl_settings_text (preset, "mirrors-of"));
  return TRUE;
}

gboolean
vmctl_network_add_rule (JsonObject *network, VmctlStore *store, VmctlLayer *template,
                        const char *text, gboolean deny, const char *source, GError **error)
{
  VmctlRuleOrigin origin = { network, text, source, deny };
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, error))
    return FALSE;
  if (rule.kind == VMCTL_RULE_PRESET)
    return add_preset (&origin, store, template, rule.name, error);
  vmctl_network_add_entry (&origin, &rule, FALSE);
  return TRUE;
}

static gboolean
allow_secret_hosts (JsonObject *network, const char *text, const char *source, gboolean own_only,
                    GError **error)
{
  g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (text, error);
  VmctlRule rule;

  if (spec == NULL)
    return FALSE;
  for (GStrv host = spec->hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL); host++)
    {
      /* No request on port 80 can have the session's key. */
      if (own_only && rule.port == 0 && !g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
        rule.port = VMCTL_HTTPS_PORT;
      vmctl_network_add_entry (&(VmctlRuleOrigin){ network, text, source }, &rule, FALSE);
    }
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

      if (g_str_equal (key, "secret")
              ? !allow_secret_hosts (network, text, source,
                                     vmctl_settings_number (settings, "own-keys-only") != 0, error)
              : !vmctl_network_add_rule (network, store, template, text, g_str_equal (key, "deny"),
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

  for (const char *const *key = for_build ? VMCTL_ARGV ("build-allow")
                                          : VMCTL_ARGV ("allow", "secret", "deny");
       network != NULL && *key != NULL; key++)
    if (!vmctl_network_add_setting (network, store, template, settings, *key, error))
      return NULL;
  if (network != NULL && !for_build)
    {
      json_object_set_int_member (network, "quota", vmctl_settings_number (settings, "net-quota"));
      json_object_set_boolean_member (network, "own_only",
                                      vmctl_settings_number (settings, "own-keys-only") != 0);
    }
  /* A build sees no project, and its own scripts may sign in to a mirror. */
  if (network != NULL)
    json_object_set_boolean_member (
        network, "allow_foreign",
        for_build || g_strcmp0 (vmctl_settings_text (settings, "foreign-keys"), "allow") == 0);
  return g_steal_pointer (&network);
}
