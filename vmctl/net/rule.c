/* Reads and writes one rule of a network policy. */
#include "net/rule.h"

#include "base/error.h"
#include "model/type.h"
#include "net/rule-advice.h"
#include "net/url-path.h"

#define VIA "via:"
#define BLANKS " \t"
/* The bits of an address are no path, and may have a port after them. */
#define NETWORK_FORM                                                                               \
  "^(?:[\\d.]+|\\[?[\\da-f.]*:[\\da-f.]*:[\\da-f:.]*]?)/\\d+]?(?::\\d+)?(?=/|\\z)"

const char *const vmctl_rule_methods[] = { "READ",      "GET",    "HEAD",    "POST",  "PUT",
                                           "PATCH",     "DELETE", "OPTIONS", "QUERY", "PROPFIND",
                                           "PROPPATCH", "MKCOL",  "COPY",    "MOVE",  "LOCK",
                                           "UNLOCK",    "REPORT", "SEARCH",  "PURGE", "LIST",
                                           NULL };

guint
vmctl_rule_method_bit (const char *method)
{
  int index = vmctl_enum_parse (vmctl_rule_methods, method);

  return index >= 0 ? 1u << index : 0;
}

/* Cuts @text into its host, which it gives, and its port. A bare IPv6 address has no port. */
static char *
split_port (char *text, guint16 *port)
{
  char *colon = strrchr (text, ':');
  char *bracket = text[0] == '[' ? strchr (text, ']') : NULL;
  const char *host_end = bracket != NULL ? bracket : strchr (text, '/');
  gboolean has_port =
      colon != NULL && (host_end != NULL ? colon > host_end : strchr (text, ':') == colon);

  if (has_port)
    {
      *colon = '\0';
      if (!vmctl_port_parse (colon + 1, 1, port))
        return NULL;
    }
  if (bracket != NULL)
    memmove (bracket, bracket + 1, strlen (bracket));
  return text + (bracket != NULL);
}

static gboolean
parse_network (const char *host, const char *bits, VmctlRule *rule)
{
  guint64 count = 128;

  rule->kind = VMCTL_RULE_NETWORK;
  if (!vmctl_address_parse (host, &rule->network))
    return FALSE;

  guint offset = strchr (host, ':') == NULL ? VMCTL_IPV4_OFFSET : 0;

  if (bits != NULL && !g_ascii_string_to_unsigned (bits, 10, 0, 128 - offset, &count, NULL))
    return FALSE;
  rule->bits = (guint) count + (bits != NULL ? offset : 0);
  return TRUE;
}

static gboolean
parse_hosts (const char *text, VmctlRule *rule)
{
  g_autofree char *copy = g_strdup (text);

  *rule = (VmctlRule){ 0 };

  char *host = split_port (copy, &rule->port);

  if (host == NULL)
    return FALSE;
  if (host[0] == '@')
    {
      rule->kind = g_str_equal (host, "@public") ? VMCTL_RULE_PUBLIC : VMCTL_RULE_PRESET;
      return g_strlcpy (rule->name, host + 1, sizeof rule->name) <= VMCTL_MAX_LABEL
             && host[1] != '\0' && host[1 + strspn (host + 1, VMCTL_LABEL_CHARACTERS)] == '\0'
             && (rule->port == 0 || rule->kind == VMCTL_RULE_PUBLIC);
    }

  char *slash = strchr (host, '/');

  if (slash != NULL)
    {
      *slash = '\0';
      return parse_network (host, slash + 1, rule);
    }

  gboolean is_domain = g_str_has_prefix (host, "*.");
  g_autofree char *name = vmctl_host_normalize (host + (is_domain ? 2 : 0));

  if (name == NULL || parse_network (name, NULL, rule))
    return name != NULL && !is_domain;
  *rule =
      (VmctlRule){ .kind = is_domain ? VMCTL_RULE_DOMAIN : VMCTL_RULE_HOST, .port = rule->port };
  g_strlcpy (rule->name, name, sizeof rule->name);
  return TRUE;
}

/* 0 unless each word of the list is a method. */
static guint
parse_methods (const char *list)
{
  g_auto (GStrv) words = g_strsplit (list, ",", -1);
  guint methods = 0;

  for (GStrv word = words; *word != NULL; word++)
    {
      guint bit = vmctl_rule_method_bit (g_strstrip (*word));

      if (bit == 0)
        return 0;
      methods |= bit;
    }
  return methods;
}

static const char *
find_path (const char *text)
{
  g_autoptr (GRegex) network = g_regex_new (NETWORK_FORM, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  int end = (int) strcspn (text, "/");

  if (text[end] != '\0' && g_regex_match (network, text, 0, &match))
    g_match_info_fetch_pos (match, 0, NULL, &end);
  return text + end;
}

static gboolean
parse_path (const char *path, VmctlRule *rule)
{
  g_autofree char *normal = vmctl_url_path_normalize (*path != '\0' ? path : VMCTL_ANY_PATH);

  /* A pasted address often ends in a slash, and then means the whole host. */
  if (normal == NULL || (rule->methods == 0 && g_str_equal (normal, "/")))
    return FALSE;
  /* These would match less than they seem to, and so a deny would let things through. */
  if (g_regex_match_simple (VMCTL_MISLEADING_PATTERN, normal, G_REGEX_RAW, 0))
    return FALSE;
  return rule->kind != VMCTL_RULE_PRESET
         && g_strlcpy (rule->path, normal, sizeof rule->path) < sizeof rule->path;
}

static gboolean
parse (const char *text, VmctlRule *rule)
{
  if (g_str_has_prefix (text, VIA) && parse_hosts (text + strlen (VIA), rule)
      && rule->kind == VMCTL_RULE_NETWORK)
    {
      rule->kind = VMCTL_RULE_VIA;
      return TRUE;
    }

  const char *place = text + strlen (text);

  while (place > text && strchr (BLANKS, place[-1]) == NULL)
    place--;

  const char *path = find_path (place);
  g_autofree char *methods = g_strndup (text, (gsize) (place - text));
  g_autofree char *hosts = g_strndup (place, (gsize) (path - place));

  /* A method alone is what a missing pair of quotes leaves, and no host. */
  if (!parse_hosts (hosts, rule) || vmctl_rule_method_bit (hosts) != 0)
    return FALSE;
  rule->methods = parse_methods (methods);
  if (*methods != '\0' && rule->methods == 0)
    return FALSE;
  return (*methods == '\0' && *path == '\0') || parse_path (path, rule);
}

gboolean
vmctl_rule_parse (const char *text, VmctlRule *rule, GError **error)
{
  if (parse (text, rule))
    return TRUE;
  if (error == NULL)
    return FALSE;

  /* A pasted URL may hold a password, or a key in its query. */
  g_autoptr (GRegex) password = g_regex_new ("(?<=://)[^/]*@|(?<=\\?)\\S+", G_REGEX_RAW, 0, NULL);
  g_autofree char *shown = g_regex_replace_literal (password, text, -1, 0, "", 0, NULL);
  g_autofree char *advice = vmctl_rule_advise (text);

  return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not a rule\n%s", shown, advice);
}

static char *
print_hosts (const VmctlRule *rule)
{
  static const char *const prefixes[] = { [VMCTL_RULE_HOST] = "",
                                          [VMCTL_RULE_DOMAIN] = "*.",
                                          [VMCTL_RULE_NETWORK] = "",
                                          [VMCTL_RULE_PUBLIC] = "@",
                                          [VMCTL_RULE_PRESET] = "@" };
  gboolean is_network = rule->kind == VMCTL_RULE_NETWORK || rule->kind == VMCTL_RULE_VIA;
  g_autofree char *host = is_network ? vmctl_address_print (&rule->network)
                                     : g_strconcat (prefixes[rule->kind], rule->name, NULL);

  if (!is_network || rule->bits == 128)
    return vmctl_host_with_port (host, rule->port);

  gboolean ipv4 = vmctl_address_is_ipv4 (&rule->network);
  g_autofree char *network =
      ipv4 && rule->bits < VMCTL_IPV4_OFFSET
          ? g_strdup_printf ("::ffff:%s/%u", host, rule->bits)
          : g_strdup_printf ("%s/%u", host, rule->bits - (ipv4 ? VMCTL_IPV4_OFFSET : 0));

  return vmctl_host_with_port (network, rule->port);
}

char *
vmctl_rule_print (const VmctlRule *rule)
{
  g_autofree char *hosts = print_hosts (rule);
  GString *text = g_string_new (rule->kind == VMCTL_RULE_VIA ? VIA : "");

  for (guint i = 0; vmctl_rule_methods[i] != NULL; i++)
    if (rule->methods & 1u << i)
      g_string_append_printf (text, "%s%c", vmctl_rule_methods[i],
                              rule->methods >> i > 1 ? ',' : ' ');
  g_string_append (text, hosts);
  /* After an address alone, a path like "/8" would be read as its bits. */
  if (rule->kind == VMCTL_RULE_NETWORK && rule->bits == 128 && rule->port == 0
      && g_ascii_isdigit (rule->path[1]))
    g_string_append (text, vmctl_address_is_ipv4 (&rule->network) ? "/32" : "/128");
  return g_string_free (g_string_append (text, rule->path), FALSE);
}

gboolean
vmctl_rule_is_for_requests (const VmctlRule *rule)
{
  return rule->path[0] != '\0';
}

gboolean
vmctl_method_only_reads (const char *method)
{
  return g_str_equal (method, "GET") || g_str_equal (method, "HEAD");
}

gboolean
vmctl_rule_names_method (const VmctlRule *rule, const char *method)
{
  guint read = vmctl_rule_method_bit ("READ");
  guint named = vmctl_rule_method_bit (method) & ~read;

  if (vmctl_method_only_reads (method))
    named |= read;
  return rule->methods == 0 || (rule->methods & named) != 0;
}

gboolean
vmctl_rule_names_one_host (const VmctlRule *rule)
{
  return rule->kind == VMCTL_RULE_HOST || (rule->kind == VMCTL_RULE_NETWORK && rule->bits == 128);
}

gboolean
vmctl_rule_is_one_host (const VmctlRule *rule)
{
  return vmctl_rule_names_one_host (rule) && !vmctl_rule_is_for_requests (rule);
}

char *
vmctl_rule_host (const VmctlRule *rule)
{
  return rule->kind == VMCTL_RULE_HOST ? g_strdup (rule->name)
                                       : vmctl_address_print (&rule->network);
}
