/* IP addresses of both families, as one plain type. */
#pragma once

#include <gio/gio.h>

/* IPv4 is held in IPv6's mapped form, so no spelling of an address escapes a rule. */
typedef struct
{
  guint8 bytes[16];
} VmctlAddress;

/* How many bits stand before an IPv4 address in that form. */
#define VMCTL_IPV4_OFFSET 96

gboolean vmctl_address_parse (const char *text, VmctlAddress *address);
/* @size is 4 or 16. */
VmctlAddress vmctl_address_from_bytes (const guint8 *bytes, gsize size);
VmctlAddress vmctl_address_from_inet (GInetAddress *address);
char *vmctl_address_print (const VmctlAddress *address);

gboolean vmctl_address_is_ipv4 (const VmctlAddress *address);
gboolean vmctl_address_in_network (const VmctlAddress *address, const VmctlAddress *network,
                                   guint bits);
/* Whether @address can be a host on the internet, and not on this computer or a network near it. */
gboolean vmctl_address_is_public (const VmctlAddress *address);
gboolean vmctl_address_is_loopback (const VmctlAddress *address);

/* Some VPNs give every name a made-up address from this range. */
#define VMCTL_VPN_POOL "198.18.0.0/15"
gboolean vmctl_address_is_in_vpn_pool (const VmctlAddress *address);
