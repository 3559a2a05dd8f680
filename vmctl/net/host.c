/* Host names and ports, in the one spelling that rules and the log use. */
#include "net/host.h"

#include "base/error.h"

#include <idn2.h>

/* A name that ends in a number would be taken for an address by the resolver, as 0x7f.1 is. */
static gboolean
is_host_name (const char *name)
{
  const char *label = name;

  if (strlen (name) > VMCTL_MAX_HOST_NAME)
    return FALSE;
  for (;;)
    {
      gsize length = strspn (label, VMCTL_LABEL_CHARACTERS);

      if (length == 0 || length > VMCTL_MAX_LABEL
          || (label[length] != '.' && label[length] != '\0'))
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

const char *
vmctl_host_from_guest (const char *host)
{
  VmctlAddress address;

  return g_str_equal (host, "localhost")
                 || (vmctl_address_parse (host, &address) && vmctl_address_is_loopback (&address))
             ? VMCTL_HOST_LOOPBACK
             : host;
}

gboolean
vmctl_port_parse (const char *text, guint16 least, guint16 *port)
{
  guint64 number = 0;
  gboolean valid = g_ascii_string_to_unsigned (text, 10, least, G_MAXUINT16, &number, NULL);

  *port = (guint16) number;
  return valid;
}

gboolean
vmctl_ports_parse (const char *text, guint16 *host_port, guint16 *port, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", 2);

  if (parts[0] != NULL && vmctl_port_parse (parts[0], 0, host_port)
      && vmctl_port_parse (parts[parts[1] != NULL], 1, port))
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%s' is not a port\nWrite PORT or HOSTPORT:PORT, like 3000 or 8080:80. Ports "
                     "open only on the host's loopback.",
                     text);
}
