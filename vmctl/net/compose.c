/* Composes a machine's network. */
#include "net/compose.h"

#include "ipc/wire.h"
#include "net/host-settings.h"
#include "net/mandate.h"
#include "net/policy.h"
#include "net/secret.h"

#define SSH_PORT 22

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

gboolean
vmctl_network_add_rule (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                        const char *text, gboolean deny, const char *source, GError **error)
{
  VmctlPolicyRule origin = { .deny = deny, .written = text, .source = source };
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, error))
    return FALSE;
  if (rule.kind == VMCTL_RULE_PRESET)
    return vmctl_network_add_preset (network, &origin, store, template, rule.name, error);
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

void
vmctl_network_add_git_site (VmctlNetwork *network, const char *host, const char *site,
                            const char *more)
{
  g_autofree char *config = g_strdup_printf (
      "\n[url \"https://%s/\"]\n\tinsteadOf = git@%s:\n\tinsteadOf = ssh://git@%s/\n%s", site, host,
      host, more);

  vmctl_network_add_file (network, VMCTL_GUEST_HOME "/.gitconfig", config, TRUE);
}

void
vmctl_network_reach_git_by_https (VmctlNetwork *network)
{
  g_autoptr (VmctlPolicy) policy = vmctl_policy_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  VmctlRule rule;

  vmctl_policy_apply (policy, &network->gateway);
  VMCTL_FOREACH (VmctlPolicyRule, entry, network->gateway.rules)
    if (!entry->deny && vmctl_rule_parse (entry->rule, &rule, NULL) && rule.kind == VMCTL_RULE_HOST
        && (rule.methods & vmctl_rule_method_bit ("READ")) != 0
        && (rule.port == 0 || rule.port == VMCTL_HTTPS_PORT)
        && !vmctl_policy_decide (policy, rule.name, SSH_PORT).allowed
        && g_hash_table_add (seen, g_strdup (rule.name)))
      vmctl_network_add_git_site (network, rule.name, rule.name, "");
}

static void
allow_secret_hosts (VmctlNetwork *network, VmctlStore *store, GStrv env, const VmctlSetting *secret)
{
  g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (secret->text, NULL);
  VmctlPolicyRule origin = { .written = secret->text, .source = secret->source, .implied = TRUE };
  VmctlRule rule;

  if (spec->is_provider && !vmctl_secret_has_value (store, env, spec->name))
    return;
  for (GStrv text = spec->rules; *text != NULL && vmctl_rule_parse (*text, &rule, NULL); text++)
    {
      /* Another secret for the same host keeps all of it. */
      origin.only_adds = vmctl_rule_is_for_requests (&rule);
      /* No request on port 80 can have the session's key. */
      if ((network->keys == VMCTL_KEYS_OWN_ONLY || spec->is_provider) && rule.port == 0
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
    return vmctl_network_obey_mandate (network, template, TRUE, error) ? g_steal_pointer (&network)
                                                                       : NULL;
  if (spec->own_keys_only)
    network->keys = VMCTL_KEYS_OWN_ONLY;
  network->gateway.quota = spec->net_quota;
  for (const GList *secret = vmctl_settings_get_all (settings, &spec->secret); secret != NULL;
       secret = secret->next)
    allow_secret_hosts (network, store, spec->env, secret->data);
  if (!vmctl_network_add_rules (network, store, template,
                                vmctl_settings_get_all (settings, &spec->deny), TRUE, error)
      || !vmctl_network_obey_mandate (network, template, FALSE, error))
    return NULL;
  vmctl_network_reach_git_by_https (network);
  return g_steal_pointer (&network);
}
