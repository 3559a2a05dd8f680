/* IP addresses of both families. */
#include "net/address.h"

#include <arpa/inet.h>

typedef struct
{
  const char *start;
  guint bits;
} Range;

static const VmctlAddress ipv4_space = { { [10] = 0xff, [11] = 0xff } };

/* From IANA's special-purpose registries. */
static const Range not_public[] = {
  { "0.0.0.0", 8 },      { "10.0.0.0", 8 },     { "100.64.0.0", 10 }, { "127.0.0.0", 8 },
  { "169.254.0.0", 16 }, { "172.16.0.0", 12 },  { "192.0.0.0", 24 },  { "192.0.2.0", 24 },
  { "192.88.99.0", 24 }, { "192.168.0.0", 16 }, { "198.18.0.0", 15 }, { "198.51.100.0", 24 },
  { "203.0.113.0", 24 }, { "224.0.0.0", 3 },    { "2001::", 23 },     { "2001:db8::", 32 },
  { "2002::", 16 },      { "3fff::", 20 },
};

VmctlAddress
vmctl_address_from_bytes (const guint8 *bytes, gsize size)
{
  VmctlAddress address = ipv4_space;

  memcpy (address.bytes + sizeof address.bytes - size, bytes, size);
  return address;
}

VmctlAddress
vmctl_address_from_inet (GInetAddress *address)
{
  return vmctl_address_from_bytes (g_inet_address_to_bytes (address),
                                   g_inet_address_get_native_size (address));
}

gboolean
vmctl_address_parse (const char *text, VmctlAddress *address)
{
  *address = ipv4_space;
  return inet_pton (AF_INET, text, address->bytes + 12) == 1
         || inet_pton (AF_INET6, text, address->bytes) == 1;
}

char *
vmctl_address_print (const VmctlAddress *address)
{
  char text[INET6_ADDRSTRLEN];
  gboolean ipv4 = vmctl_address_is_ipv4 (address);

  return g_strdup (
      inet_ntop (ipv4 ? AF_INET : AF_INET6, address->bytes + (ipv4 ? 12 : 0), text, sizeof text));
}

gboolean
vmctl_address_in_network (const VmctlAddress *address, const VmctlAddress *network, guint bits)
{
  guint whole = bits / 8;

  return memcmp (address->bytes, network->bytes, whole) == 0
         && (bits % 8 == 0
             || (address->bytes[whole] ^ network->bytes[whole]) >> (8 - bits % 8) == 0);
}

gboolean
vmctl_address_is_ipv4 (const VmctlAddress *address)
{
  return vmctl_address_in_network (address, &ipv4_space, VMCTL_IPV4_OFFSET);
}

static gboolean
in_range (const VmctlAddress *address, Range range)
{
  VmctlAddress start;

  return vmctl_address_parse (range.start, &start)
         && vmctl_address_in_network (
             address, &start,
             range.bits + (vmctl_address_is_ipv4 (&start) ? VMCTL_IPV4_OFFSET : 0));
}

gboolean
vmctl_address_is_public (const VmctlAddress *address)
{
  /* NAT64 leads to the IPv4 address at its end. */
  VmctlAddress real = in_range (address, (Range){ "64:ff9b::", 96 })
                          ? vmctl_address_from_bytes (address->bytes + 12, 4)
                          : *address;

  for (gsize i = 0; i < G_N_ELEMENTS (not_public); i++)
    if (in_range (&real, not_public[i]))
      return FALSE;
  return vmctl_address_is_ipv4 (&real) || in_range (&real, (Range){ "2000::", 3 });
}

gboolean
vmctl_address_is_loopback (const VmctlAddress *address)
{
  return in_range (address, (Range){ "127.0.0.0", 8 }) || in_range (address, (Range){ "::1", 128 });
}

gboolean
vmctl_address_is_in_vpn_pool (const VmctlAddress *address)
{
  return in_range (address, (Range){ "198.18.0.0", 15 });
}
