/* Parses and matches an endpoint: a pattern for requests to one host. */
#include "net/endpoint.h"

#include "base/error.h"
#include "base/glob.h"
#include "net/rule.h"

#define FORM "^(?:([A-Z]+(?:,[A-Z]+)*) +)?(?:https://)?([^/\\s]*[^/\\s:])(/[^\\s?#]*)\\z"
/* No escape, no parameter, and no name that is empty or begins with a dot. */
#define PLAIN_PATH "^(?:/[\\w:@-][\\w:@.-]*+)*+/?\\z"

VmctlEndpoint *
vmctl_endpoint_parse (const char *text, GError **error)
{
  g_autoptr (GRegex) form = g_regex_new (FORM, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  VmctlRule rule;

  if (!g_regex_match (form, text, 0, &match))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is not a path at an HTTPS host\nWrite it like "
                            "api.example.com/v1/**, with no query.",
                            text);

  g_autofree char *methods = g_match_info_fetch (match, 1);
  g_autofree char *host = g_match_info_fetch (match, 2);

  if (!vmctl_rule_parse (host, &rule, error))
    return NULL;
  if (!vmctl_rule_is_one_host (&rule))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is more than one host\nGive each an entry of its own.", host);

  VmctlEndpoint endpoint = { *methods != '\0' ? g_strsplit (methods, ",", -1) : NULL,
                             vmctl_rule_host (&rule), rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT,
                             g_match_info_fetch (match, 3) };

  return g_memdup2 (&endpoint, sizeof endpoint);
}

gboolean
vmctl_endpoint_matches (const VmctlEndpoint *endpoint, const char *method, const char *host,
                        guint16 port, const char *path)
{
  return g_str_equal (endpoint->host, host) && endpoint->port == port
         && (endpoint->methods == NULL
             || g_strv_contains ((const char *const *) endpoint->methods, method))
         && g_regex_match_simple (PLAIN_PATH, path, G_REGEX_RAW, 0)
         && vmctl_glob_match (endpoint->path, path, FALSE);
}

gboolean
vmctl_check_endpoint (const char *text, GError **error)
{
  g_autoptr (VmctlEndpoint) endpoint = vmctl_endpoint_parse (text, error);

  return endpoint != NULL;
}
