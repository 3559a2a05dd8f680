/* A network policy. */
#include "net/policy.h"

#include "base/program.h"
#include "net/reading.h"
#include "net/url-path.h"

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

/* Removes each deny that is, word for word, the @allowed rule or preset. FALSE if there is none. */
static gboolean
lift_denials (VmctlPolicy *policy, const VmctlPolicyRule *allowed)
{
  guint before = policy->len;

  for (guint i = before; i-- > 0;)
    {
      const VmctlPolicyRule *given = ((const Entry *) policy->pdata[i])->given;

      if (given->deny
          && (g_str_equal (given->rule, allowed->rule)
              || (given->written != NULL && g_strcmp0 (given->written, allowed->written) == 0)))
        g_ptr_array_remove_index (policy, i);
    }
  return policy->len < before;
}

void
vmctl_policy_apply (VmctlPolicy *policy, const VmctlGatewayRequest *request)
{
  VMCTL_FOREACH (VmctlPolicyRule, given, request->rules)
    {
      Entry entry = { .given = vmctl_policy_rule_copy (given) };
      gboolean valid = vmctl_rule_parse (given->rule, &entry.rule, NULL);

      /* To go on without a deny rule would be to allow more than was asked. */
      g_assert (valid && entry.rule.kind != VMCTL_RULE_PRESET);
      if (request->amend && !given->deny)
        entry.given->only_adds |= lift_denials (policy, given);
      g_ptr_array_add (policy, g_memdup2 (&entry, sizeof entry));
    }
}

GPtrArray *
vmctl_policy_list_rules (const VmctlPolicy *policy)
{
  GPtrArray *rules = g_ptr_array_new ();

  VMCTL_FOREACH (Entry, entry, policy)
    g_ptr_array_add (rules, entry->given);
  return rules;
}

gboolean
vmctl_policy_has_request_rules (const VmctlPolicy *policy)
{
  VMCTL_FOREACH (Entry, entry, policy)
    if (vmctl_rule_is_for_requests (&entry->rule))
      return TRUE;
  return FALSE;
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
    case VMCTL_RULE_VIA:
      return FALSE;
    default:
      return address != NULL ? vmctl_address_is_public (address) : !is_local_name (name);
    }
}

static gboolean
covers_port (const Entry *entry, guint16 port)
{
  if (entry->rule.port != 0)
    return port == entry->rule.port;
  return entry->given->deny || VMCTL_IS_WEB_PORT (port);
}

static VmctlVerdict
verdict_of (const Entry *entry)
{
  return (VmctlVerdict){ !entry->given->deny, entry->given->written, entry->given->source };
}

/* Whether the allow that a secret implies must yield to @entry, which covers the secret's host. A
 * rule for every public host doesn't mean the model's, and each port of the loopback is another
 * program's. */
static gboolean
displaces_implied (const Entry *entry, const char *host, guint16 port)
{
  return vmctl_rule_is_for_requests (&entry->rule) && !entry->given->deny
         && !entry->given->only_adds && entry->rule.kind != VMCTL_RULE_PUBLIC
         && (covers_port (entry, port) || !g_str_equal (host, VMCTL_HOST_LOOPBACK));
}

/* The entries that hold for one host and port, in their order. */
static GPtrArray *
find_entries (const VmctlPolicy *policy, const char *host, guint16 port)
{
  VmctlAddress address;
  gboolean is_address = vmctl_address_parse (host, &address);
  GPtrArray *found = g_ptr_array_new ();
  gboolean is_displaced = FALSE;

  VMCTL_FOREACH (Entry, entry, policy)
    if (covers_host (entry, host, is_address ? &address : NULL))
      {
        is_displaced |= displaces_implied (entry, host, port);
        if (covers_port (entry, port))
          g_ptr_array_add (found, entry);
      }
  for (guint i = found->len; is_displaced && i-- > 0;)
    if (((const Entry *) found->pdata[i])->given->implied)
      g_ptr_array_remove_index (found, i);
  return found;
}

VmctlVerdict
vmctl_policy_decide (const VmctlPolicy *policy, const char *host, guint16 port)
{
  g_autoptr (GPtrArray) entries = find_entries (policy, host, port);
  const Entry *chosen = NULL;
  gboolean allows_all = FALSE;
  const Entry *deny = NULL;
  gboolean is_trusted = FALSE;

  VMCTL_FOREACH (Entry, entry, entries)
    {
      gboolean is_whole = !vmctl_rule_is_for_requests (&entry->rule);

      if (entry->given->deny && is_whole)
        return verdict_of (entry);
      if (entry->given->deny)
        {
          deny = entry;
          continue;
        }
      if (chosen == NULL || (is_whole && (!allows_all || entry->given->trusted)))
        chosen = entry;
      allows_all |= is_whole;
      is_trusted |= entry->given->trusted;
    }

  VmctlVerdict verdict = chosen != NULL ? verdict_of (chosen) : (VmctlVerdict){ 0 };

  verdict.is_inspected = verdict.allowed && (deny != NULL || !allows_all);
  verdict.inspecting_deny = deny != NULL ? deny->given->written : NULL;
  verdict.any_address = is_trusted || vmctl_address_parse (host, &(VmctlAddress){ 0 })
                        || g_str_equal (host, VMCTL_HOST_LOOPBACK);
  return verdict;
}

/* Whether @rule covers the request only as a POST that reads. An ambiguous @path is NULL. */
static gboolean
may_read_by_post (const VmctlRule *rule, const char *method, const char *path)
{
  return (rule->methods & vmctl_rule_method_bit ("READ")) != 0 && g_str_equal (method, "POST")
         && (path == NULL || vmctl_reading_is_possible (path));
}

VmctlVerdict
vmctl_policy_decide_request (const VmctlPolicy *policy, const VmctlHttpRequest *request)
{
  g_autoptr (GPtrArray) entries = find_entries (policy, request->host, request->port);
  g_autofree char *path = vmctl_url_path_normalize (request->path);
  const Entry *by_method = NULL;
  const Entry *by_path = NULL;
  gboolean denies_paths = FALSE;
  VmctlVerdict refusal = { 0 };

  VMCTL_FOREACH (Entry, entry, entries)
    {
      const VmctlRule *rule = &entry->rule;
      gboolean is_named = vmctl_rule_names_method (rule, request->method);

      if (!is_named && !may_read_by_post (rule, request->method, path))
        continue;

      gboolean is_for_any_path =
          is_named && (*rule->path == '\0' || g_str_equal (rule->path, VMCTL_ANY_PATH));

      if (entry->given->deny
          && (is_for_any_path || (path != NULL && vmctl_url_path_may_match (rule->path, path))))
        return verdict_of (entry);
      refusal.is_ambiguous |= !is_for_any_path && path == NULL;
      if (entry->given->deny)
        denies_paths = TRUE;
      else if (is_for_any_path)
        by_method = by_method != NULL ? by_method : entry;
      else if (by_path != NULL || path == NULL || !vmctl_url_path_must_match (rule->path, path))
        continue;
      else if (is_named || request->only_reads)
        by_path = entry;
      else
        refusal.needs_body = TRUE;
    }
  if ((by_method == NULL && by_path == NULL) || (denies_paths && path == NULL))
    return refusal;

  VmctlVerdict verdict = verdict_of (by_method != NULL ? by_method : by_path);

  verdict.needs_normal_path = denies_paths || by_method == NULL;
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

const char *
vmctl_policy_find_exact (const VmctlPolicy *policy, const char *name)
{
  const char *found = NULL;

  VMCTL_FOREACH (Entry, entry, policy)
    {
      const VmctlRule *rule = &entry->rule;

      if (entry->given->deny || rule->kind != VMCTL_RULE_HOST || !g_str_equal (rule->name, name))
        continue;

      gboolean holds = rule->port != 0
                           ? vmctl_policy_decide (policy, name, rule->port).allowed
                           : vmctl_policy_decide (policy, name, VMCTL_HTTPS_PORT).allowed
                                 || vmctl_policy_decide (policy, name, VMCTL_HTTP_PORT).allowed;

      if (holds && (found == NULL || *found == '@'))
        found = entry->given->written;
    }
  return found;
}

VmctlVerdict
vmctl_policy_decide_resolved (const VmctlPolicy *policy, const char *host, guint16 port,
                              const VmctlAddress *address)
{
  VmctlVerdict verdict = vmctl_policy_decide (policy, host, port);
  gboolean is_address = vmctl_address_parse (host, &(VmctlAddress){ 0 });
  gboolean is_named = verdict.any_address || vmctl_address_is_public (address);

  if (!verdict.allowed)
    return verdict;
  VMCTL_FOREACH (Entry, entry, policy)
    {
      const VmctlRule *rule = &entry->rule;

      /* The name's rule has chosen the port, so the address's need not. */
      if ((rule->kind != VMCTL_RULE_NETWORK && rule->kind != VMCTL_RULE_VIA)
          || !vmctl_address_in_network (address, &rule->network, rule->bits)
          || (rule->port != 0 && rule->port != port))
        continue;
      /* Requests are matched by the host that they name, so a name would get around such a deny. */
      if (entry->given->deny && !(is_address && vmctl_rule_is_for_requests (rule)))
        return verdict_of (entry);
      is_named |= !vmctl_rule_is_for_requests (rule);
    }
  return is_named ? verdict : (VmctlVerdict){ 0 };
}

char *
vmctl_policy_suggest (const char *host, guint16 port)
{
  return vmctl_host_with_port (host, VMCTL_IS_WEB_PORT (port) ? 0 : port);
}

/* The name alone means both of the web's ports, and so would end the other port's inspection. */
char *
vmctl_policy_suggest_connection (const VmctlPolicy *policy, const char *host, guint16 port)
{
  guint16 other = port == VMCTL_HTTP_PORT ? VMCTL_HTTPS_PORT : VMCTL_HTTP_PORT;

  return vmctl_policy_decide (policy, host, other).is_inspected ? vmctl_host_with_port (host, port)
                                                                : vmctl_policy_suggest (host, port);
}

char *
vmctl_policy_suggest_exact (const VmctlPolicy *policy, const char *host)
{
  VmctlVerdict verdict = vmctl_policy_decide_lookup (policy, host);

  VMCTL_FOREACH (Entry, entry, policy)
    if (verdict.is_inspected && entry->given->written == verdict.rule
        && vmctl_rule_is_for_requests (&entry->rule))
      {
        VmctlRule rule = entry->rule;

        rule.kind = VMCTL_RULE_HOST;
        g_strlcpy (rule.name, host, sizeof rule.name);
        return vmctl_rule_print (&rule);
      }
  return g_strdup (host);
}

char *
vmctl_policy_suggest_address (const VmctlPolicy *policy, const char *host, guint16 port,
                              const VmctlAddress *address)
{
  g_autofree char *text = vmctl_address_print (address);
  g_autofree char *rule = vmctl_policy_suggest (text, port);

  if (vmctl_address_is_in_vpn_pool (address))
    return g_strdup ("via:" VMCTL_VPN_POOL);
  /* The address's own rule would let the guest reach the server uninspected. */
  return g_strconcat (vmctl_policy_decide (policy, host, port).is_inspected ? "via:" : "", rule,
                      NULL);
}

char *
vmctl_policy_suggest_request (const VmctlHttpRequest *request)
{
  g_autofree char *place = vmctl_policy_suggest (request->host, request->port);
  g_autofree char *path = vmctl_url_path_normalize (request->path);
  g_autofree char *pattern = path != NULL ? vmctl_url_path_to_pattern (path) : NULL;
  VmctlRule rule;

  if (pattern == NULL || !vmctl_rule_parse (place, &rule, NULL)
      || g_strlcpy (rule.path, pattern, sizeof rule.path) >= sizeof rule.path)
    return NULL;
  rule.methods = vmctl_rule_method_bit (request->method) & ~vmctl_rule_method_bit ("READ");
  return vmctl_rule_print (&rule);
}
