/* Puts a network under the computer's policy. */
#include "net/mandate.h"

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "net/compose.h"
#include "net/policy.h"
#include "net/rule-sets.h"

#define DEFAULT_PROXY_PORT 1080

/* The user decides what their mirrors are, so those count only for a deny. */
static gboolean
expand (const GPtrArray *given, gboolean deny, VmctlLayer *template, GPtrArray *rules,
        GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_mandate_store_new ();

  VMCTL_FOREACH (VmctlMandateRule, each, given)
    {
      g_autoptr (VmctlNetwork) network = vmctl_network_new ();

      network->ignores_mirrors = TRUE;
      if (!vmctl_network_add_rule (network, store, NULL, each->written, deny, NULL, error))
        {
          g_prefix_error (error, "%s: ", each->source);
          return vmctl_mandate_blame (error);
        }
      network->ignores_mirrors = FALSE;
      if (deny && *each->written == '@')
        vmctl_network_add_rule (network, store, template, each->written, TRUE, NULL, NULL);

      g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

      VMCTL_FOREACH (VmctlPolicyRule, entry, network->gateway.rules)
        if (g_hash_table_add (seen, (gpointer) entry->rule))
          g_ptr_array_add (rules, vmctl_mandate_rule_copy (&(VmctlMandateRule){
                                      entry->rule, each->written, each->source }));
    }
  return TRUE;
}

VmctlMandate *
vmctl_mandate_from_file (const VmctlMandateFile *file, VmctlLayer *template, gboolean for_build,
                         GError **error)
{
  g_autoptr (VmctlMandate) mandate = vmctl_mandate_copy (
      &(VmctlMandate){ VMCTL_MANDATE_PATH, file->digest,
                       .allow_only_source = file->allow_only_source, .log = file->log });
  g_autoptr (GPtrArray) bounds = vmctl_list_new (&vmctl_mandate_rule_type);
  /* The rules for builds are checked even where they don't count. */
  g_autoptr (GPtrArray) unused = vmctl_list_new (&vmctl_mandate_rule_type);

  if (!expand (file->deny, TRUE, template, mandate->deny, error)
      || (file->allow_only != NULL && !expand (file->allow_only, FALSE, NULL, bounds, error))
      || !expand (file->for_builds, FALSE, NULL, for_build ? bounds : unused, error))
    return NULL;
  if (file->allow_only != NULL)
    mandate->allow_only = g_steal_pointer (&bounds);
  VMCTL_FOREACH (VmctlRequirement, requirement, file->required)
    {
      g_autofree char *text = vmctl_requirement_describe (requirement);

      vmctl_strv_add (&mandate->required, text);
    }
  return g_steal_pointer (&mandate);
}

static VmctlLeft
measure_bounds (const GPtrArray *bounds, const VmctlRule *allow)
{
  VmctlLeft left = VMCTL_LEFT_NONE;
  VmctlRule bound;

  VMCTL_FOREACH (VmctlMandateRule, each, bounds)
    if (vmctl_rule_parse (each->rule, &bound, NULL))
      {
        if (vmctl_rule_contains (&bound, FALSE, allow))
          return VMCTL_LEFT_ALL;
        /* A name that the mandate gives exactly may be at any address. */
        if (vmctl_rule_overlaps (&bound, FALSE, allow)
            || (allow->kind == VMCTL_RULE_VIA && bound.kind == VMCTL_RULE_HOST))
          left = VMCTL_LEFT_PART;
      }
  return left;
}

static VmctlLeft
measure_rule (const VmctlMandate *mandate, const VmctlRule *allow, const char **source)
{
  VmctlLeft left =
      mandate->allow_only != NULL ? measure_bounds (mandate->allow_only, allow) : VMCTL_LEFT_ALL;
  VmctlRule deny;

  *source = mandate->allow_only_source;
  VMCTL_FOREACH (VmctlMandateRule, each, mandate->deny)
    if (vmctl_rule_parse (each->rule, &deny, NULL) && vmctl_rule_overlaps (&deny, TRUE, allow))
      {
        if (vmctl_rule_contains (&deny, TRUE, allow))
          {
            *source = each->source;
            return VMCTL_LEFT_NONE;
          }
        if (left == VMCTL_LEFT_ALL)
          *source = each->source;
        left = MIN (left, VMCTL_LEFT_PART);
      }
  return left;
}

VmctlLeft
vmctl_mandate_measure (const VmctlMandate *mandate, const GPtrArray *rules, const char *written,
                       const char **source)
{
  VmctlLeft least = VMCTL_LEFT_ALL;
  VmctlLeft most = VMCTL_LEFT_NONE;
  VmctlRule allow;

  VMCTL_FOREACH (VmctlPolicyRule, entry, rules)
    if (!entry->deny && g_str_equal (entry->written, written)
        && vmctl_rule_parse (entry->rule, &allow, NULL))
      {
        const char *line = NULL;
        VmctlLeft left = measure_rule (mandate, &allow, &line);

        if (left < least)
          *source = line;
        least = MIN (least, left);
        most = MAX (most, left);
      }
  return least >= most ? least : VMCTL_LEFT_PART;
}

/* The first entry of each allow, as it was written. */
static GPtrArray *
list_allowances (const GPtrArray *rules)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *firsts = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlPolicyRule, entry, rules)
    if (!entry->deny && g_hash_table_add (seen, (gpointer) entry->written))
      g_ptr_array_add (firsts, entry);
  return firsts;
}

gboolean
vmctl_mandate_check_amendment (const VmctlMandate *mandate, const GPtrArray *rules, GError **error)
{
  g_autoptr (GPtrArray) allowances = list_allowances (rules);
  const char *source = NULL;

  VMCTL_FOREACH (VmctlPolicyRule, entry, allowances)
    if (mandate != NULL
        && vmctl_mandate_measure (mandate, rules, entry->written, &source) == VMCTL_LEFT_NONE)
      return vmctl_fail (error, PERMISSION_DENIED,
                         VMCTL_MANDATE_NAME " forbids '%s' (%s)\nNothing was allowed. Only the "
                                            "computer's administrator can change that.",
                         entry->written, source);
  return TRUE;
}

static void
add_notices (VmctlNetwork *network)
{
  g_autoptr (GPtrArray) allowances = list_allowances (network->gateway.rules);

  VMCTL_FOREACH (VmctlPolicyRule, entry, allowances)
    {
      const char *source = NULL;
      VmctlLeft left = vmctl_mandate_measure (network->gateway.mandate, network->gateway.rules,
                                              entry->written, &source);

      if (left == VMCTL_LEFT_ALL)
        continue;

      g_autofree char *notice = g_strdup_printf (
          VMCTL_MANDATE_NAME " %s %s'%s' (%s)", left == VMCTL_LEFT_NONE ? "forbids" : "narrows",
          entry->implied ? "the hosts of the secret " : "", entry->written, source);

      vmctl_strv_add (&network->notices, notice);
    }
}

/* So the log doesn't say that they were allowed. A rule for requests stays, since it also limits
 * what a secret allows at its host, and so does one that may lift a deny. */
static void
drop_void_rules (VmctlNetwork *network)
{
  GPtrArray *rules = network->gateway.rules;
  const char *source = NULL;
  VmctlRule allow;

  for (guint i = rules->len; !network->gateway.amend && i-- > 0;)
    {
      const VmctlPolicyRule *entry = rules->pdata[i];

      if (!entry->deny && vmctl_rule_parse (entry->rule, &allow, NULL)
          && !vmctl_rule_is_for_requests (&allow)
          && measure_rule (network->gateway.mandate, &allow, &source) == VMCTL_LEFT_NONE)
        g_ptr_array_remove_index (rules, i);
    }
}

/* The proxy would get all of the guest's traffic. It need not be under allow-only, since the guest
 * could then reach it by itself. */
static gboolean
check_proxy (const VmctlMandate *mandate, const char *url, GError **error)
{
  g_autoptr (GUri) uri = url != NULL ? g_uri_parse (url, G_URI_FLAGS_HAS_PASSWORD, NULL) : NULL;
  g_autofree char *host = uri != NULL ? vmctl_host_normalize (g_uri_get_host (uri)) : NULL;

  if (host == NULL)
    return TRUE;

  g_autoptr (VmctlPolicy) policy = vmctl_policy_new ();
  VmctlMandate denies = { mandate->path, mandate->digest, mandate->deny };
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  int port = g_uri_get_port (uri) > 0 ? g_uri_get_port (uri) : DEFAULT_PROXY_PORT;

  vmctl_policy_apply (policy, &(VmctlGatewayRequest){ none, .mandate = &denies });

  VmctlVerdict verdict = vmctl_policy_decide (policy, host, (guint16) port);

  return !verdict.is_mandated
         || vmctl_fail (error, INVALID_ARGUMENT,
                        VMCTL_MANDATE_NAME " forbids the proxy %s (%s)\nUnset http_proxy, "
                                           "https_proxy and all_proxy, or name another proxy.",
                        host, verdict.source);
}

gboolean
vmctl_network_obey_mandate (VmctlNetwork *network, VmctlLayer *template, gboolean for_build,
                            GError **error)
{
  g_autoptr (VmctlMandateFile) file = vmctl_mandate_file_load (error);
  VmctlGatewayRequest *gateway = &network->gateway;

  if (file == NULL || file->digest == NULL)
    return file != NULL;
  gateway->mandate = vmctl_mandate_from_file (file, template, for_build, error);
  if (gateway->mandate == NULL
      || (gateway->amend
          && !vmctl_mandate_check_amendment (gateway->mandate, gateway->rules, error))
      || (gateway->proxies != NULL
          && !(check_proxy (gateway->mandate, gateway->proxies->http, error)
               && check_proxy (gateway->mandate, gateway->proxies->https, error))))
    return FALSE;
  add_notices (network);
  drop_void_rules (network);
  return TRUE;
}
