/* Parses and matches an endpoint: a rule for requests to one HTTPS host. */
#include "net/endpoint.h"

#include "base/error.h"
#include "net/url-path.h"

#define PLAIN_PATH "^(?:/[\\w:@-][\\w:@.-]*+)*+/?\\z"

gboolean
vmctl_endpoint_parse (const char *text, VmctlRule *endpoint, GError **error)
{
  g_autoptr (GString) rule = g_string_new (text);

  g_string_replace (rule, "https://", "", 1);
  if (strchr (rule->str, '/') == NULL || !vmctl_rule_parse (rule->str, endpoint, NULL))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not a path at an HTTPS host\nWrite it like "
                       "api.example.com/v1/**, with no query.",
                       text);
  if (endpoint->port == 0)
    endpoint->port = VMCTL_HTTPS_PORT;
  return vmctl_rule_names_one_host (endpoint)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is more than one host\nGive each an entry of its own.", text);
}

gboolean
vmctl_endpoint_matches (const VmctlRule *endpoint, const char *method, const char *host,
                        guint16 port, const char *path)
{
  g_autofree char *own_host = vmctl_rule_host (endpoint);

  return g_str_equal (own_host, host) && endpoint->port == port
         && vmctl_rule_names_method (endpoint, method)
         && g_regex_match_simple (PLAIN_PATH, path, G_REGEX_RAW, 0)
         && vmctl_url_path_must_match (endpoint->path, path);
}

gboolean
vmctl_check_endpoint (const char *text, GError **error)
{
  VmctlRule endpoint;

  return vmctl_endpoint_parse (text, &endpoint, error);
}
