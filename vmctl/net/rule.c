/* One rule of a network policy, and the names that rules are about. */
#include "net/rule.h"

#include "base/error.h"

#include <idn2.h>

#define MAX_LABEL 63
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-_"
#define FORMS "Write HOST, HOST:PORT, *.DOMAIN, ADDRESS/BITS or @PRESET."

/* A name that ends in a number would be taken for an address by the resolver, as 0x7f.1 is. */
static gboolean
is_host_name (const char *name)
{
  const char *label = name;

  if (strlen (name) > VMCTL_MAX_HOST_NAME)
    return FALSE;
  for (;;)
    {
      gsize length = strspn (label, NAME_CHARACTERS);

      if (length == 0 || length > MAX_LABEL || (label[length] != '.' && label[length] != '\0'))
        return FALSE;
      if (label[length] == '\0')
        return strspn (label, G_CSET_DIGITS) < length && !g_str_has_prefix (label, "0x");
      label += length + 1;
    }
}

static char *
to_ascii (const char *name)
{
  g_autofree char *converted = NULL;

  if (g_str_is_ascii (name))
    return g_ascii_strdown (name, -1);
  if (!g_utf8_validate (name, -1, NULL)
      || idn2_to_ascii_8z (name, &converted, IDN2_NONTRANSITIONAL | IDN2_NFC_INPUT) != IDN2_OK)
    return g_strdup ("");
  return g_ascii_strdown (converted, -1);
}

char *
vmctl_host_normalize (const char *host)
{
  g_autofree char *name = to_ascii (host);
  VmctlAddress address;

  if (g_str_has_suffix (name, "."))
    name[strlen (name) - 1] = '\0';
  if (vmctl_address_parse (name, &address))
    return vmctl_address_print (&address);
  return is_host_name (name) ? g_steal_pointer (&name) : NULL;
}

char *
vmctl_host_with_port (const char *host, guint16 port)
{
  if (port == 0)
    return g_strdup (host);
  return strchr (host, ':') != NULL ? g_strdup_printf ("[%s]:%u", host, port)
                                    : g_strdup_printf ("%s:%u", host, port);
}

static gboolean
parse_port (const char *text, guint16 least, guint16 *port)
{
  guint64 number = 0;
  gboolean valid = g_ascii_string_to_unsigned (text, 10, least, G_MAXUINT16, &number, NULL);

  *port = (guint16) number;
  return valid;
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
      if (!parse_port (colon + 1, 1, port))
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
parse (const char *text, VmctlRule *rule)
{
  g_autofree char *copy = g_strdup (text);

  *rule = (VmctlRule){ 0 };

  char *host = split_port (copy, &rule->port);

  if (host == NULL)
    return FALSE;
  if (host[0] == '@')
    {
      rule->kind = g_str_equal (host, "@public") ? VMCTL_RULE_PUBLIC : VMCTL_RULE_PRESET;
      return g_strlcpy (rule->name, host + 1, sizeof rule->name) <= MAX_LABEL && host[1] != '\0'
             && host[1 + strspn (host + 1, NAME_CHARACTERS)] == '\0'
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

static char *
guess_from_url (const char *text)
{
  g_autofree char *url =
      strstr (text, "://") != NULL ? g_strdup (text) : g_strconcat ("https://", text, NULL);
  g_autofree char *host = NULL;
  int port = -1;

  if (!g_uri_split_network (url, G_URI_FLAGS_PARSE_RELAXED, NULL, &host, &port, NULL))
    return NULL;
  /* What follows a bare address is a wrong prefix length, and no path. */
  if (g_hostname_is_ip_address (host) && strstr (text, "://") == NULL)
    return NULL;
  return vmctl_host_with_port (host, (guint16) MAX (port, 0));
}

static char *
guess (const char *text)
{
  g_autofree char *trimmed = g_strstrip (g_strdup (text));
  const char *domain = trimmed + strspn (trimmed, "*.");

  if (g_str_equal (trimmed, "*") || g_str_equal (trimmed, "*.*"))
    return g_strdup ("@public");
  if (domain != trimmed)
    return g_strconcat ("*.", domain, NULL);
  return g_regex_match_simple ("^git@[^:/]+:\\D", trimmed, 0, 0)
             ? g_strdup_printf ("%.*s:22", (int) strcspn (trimmed + 4, ":"), trimmed + 4)
             : guess_from_url (trimmed);
}

gboolean
vmctl_rule_parse (const char *text, VmctlRule *rule, GError **error)
{
  if (parse (text, rule))
    return TRUE;
  if (error == NULL)
    return FALSE;

  g_autofree char *meant = guess (text);
  /* A pasted URL may hold a password. */
  g_autoptr (GRegex) password = g_regex_new ("://[^/]*@", G_REGEX_RAW, 0, NULL);
  g_autofree char *shown = g_regex_replace_literal (password, text, -1, 0, "://", 0, NULL);

  if (meant != NULL && parse (meant, rule))
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not a rule\nDid you mean '%s'?", shown,
                       meant);
  return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not a rule\n%s", shown,
                     strpbrk (text, ", ") != NULL ? "Give each host as a rule of its own." : FORMS);
}

char *
vmctl_rule_print (const VmctlRule *rule)
{
  static const char *const prefixes[] = { [VMCTL_RULE_HOST] = "",
                                          [VMCTL_RULE_DOMAIN] = "*.",
                                          [VMCTL_RULE_NETWORK] = "",
                                          [VMCTL_RULE_PUBLIC] = "@",
                                          [VMCTL_RULE_PRESET] = "@" };
  g_autofree char *host = rule->kind == VMCTL_RULE_NETWORK
                              ? vmctl_address_print (&rule->network)
                              : g_strconcat (prefixes[rule->kind], rule->name, NULL);

  if (rule->kind != VMCTL_RULE_NETWORK || rule->bits == 128)
    return vmctl_host_with_port (host, rule->port);

  gboolean ipv4 = vmctl_address_is_ipv4 (&rule->network);
  g_autofree char *network =
      ipv4 && rule->bits < VMCTL_IPV4_OFFSET
          ? g_strdup_printf ("::ffff:%s/%u", host, rule->bits)
          : g_strdup_printf ("%s/%u", host, rule->bits - (ipv4 ? VMCTL_IPV4_OFFSET : 0));

  return vmctl_host_with_port (network, rule->port);
}

gboolean
vmctl_ports_parse (const char *text, guint16 *host_port, guint16 *port, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", 2);

  if (parts[0] != NULL && parse_port (parts[0], 0, host_port)
      && parse_port (parts[parts[1] != NULL], 1, port))
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%s' is not a port\nWrite PORT or HOSTPORT:PORT, like 3000 or 8080:80. Ports "
                     "open only on the host's loopback.",
                     text);
}

gboolean
vmctl_rule_is_one_host (const VmctlRule *rule)
{
  return rule->kind == VMCTL_RULE_HOST || (rule->kind == VMCTL_RULE_NETWORK && rule->bits == 128);
}

char *
vmctl_rule_host (const VmctlRule *rule)
{
  return rule->kind == VMCTL_RULE_HOST ? g_strdup (rule->name)
                                       : vmctl_address_print (&rule->network);
}

const char *
vmctl_host_from_guest (const char *host)
{
  VmctlAddress address;

  return g_str_equal (host, "localhost")
                 || (vmctl_address_parse (host, &address) && vmctl_address_is_loopback (&address))
             ? VMCTL_HOST_LOOPBACK
             : host;
}
