/* What a network would do with one connection or request. */
#include "net/policy-check.h"

#include "base/error.h"
#include "net/policy.h"

#define FORM "^(?:([A-Z]+) +)?(?:(https?)://)?([^/\\s]+)(/[^\\s?#]*)?\\S*\\z"
#define ADVICE "Give HOST[:PORT], or a request like 'GET example.com/docs/index.html'."

VmctlPolicyCheck *
vmctl_policy_check_parse (const char *text, GError **error)
{
  g_auto (GStrv) parts = g_regex_split_simple (FORM, text, G_REGEX_RAW, 0);
  VmctlRule rule;

  if (g_strv_length (parts) < 5 && !vmctl_rule_parse (text, &rule, error))
    return NULL;
  if (g_strv_length (parts) < 5
      || (vmctl_rule_parse (text, &rule, NULL) && !vmctl_rule_names_one_host (&rule)))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is more than one host or request\n" ADVICE, text);
  if (!vmctl_rule_parse (parts[3], &rule, error))
    return NULL;
  if (!vmctl_rule_is_one_host (&rule))
    return vmctl_fail_null (error, INVALID_ARGUMENT, "'%s' is more than one host\n" ADVICE,
                            parts[3]);

  g_autofree char *host = vmctl_rule_host (&rule);
  guint16 usual_port = g_str_equal (parts[2], "http") ? VMCTL_HTTP_PORT : VMCTL_HTTPS_PORT;
  VmctlPolicyCheck question = { host, rule.port != 0 ? rule.port : usual_port };

  if (*parts[1] != '\0' || *parts[2] != '\0' || *parts[4] != '\0')
    {
      question.method = *parts[1] != '\0' ? parts[1] : "GET";
      question.path = *parts[4] != '\0' ? parts[4] : "/";
    }
  return vmctl_policy_check_copy (&question);
}

VmctlPolicyCheck *
vmctl_policy_check (const VmctlNetwork *network, const VmctlPolicyCheck *question)
{
  g_autoptr (VmctlPolicy) policy = vmctl_policy_new ();
  VmctlPolicyCheck check = *question;
  VmctlHttpRequest request = { check.host, check.port, check.method, check.path };

  vmctl_policy_apply (policy, &network->gateway);

  VmctlVerdict verdict = check.method != NULL
                             ? vmctl_policy_decide_request (policy, &request)
                             : vmctl_policy_decide (policy, check.host, check.port);

  if (check.method == NULL && verdict.is_inspected)
    check.reason = "only some HTTP requests; give a method and a path to check one";
  if (verdict.is_ambiguous)
    check.reason = VMCTL_AMBIGUOUS_PATH;
  if (verdict.needs_body)
    {
      request.only_reads = TRUE;
      verdict = vmctl_policy_decide_request (policy, &request);
      check.reason = "if its body only reads";
    }

  g_autofree char *fix = NULL;

  if (verdict.is_mandated)
    check.reason = VMCTL_MANDATE_FORBIDS;
  else if (verdict.rule == NULL)
    fix = check.method != NULL ? vmctl_policy_suggest_request (&request)
                               : vmctl_policy_suggest_connection (policy, check.host, check.port);
  check.verdict = verdict.allowed ? VMCTL_ALLOW : VMCTL_DENY;
  check.rule = verdict.rule;
  check.source = verdict.source;
  check.fix = fix;
  return vmctl_policy_check_copy (&check);
}
