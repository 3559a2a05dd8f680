/* One rule of a network policy, and the names that rules are about. */
#pragma once

#include "net/address.h"

#define VMCTL_HOST_LOOPBACK "host.internal"
#define VMCTL_MAX_HOST_NAME 253
#define VMCTL_HTTP_PORT 80
#define VMCTL_HTTPS_PORT 443

typedef enum
{
  VMCTL_RULE_HOST,
  VMCTL_RULE_DOMAIN, /* Every name below the domain. */
  VMCTL_RULE_NETWORK,
  VMCTL_RULE_PUBLIC,
  VMCTL_RULE_PRESET,
} VmctlRuleKind;

typedef struct
{
  VmctlRuleKind kind;
  char name[VMCTL_MAX_HOST_NAME + 1];
  VmctlAddress network;
  guint bits;
  guint16 port; /* 0 if the rule names no port. */
} VmctlRule;

/* The error suggests the right spelling, where that can be guessed. */
gboolean vmctl_rule_parse (const char *text, VmctlRule *rule, GError **error);
/* The rule's one standard spelling. */
char *vmctl_rule_print (const VmctlRule *rule);
gboolean vmctl_rule_is_one_host (const VmctlRule *rule);
/* The host of a @rule for one host, as vmctl_host_normalize() gives it. */
char *vmctl_rule_host (const VmctlRule *rule);

/* A name in lower-case ASCII without a final dot, or an address as vmctl_address_print() has it.
 * NULL if @host is neither. */
char *vmctl_host_normalize (const char *host);
/* What a guest calls @host: the same, unless @host is the loopback. */
const char *vmctl_host_from_guest (const char *host);
/* HOST:PORT, with brackets around an IPv6 address; with port 0, only the host. */
char *vmctl_host_with_port (const char *host, guint16 port);

/* [HOSTPORT:]PORT. HOSTPORT may be 0, and is PORT where it is left out. */
gboolean vmctl_ports_parse (const char *text, guint16 *host_port, guint16 *port, GError **error);
