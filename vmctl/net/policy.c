/* A network policy. */
#include "net/policy.h"

#include "net/reading.h"
#include "net/rule-sets.h"
#include "net/url-path.h"

typedef struct
{
  VmctlRule rule;
  VmctlPolicyRule *given;
} Entry;

/* A connection or a request passes only if both lists of Entry let it. */
struct VmctlPolicy
{
  GPtrArray *own;
  GPtrArray *mandated;
  VmctlMandate *mandate; /* May be NULL. */
};

static void
free_entry (gpointer entry)
{
  vmctl_policy_rule_free (((Entry *) entry)->given);
  g_free (entry);
}

VmctlPolicy *
vmctl_policy_new (void)
{
  VmctlPolicy policy = { g_ptr_array_new_with_free_func (free_entry),
                         g_ptr_array_new_with_free_func (free_entry) };

  return g_memdup2 (&policy, sizeof policy);
}

void
vmctl_policy_free (VmctlPolicy *policy)
{
  g_ptr_array_unref (policy->own);
  g_ptr_array_unref (policy->mandated);
  vmctl_mandate_free (policy->mandate);
  g_free (policy);
}

/* Removes each deny that is, word for word, the @allowed rule or preset. FALSE if there is none. */
static gboolean
lift_denials (GPtrArray *entries, const VmctlPolicyRule *allowed)
{
  guint before = entries->len;

  for (guint i = before; i-- > 0;)
    {
      const VmctlPolicyRule *given = ((const Entry *) entries->pdata[i])->given;

      if (given->deny
          && (g_str_equal (given->rule, allowed->rule)
              || (given->written != NULL && g_strcmp0 (given->written, allowed->written) == 0)))
        g_ptr_array_remove_index (entries, i);
    }
  return entries->len < before;
}

static Entry *
add_entry (GPtrArray *entries, const VmctlPolicyRule *given)
{
  Entry entry = { .given = vmctl_policy_rule_copy (given) };
  gboolean valid = vmctl_rule_parse (given->rule, &entry.rule, NULL);

  /* To go on without a deny rule would be to allow more than was asked. */
  g_assert (valid && entry.rule.kind != VMCTL_RULE_PRESET);
  g_ptr_array_add (entries, g_memdup2 (&entry, sizeof entry));
  return entries->pdata[entries->len - 1];
}

static void
add_mandated (VmctlPolicy *policy, const GPtrArray *rules, gboolean deny)
{
  VMCTL_FOREACH (VmctlMandateRule, each, rules)
    add_entry (policy->mandated,
               &(VmctlPolicyRule){ each->rule, deny, FALSE, each->written, each->source });
}

void
vmctl_policy_apply (VmctlPolicy *policy, const VmctlGatewayRequest *request)
{
  VMCTL_FOREACH (VmctlPolicyRule, given, request->rules)
    {
      gboolean lifts = request->amend && !given->deny && lift_denials (policy->own, given);

      add_entry (policy->own, given)->given->only_adds |= lifts;
    }
  if (request->mandate == NULL)
    return;
  vmctl_mandate_free (policy->mandate);
  policy->mandate = vmctl_mandate_copy (request->mandate);
  g_ptr_array_set_size (policy->mandated, 0);
  add_mandated (policy, policy->mandate->deny, TRUE);
  if (policy->mandate->allow_only != NULL)
    add_mandated (policy, policy->mandate->allow_only, FALSE);
}

GPtrArray *
vmctl_policy_list_rules (const VmctlPolicy *policy)
{
  GPtrArray *rules = g_ptr_array_new ();

  VMCTL_FOREACH (Entry, entry, policy->own)
    g_ptr_array_add (rules, entry->given);
  return rules;
}

VmctlMandate *
vmctl_policy_get_mandate (const VmctlPolicy *policy)
{
  return policy->mandate;
}

gboolean
vmctl_policy_has_request_rules (const VmctlPolicy *policy)
{
  VMCTL_FOREACH (Entry, entry, policy->own)
    if (vmctl_rule_is_for_requests (&entry->rule))
      return TRUE;
  VMCTL_FOREACH (Entry, entry, policy->mandated)
    if (vmctl_rule_is_for_requests (&entry->rule) && policy->own->len > 0)
      return TRUE;
  return FALSE;
}

char *
vmctl_policy_describe (const VmctlPolicy *policy)
{
  GString *text = g_string_new (policy->mandate != NULL ? policy->mandate->digest : NULL);

  VMCTL_FOREACH (Entry, entry, policy->own)
    g_string_append_printf (text, "%d%d %s\n", entry->given->deny, entry->given->trusted,
                            entry->given->rule);
  return g_string_free (text, FALSE);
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
      return address == NULL && vmctl_name_is_below (name, rule->name)
             && (entry->given->deny || !g_str_equal (name, VMCTL_HOST_LOOPBACK));
    case VMCTL_RULE_NETWORK:
      return address != NULL && vmctl_address_in_network (address, &rule->network, rule->bits);
    case VMCTL_RULE_VIA:
      return FALSE;
    default:
      return address != NULL ? vmctl_address_is_public (address) : !vmctl_name_is_local (name);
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
find_entries (const GPtrArray *all, const char *host, guint16 port)
{
  VmctlAddress address;
  gboolean is_address = vmctl_address_parse (host, &address);
  GPtrArray *found = g_ptr_array_new ();
  gboolean is_displaced = FALSE;

  VMCTL_FOREACH (Entry, entry, all)
    if (covers_host (entry, host, is_address ? &address : NULL))
      {
        is_displaced |= displaces_implied (entry, host, port);
        if (covers_port (entry, port))
          g_ptr_array_add (found, entry);
      }
  for (guint i = found->len; is_displaced && i-- > 0;)
    {
      const Entry *entry = found->pdata[i];

      /* A provider's own requests are no more than its agent needs, and so stay. */
      if (entry->given->implied && !vmctl_rule_is_for_requests (&entry->rule))
        g_ptr_array_remove_index (found, i);
    }
  return found;
}

/* With @is_open, what no entry of @all denies is allowed. */
static VmctlVerdict
decide_connection (const GPtrArray *all, gboolean is_open, const char *host, guint16 port)
{
  g_autoptr (GPtrArray) entries = find_entries (all, host, port);
  const Entry *chosen = NULL;
  gboolean allows_all = is_open;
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

  VmctlVerdict verdict = chosen != NULL ? verdict_of (chosen) : (VmctlVerdict){ is_open };

  verdict.is_inspected = verdict.allowed && (deny != NULL || !allows_all);
  verdict.inspecting_deny = deny != NULL ? deny->given->written : NULL;
  verdict.any_address = is_trusted || vmctl_address_parse (host, &(VmctlAddress){ 0 })
                        || g_str_equal (host, VMCTL_HOST_LOOPBACK);
  return verdict;
}

/* Makes the mandate's refusal name its cause, even where that is the lack of a rule. */
static VmctlVerdict
blame_mandate (const VmctlPolicy *policy, VmctlVerdict refusal)
{
  refusal.is_mandated = TRUE;
  if (refusal.rule == NULL && policy->mandate->allow_only != NULL)
    {
      refusal.rule = "allow-only";
      refusal.source = policy->mandate->allow_only_source;
    }
  return refusal;
}

VmctlVerdict
vmctl_policy_decide (const VmctlPolicy *policy, const char *host, guint16 port)
{
  VmctlVerdict verdict = decide_connection (policy->own, FALSE, host, port);

  if (policy->mandate == NULL)
    return verdict;

  /* Port 0 asks only for the denies of all ports. */
  VmctlVerdict limit = decide_connection (
      policy->mandated, policy->mandate->allow_only == NULL || port == 0, host, port);

  if (!limit.allowed)
    return blame_mandate (policy, limit);
  verdict.is_inspected |= verdict.allowed && limit.is_inspected;
  verdict.mandate_inspects = limit.is_inspected;
  return verdict;
}

/* Whether @rule covers the request only as a POST that reads. An ambiguous @path is NULL. */
static gboolean
may_read_by_post (const VmctlRule *rule, const char *method, const char *path)
{
  return (rule->methods & vmctl_rule_method_bit ("READ")) != 0 && g_str_equal (method, "POST")
         && (path == NULL || vmctl_reading_is_possible (path));
}

static VmctlVerdict
decide_request (const GPtrArray *all, gboolean is_open, const VmctlHttpRequest *request)
{
  g_autoptr (GPtrArray) entries = find_entries (all, request->host, request->port);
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
  if (denies_paths && path == NULL)
    return refusal;
  if (by_method == NULL && by_path == NULL)
    return is_open ? (VmctlVerdict){ TRUE, .needs_normal_path = denies_paths } : refusal;

  VmctlVerdict verdict = verdict_of (by_method != NULL ? by_method : by_path);

  verdict.needs_normal_path = denies_paths || by_method == NULL;
  return verdict;
}

VmctlVerdict
vmctl_policy_decide_request (const VmctlPolicy *policy, const VmctlHttpRequest *request)
{
  VmctlVerdict verdict = decide_request (policy->own, FALSE, request);

  if (policy->mandate == NULL)
    return verdict;

  VmctlVerdict limit =
      decide_request (policy->mandated, policy->mandate->allow_only == NULL, request);

  verdict.needs_normal_path |= verdict.allowed && limit.needs_normal_path;
  if (limit.allowed)
    return verdict;
  /* No body makes up for the session's own refusal. */
  limit.needs_body &= verdict.allowed || verdict.needs_body;
  return blame_mandate (policy, limit);
}

VmctlVerdict
vmctl_policy_decide_lookup (const VmctlPolicy *policy, const char *name)
{
  VmctlVerdict verdict = vmctl_policy_decide (policy, name, VMCTL_HTTPS_PORT);

  VMCTL_FOREACH (Entry, entry, policy->own)
    if (!verdict.allowed && !entry->given->deny && covers_host (entry, name, NULL))
      verdict = vmctl_policy_decide (policy, name,
                                     entry->rule.port != 0 ? entry->rule.port : VMCTL_HTTP_PORT);
  return verdict;
}

const char *
vmctl_policy_find_exact (const VmctlPolicy *policy, const char *name)
{
  const char *found = NULL;

  VMCTL_FOREACH (Entry, entry, policy->own)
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

/* With @is_named, @address needs no allow among @all. */
static VmctlVerdict
decide_address (const GPtrArray *all, gboolean is_named, const char *host, guint16 port,
                const VmctlAddress *address)
{
  gboolean is_address = vmctl_address_parse (host, &(VmctlAddress){ 0 });

  VMCTL_FOREACH (Entry, entry, all)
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
  return (VmctlVerdict){ is_named || vmctl_address_is_public (address) };
}

/* A host that the mandate gives exactly may be at any address. Below a wildcard, anyone who can
 * add a name could choose the address. */
static VmctlVerdict
limit_address (const VmctlPolicy *policy, const char *host, guint16 port,
               const VmctlAddress *address)
{
  g_autoptr (GPtrArray) entries = find_entries (policy->mandated, host, port);
  gboolean is_named = policy->mandate->allow_only == NULL;

  VMCTL_FOREACH (Entry, entry, entries)
    is_named |= !entry->given->deny
                && (entry->rule.kind == VMCTL_RULE_HOST || entry->rule.kind == VMCTL_RULE_NETWORK);

  /* Any name can lead to the host's loopback, with a `via:`. */
  VmctlVerdict as_loopback = decide_connection (policy->mandated, TRUE, VMCTL_HOST_LOOPBACK, port);

  return vmctl_address_is_loopback (address) && !as_loopback.allowed
             ? as_loopback
             : decide_address (policy->mandated, is_named, host, port, address);
}

VmctlVerdict
vmctl_policy_decide_resolved (const VmctlPolicy *policy, const char *host, guint16 port,
                              const VmctlAddress *address)
{
  VmctlVerdict verdict = vmctl_policy_decide (policy, host, port);

  if (!verdict.allowed)
    return verdict;

  VmctlVerdict own = decide_address (policy->own, verdict.any_address, host, port, address);
  VmctlVerdict limit =
      policy->mandate != NULL ? limit_address (policy, host, port, address) : verdict;

  if (!limit.allowed)
    return blame_mandate (policy, limit);
  return own.allowed ? verdict : own;
}

char *
vmctl_policy_suggest_exact (const VmctlPolicy *policy, const char *host)
{
  VmctlVerdict verdict = vmctl_policy_decide_lookup (policy, host);

  VMCTL_FOREACH (Entry, entry, policy->own)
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
