/* A network policy. */
#include "net/policy.h"

#include "base/program.h"

typedef struct
{
  VmctlRule rule;
  VmctlPolicyRule *given;
} Entry;

static void
free_entry (gpointer entry)
{
  vmctl_policy_rule_free (((Entry *) entry)->given);
  g_free (entry);
}

VmctlPolicy *
vmctl_policy_new (void)
{
  return g_ptr_array_new_with_free_func (free_entry);
}

/* Removes each deny that is, word for word, the @allowed rule. */
static void
lift_denials (VmctlPolicy *policy, const char *allowed)
{
  for (guint i = policy->len; i-- > 0;)
    {
      const Entry *entry = policy->pdata[i];

      if (entry->given->deny && g_str_equal (entry->given->rule, allowed))
        g_ptr_array_remove_index (policy, i);
    }
}

void
vmctl_policy_apply (VmctlPolicy *policy, const VmctlGatewayRequest *request)
{
  VMCTL_FOREACH (VmctlPolicyRule, given, request->rules)
    if (request->amend && !given->deny)
      lift_denials (policy, given->rule);
  VMCTL_FOREACH (VmctlPolicyRule, given, request->rules)
    {
      Entry entry = { .given = vmctl_policy_rule_copy (given) };
      gboolean valid = vmctl_rule_parse (given->rule, &entry.rule, NULL);

      /* To go on without a deny rule would be to allow more than was asked. */
      g_assert (valid && entry.rule.kind != VMCTL_RULE_PRESET);
      g_ptr_array_add (policy, g_memdup2 (&entry, sizeof entry));
    }
}

char *
vmctl_policy_describe (const VmctlPolicy *policy)
{
  GString *text = g_string_new (NULL);

  VMCTL_FOREACH (Entry, entry, policy)
    g_string_append_printf (text, "%d%d %s\n", entry->given->deny, entry->given->trusted,
                            entry->given->rule);
  return g_string_free (text, FALSE);
}

static gboolean
is_below (const char *name, const char *domain)
{
  gsize extra = strlen (name) - strlen (domain);

  return g_str_has_suffix (name, domain) && extra > 1 && name[extra - 1] == '.';
}

/* Names that only a network nearby can answer for. */
static gboolean
is_local_name (const char *name)
{
  for (const char *const *domain = VMCTL_ARGV ("localhost", "local", "internal", "home.arpa");
       *domain != NULL; domain++)
    if (is_below (name, *domain))
      return TRUE;
  return strchr (name, '.') == NULL;
}

/* @address is NULL for a name. */
static gboolean
covers_host (const Entry *entry, const char *name, const VmctlAddress *address)
{
  const VmctlRule *rule = &entry->rule;

  switch (rule->kind)
    {
    case VMCTL_RULE_HOST:
      return address == NULL && g_str_equal (name, rule->name);
    /* The host's loopback is opened only by name. */
    case VMCTL_RULE_DOMAIN:
      return address == NULL && is_below (name, rule->name)
             && (entry->given->deny || !g_str_equal (name, VMCTL_HOST_LOOPBACK));
    case VMCTL_RULE_NETWORK:
      return address != NULL && vmctl_address_in_network (address, &rule->network, rule->bits);
    default:
      return address != NULL ? vmctl_address_is_public (address) : !is_local_name (name);
    }
}

static gboolean
covers_port (const Entry *entry, guint16 port)
{
  if (entry->rule.port != 0)
    return port == entry->rule.port;
  return entry->given->deny || port == VMCTL_HTTP_PORT || port == VMCTL_HTTPS_PORT;
}

static VmctlVerdict
verdict_of (const Entry *entry)
{
  return (VmctlVerdict){ !entry->given->deny, entry->given->written, entry->given->source,
                         entry->given->trusted };
}

VmctlVerdict
vmctl_policy_decide (const VmctlPolicy *policy, const char *host, guint16 port)
{
  VmctlAddress address;
  gboolean is_address = vmctl_address_parse (host, &address);
  VmctlVerdict verdict = { 0 };

  VMCTL_FOREACH (Entry, entry, policy)
    {
      if (!covers_host (entry, host, is_address ? &address : NULL) || !covers_port (entry, port))
        continue;
      if (entry->given->deny)
        return verdict_of (entry);
      if (!verdict.allowed || entry->given->trusted)
        verdict = verdict_of (entry);
    }
  verdict.any_address |= is_address || g_str_equal (host, VMCTL_HOST_LOOPBACK);
  return verdict;
}

VmctlVerdict
vmctl_policy_decide_lookup (const VmctlPolicy *policy, const char *name)
{
  VmctlVerdict verdict = vmctl_policy_decide (policy, name, VMCTL_HTTPS_PORT);

  VMCTL_FOREACH (Entry, entry, policy)
    if (!verdict.allowed && !entry->given->deny && covers_host (entry, name, NULL))
      verdict = vmctl_policy_decide (policy, name,
                                     entry->rule.port != 0 ? entry->rule.port : VMCTL_HTTP_PORT);
  return verdict;
}

VmctlVerdict
vmctl_policy_decide_resolved (const VmctlPolicy *policy, const char *host, guint16 port,
                              const VmctlAddress *address)
{
  VmctlVerdict verdict = vmctl_policy_decide (policy, host, port);
  gboolean is_named = verdict.any_address || vmctl_address_is_public (address);

  if (!verdict.allowed)
    return verdict;
  VMCTL_FOREACH (Entry, entry, policy)
    {
      /* The name's rule has chosen the port, so the address's need not. */
      if (entry->rule.kind != VMCTL_RULE_NETWORK || !covers_host (entry, NULL, address)
          || (entry->rule.port != 0 && entry->rule.port != port))
        continue;
      if (entry->given->deny)
        return verdict_of (entry);
      is_named = TRUE;
    }
  return is_named ? verdict : (VmctlVerdict){ 0 };
}

char *
vmctl_policy_suggest (const char *host, guint16 port)
{
  return vmctl_host_with_port (host,
                               port == VMCTL_HTTP_PORT || port == VMCTL_HTTPS_PORT ? 0 : port);
}

VmctlPolicyCheck *
vmctl_policy_check (const VmctlNetwork *network, const VmctlRule *destination)
{
  g_autoptr (VmctlPolicy) policy = vmctl_policy_new ();
  g_autofree char *host = vmctl_rule_host (destination);
  guint16 port = destination->port != 0 ? destination->port : VMCTL_HTTPS_PORT;

  vmctl_policy_apply (policy, &network->gateway);

  VmctlVerdict verdict = vmctl_policy_decide (policy, host, port);
  g_autofree char *fix = verdict.rule == NULL ? vmctl_policy_suggest (host, port) : NULL;

  return vmctl_policy_check_copy (&(VmctlPolicyCheck){
      host, port, verdict.allowed ? VMCTL_ALLOW : VMCTL_DENY, verdict.rule, verdict.source, fix });
}
