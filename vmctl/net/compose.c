/* Composes a machine's network. */
#include "net/compose.h"

#include "base/error.h"
#include "net/host-settings.h"
#include "net/secret.h"

typedef struct
{
  const char *description;
  GStrv hosts;
  const char *mirrors_of;
} Preset;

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
  static const VmctlOption options[] = {
    VMCTL_OPTION (Preset, "description", description, TEXT, NULL),
    VMCTL_OPTION (Preset, "hosts", hosts, LIST, check_host_rule),
    VMCTL_OPTION (Preset, "mirrors-of", mirrors_of, TEXT, check_tool),
    { NULL }
  };
  Preset preset;
  g_autoptr (VmctlSettings) settings = vmctl_settings_new (options, &preset);
  g_autofree char *path = vmctl_store_find_file (store, "preset", name, error);

  if (path == NULL || !vmctl_settings_load_file (settings, path, error))
    return FALSE;

  int tool = vmctl_enum_parse (vmctl_package_tools, preset.mirrors_of);
  VmctlRule rule;

  for (GStrv host = preset.hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL); host++)
    vmctl_network_add_entry (network, origin, &rule, FALSE);
  if (tool >= 0)
    vmctl_network_add_mirrors (network, origin, template, (VmctlPackageTool) tool);
  return TRUE;
}

gboolean
vmctl_network_add_rule (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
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

gboolean
vmctl_network_add_rules (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                         const GList *rules, gboolean deny, GError **error)
{
  for (; rules != NULL; rules = rules->next)
    {
      const VmctlSetting *rule = rules->data;

      if (!vmctl_network_add_rule (network, store, template, rule->text, deny, rule->source, error))
        {
          g_prefix_error (error, "%s: ", rule->source);
          return FALSE;
        }
    }
  return TRUE;
}

static void
allow_secret_hosts (VmctlNetwork *network, const VmctlSetting *secret)
{
  g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (secret->text, NULL);
  VmctlPolicyRule origin = { .written = secret->text, .source = secret->source, .implied = TRUE };
  VmctlRule rule;

  for (GStrv host = spec->hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL); host++)
    {
      /* No request on port 80 can have the session's key. */
      if (network->keys == VMCTL_KEYS_OWN_ONLY && rule.port == 0
          && !g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
        rule.port = VMCTL_HTTPS_PORT;
      vmctl_network_add_entry (network, &origin, &rule, FALSE);
    }
}

VmctlNetwork *
vmctl_network_from_settings (VmctlStore *store, VmctlLayer *template, VmctlSettings *settings,
                             const VmctlSpec *spec, gboolean for_build, GError **error)
{
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();
  g_auto (GStrv) env = g_get_environ ();
  const GList *allowed =
      vmctl_settings_get_all (settings, for_build ? &spec->build_allow : &spec->allow);

  network->gateway.proxies = vmctl_host_proxies (env, error);
  network->cas = vmctl_host_extra_cas ();
  if (*network->cas != '\0')
    vmctl_network_trust (network, network->cas);
  if (network->gateway.proxies == NULL
      || !vmctl_network_add_rules (network, store, template, allowed, FALSE, error))
    return NULL;
  /* A build sees no project, and its own scripts may sign in to a mirror. */
  if (for_build || spec->foreign_keys == VMCTL_FOREIGN_KEYS_ALLOW)
    network->keys = VMCTL_KEYS_ANY;
  if (for_build)
    return g_steal_pointer (&network);
  if (spec->own_keys_only)
    network->keys = VMCTL_KEYS_OWN_ONLY;
  network->gateway.quota = spec->net_quota;
  for (const GList *secret = vmctl_settings_get_all (settings, &spec->secret); secret != NULL;
       secret = secret->next)
    allow_secret_hosts (network, secret->data);
  return vmctl_network_add_rules (network, store, template,
                                  vmctl_settings_get_all (settings, &spec->deny), TRUE, error)
             ? g_steal_pointer (&network)
             : NULL;
}
