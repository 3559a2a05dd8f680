/* Composes a machine's network. */
#include "net/compose.h"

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
vmctl_network_add_file (VmctlNetwork *network, const char *path, const char *content,
                        gboolean append)
{
  g_ptr_array_add (network->files,
                   vmctl_guest_file_copy (&(VmctlGuestFile){ path, content, append }));
}

/* @pem is appended to the guest's bundle, since having the guest rebuild that would take seconds.
 */
void
vmctl_network_trust (VmctlNetwork *network, const char *pem)
{
  vmctl_network_add_file (network, GUEST_EXTRA_CAS, pem,
                          *network->env != NULL || network->gateway.amend);
  vmctl_network_add_file (network, VMCTL_CA_BUNDLE, pem, TRUE);
  /* For the tools that bring their own bundle. */
  network->env = g_environ_setenv (network->env, "NODE_EXTRA_CA_CERTS", GUEST_EXTRA_CAS, TRUE);
  network->env = g_environ_setenv (network->env, "SSL_CERT_FILE", VMCTL_CA_BUNDLE, TRUE);
  network->env = g_environ_setenv (network->env, "REQUESTS_CA_BUNDLE", VMCTL_CA_BUNDLE, TRUE);
}

void
vmctl_network_add_entry (VmctlNetwork *network, const VmctlPolicyRule *origin,
                         const VmctlRule *rule, gboolean trusted)
{
  VmctlPolicyRule *entry = vmctl_policy_rule_copy (origin);

  entry->rule = vmctl_rule_print (rule);
  entry->trusted = trusted;
  g_ptr_array_add (network->gateway.rules, entry);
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
  return vmctl_enum_parse (vmctl_package_tools, tool) >= 0
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a tool with known mirrors\nUse apt, npm or pip.", tool);
}

static gboolean
add_preset (VmctlNetwork *network, const VmctlPolicyRule *origin, VmctlStore *store,
            VmctlLayer *template, const char *name, GError **error)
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
  int tool = vmctl_enum_parse (vmctl_package_tools, vmctl_settings_text (preset, "mirrors-of"));
  VmctlRule rule;

  for (GStrv host = hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL); host++)
    vmctl_network_add_entry (network, origin, &rule, FALSE);
  if (tool >= 0)
    vmctl_network_add_mirrors (network, origin, template, (VmctlPackageTool) tool);
  return TRUE;
}

gboolean
vmctl_network_add_rule_typed (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                              const char *text, gboolean deny, const char *source, GError **error)
{
  VmctlPolicyRule origin = { .deny = deny, .written = text, .source = source };
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, error))
    return FALSE;
  if (rule.kind == VMCTL_RULE_PRESET)
    return add_preset (network, &origin, store, template, rule.name, error);
  vmctl_network_add_entry (network, &origin, &rule, FALSE);
  return TRUE;
}

static gboolean
allow_secret_hosts (VmctlNetwork *network, const char *text, const char *source, gboolean own_only,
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
      vmctl_network_add_entry (network, &(VmctlPolicyRule){ .written = text, .source = source },
                               &rule, FALSE);
    }
  return TRUE;
}

gboolean
vmctl_network_add_setting_typed (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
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
              : !vmctl_network_add_rule_typed (network, store, template, text,
                                               g_str_equal (key, "deny"), source, error))
        {
          g_prefix_error (error, "%s: ", source);
          return FALSE;
        }
    }
  return TRUE;
}

VmctlNetwork *
vmctl_network_from_settings_typed (VmctlStore *store, VmctlLayer *template, VmctlSettings *settings,
                                   gboolean for_build, GError **error)
{
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();
  g_auto (GStrv) env = g_get_environ ();

  network->gateway.proxies = vmctl_host_proxies (env, error);
  if (network->gateway.proxies == NULL)
    return NULL;
  network->cas = vmctl_host_extra_cas ();
  if (*network->cas != '\0')
    vmctl_network_trust (network, network->cas);
  for (const char *const *key = for_build ? VMCTL_ARGV ("build-allow")
                                          : VMCTL_ARGV ("allow", "secret", "deny");
       *key != NULL; key++)
    if (!vmctl_network_add_setting_typed (network, store, template, settings, *key, error))
      return NULL;
  network->gateway.quota = for_build ? 0 : vmctl_settings_number (settings, "net-quota");
  /* A build sees no project, and its own scripts may sign in to a mirror. */
  if (for_build || g_strcmp0 (vmctl_settings_text (settings, "foreign-keys"), "allow") == 0)
    network->keys = VMCTL_KEYS_ANY;
  if (!for_build && vmctl_settings_number (settings, "own-keys-only") != 0)
    network->keys = VMCTL_KEYS_OWN_ONLY;
  return g_steal_pointer (&network);
}
