/* A network policy: pure decisions from a list of rules. What no rule allows is denied, and a deny
 * beats an allow. Hosts are as vmctl_host_normalize() gives them. */
#pragma once

#include "model/network.h"
#include "net/rule.h"

typedef GPtrArray VmctlPolicy;

typedef struct
{
  gboolean allowed;
  const char *rule; /* As the user wrote it; NULL if none applies. The policy owns the texts. */
  const char *source;
  gboolean any_address; /* The name may lead to an address that is not public. */
} VmctlVerdict;

VmctlPolicy *vmctl_policy_new (void);

/* Adds the rules of @request. */
void vmctl_policy_apply (VmctlPolicy *policy, const VmctlGatewayRequest *request);

/* A text that changes with any rule. */
char *vmctl_policy_describe (const VmctlPolicy *policy);

/* A connection to a name or an address. */
VmctlVerdict vmctl_policy_decide (const VmctlPolicy *policy, const char *host, guint16 port);
/* A lookup, which is allowed if a connection to some port is. */
VmctlVerdict vmctl_policy_decide_lookup (const VmctlPolicy *policy, const char *name);
/* A connection to @host, once the host has turned out to be at @address. */
VmctlVerdict vmctl_policy_decide_resolved (const VmctlPolicy *policy, const char *host,
                                           guint16 port, const VmctlAddress *address);

/* The rule that would allow this connection. */
char *vmctl_policy_suggest (const char *host, guint16 port);
/* What @network would do with a connection to the one host that @destination names. */
VmctlPolicyCheck *vmctl_policy_check (const VmctlNetwork *network, const VmctlRule *destination);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlPolicy, g_ptr_array_unref)
