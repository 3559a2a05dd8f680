/* The rules that would allow what a network policy has refused. */
#include "net/policy.h"
#include "net/url-path.h"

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
