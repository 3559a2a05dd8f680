/* Compares what two rules cover. */
#include "net/rule-sets.h"

#include "base/program.h"
#include "net/url-path.h"

/* Every range that is not public is at most this wide, but for multicast and its like. */
#define WIDEST_PRIVATE_BITS (VMCTL_IPV4_OFFSET + 8)

gboolean
vmctl_name_is_below (const char *name, const char *domain)
{
  gsize extra = strlen (name) - strlen (domain);

  return g_str_has_suffix (name, domain) && extra > 1 && name[extra - 1] == '.';
}

gboolean
vmctl_name_is_local (const char *name)
{
  for (const char *const *domain = VMCTL_ARGV ("localhost", "local", "internal", "home.arpa");
       *domain != NULL; domain++)
    if (vmctl_name_is_below (name, *domain))
      return TRUE;
  return strchr (name, '.') == NULL;
}

static gboolean
is_range (const VmctlRule *rule)
{
  return rule->kind == VMCTL_RULE_NETWORK || rule->kind == VMCTL_RULE_VIA;
}

static gboolean
contains_hosts (const VmctlRule *outer, const VmctlRule *inner)
{
  g_autofree char *below = g_strconcat ("a.", inner->name, NULL);
  const char *name = inner->kind == VMCTL_RULE_HOST     ? inner->name
                     : inner->kind == VMCTL_RULE_DOMAIN ? below
                                                        : NULL;

  switch (outer->kind)
    {
    case VMCTL_RULE_HOST:
      return inner->kind == VMCTL_RULE_HOST && g_str_equal (name, outer->name);
    case VMCTL_RULE_DOMAIN:
      return name != NULL && vmctl_name_is_below (name, outer->name);
    case VMCTL_RULE_PUBLIC:
      return name != NULL ? !vmctl_name_is_local (name)
                          : !is_range (inner) || vmctl_address_is_public (&inner->network);
    default:
      return is_range (inner) && inner->bits >= outer->bits
             && vmctl_address_in_network (&inner->network, &outer->network, outer->bits);
    }
}

static gboolean
share_hosts (const VmctlRule *a, const VmctlRule *b)
{
  return contains_hosts (a, b) || contains_hosts (b, a)
         || (a->kind == VMCTL_RULE_PUBLIC && is_range (b) && b->bits < WIDEST_PRIVATE_BITS)
         || (b->kind == VMCTL_RULE_PUBLIC && is_range (a) && a->bits < WIDEST_PRIVATE_BITS);
}

/* A `via:` lets the names' own rules choose the port. */
static gboolean
covers_port (const VmctlRule *rule, gboolean is_deny, guint16 port)
{
  if (rule->port != 0)
    return rule->port == port;
  return is_deny || rule->kind == VMCTL_RULE_VIA || VMCTL_IS_WEB_PORT (port);
}

/* READ is also GET and HEAD, and its own bit stands for the POSTs that only read. */
static guint
list_methods (const VmctlRule *rule)
{
  guint read = vmctl_rule_method_bit ("READ");
  guint methods = rule->methods != 0 ? rule->methods : G_MAXUINT;

  if (methods & read)
    methods |= vmctl_rule_method_bit ("GET") | vmctl_rule_method_bit ("HEAD");
  return methods | (methods & vmctl_rule_method_bit ("POST") ? read : 0);
}

static gboolean
contains_paths (const char *outer, const char *inner)
{
  gsize fixed = strcspn (outer, "*");

  if (*outer == '\0' || g_str_equal (outer, VMCTL_ANY_PATH) || g_str_equal (outer, inner))
    return TRUE;
  if (*inner != '\0' && strchr (inner, '*') == NULL)
    return vmctl_url_path_must_match (outer, inner);
  return g_str_equal (outer + fixed, "**") && strncmp (outer, inner, fixed) == 0;
}

static gboolean
share_paths (const char *a, const char *b)
{
  return contains_paths (a, b) || contains_paths (b, a)
         || (strchr (a, '*') != NULL && strchr (b, '*') != NULL
             && strncmp (a, b, MIN (strcspn (a, "*"), strcspn (b, "*"))) == 0);
}

gboolean
vmctl_rule_contains (const VmctlRule *rule, gboolean is_deny, const VmctlRule *allow)
{
  return contains_hosts (rule, allow)
         && (allow->port != 0 ? covers_port (rule, is_deny, allow->port) : rule->port == 0)
         && (rule->kind != VMCTL_RULE_VIA || allow->kind == VMCTL_RULE_VIA || is_deny)
         && (list_methods (allow) & ~list_methods (rule)) == 0
         && contains_paths (rule->path, allow->path);
}

gboolean
vmctl_rule_overlaps (const VmctlRule *rule, gboolean is_deny, const VmctlRule *allow)
{
  return share_hosts (rule, allow)
         && (allow->port != 0 ? covers_port (rule, is_deny, allow->port)
                              : rule->port == 0 || covers_port (allow, FALSE, rule->port))
         && (rule->kind != VMCTL_RULE_VIA || allow->kind == VMCTL_RULE_VIA || is_deny)
         && (list_methods (allow) & list_methods (rule)) != 0
         && share_paths (rule->path, allow->path);
}
