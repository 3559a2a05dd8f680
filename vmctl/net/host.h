/* Host names and ports, in the one spelling that rules and the log use. */
#pragma once

#include "net/address.h"

#define VMCTL_HOST_LOOPBACK "host.internal"
#define VMCTL_MAX_HOST_NAME 253
#define VMCTL_MAX_LABEL 63
#define VMCTL_LABEL_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-_"
#define VMCTL_HTTP_PORT 80
#define VMCTL_HTTPS_PORT 443
#define VMCTL_IS_WEB_PORT(port) ((port) == VMCTL_HTTP_PORT || (port) == VMCTL_HTTPS_PORT)

/* A name in lower-case ASCII without a final dot, or an address as vmctl_address_print() has it.
 * NULL if @host is neither. */
char *vmctl_host_normalize (const char *host);
/* What a guest calls @host: the same, unless @host is the loopback. */
const char *vmctl_host_from_guest (const char *host);
/* HOST:PORT, with brackets around an IPv6 address; with port 0, only the host. */
char *vmctl_host_with_port (const char *host, guint16 port);

gboolean vmctl_port_parse (const char *text, guint16 least, guint16 *port);
/* [HOSTPORT:]PORT. HOSTPORT may be 0, and is PORT where it is left out. */
gboolean vmctl_ports_parse (const char *text, guint16 *host_port, guint16 *port, GError **error);
