/* A network policy: pure decisions from a list of rules. What no rule allows is denied, and a deny
 * beats an allow. Hosts are as vmctl_host_normalize() gives them. */
#pragma once

#include "net/rule.h"

#include <json-glib/json-glib.h>

typedef struct VmctlPolicy VmctlPolicy;

typedef struct
{
  gboolean allowed;
  const char *rule; /* As the user wrote it; NULL if none applies. The policy owns both. */
  const char *source;
  gboolean any_address; /* The name may lead to an address that is not public. */
} VmctlVerdict;

VmctlPolicy *vmctl_policy_new (void);
void vmctl_policy_free (VmctlPolicy *policy);

/* Adds [{"rule", "deny", "trusted", "written", "source"}], which hold no presets. A "trusted" host
 * is one of the user's own mirrors. */
void vmctl_policy_add (VmctlPolicy *policy, JsonArray *entries);
/* Adds the "rules" of @network. With "amend", it first lifts the denials that they allow. */
void vmctl_policy_apply (VmctlPolicy *policy, JsonObject *network);

/* A text that changes with any rule. */
char *vmctl_policy_describe (const VmctlPolicy *policy);

/* A connection to a name or an address. */
VmctlVerdict vmctl_policy_decide (const VmctlPolicy *policy, const char *host, guint16 port);
/* A lookup, which is allowed if a connection to some port is. */
VmctlVerdict vmctl_policy_decide_lookup (const VmctlPolicy *policy, const char *name);
/* A connection to @host, once that has turned out to be at @address. */
VmctlVerdict vmctl_policy_decide_resolved (const VmctlPolicy *policy, const char *host,
                                           guint16 port, const VmctlAddress *address);

/* The rule that would allow this connection. */
char *vmctl_policy_suggest (const char *host, guint16 port);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlPolicy, vmctl_policy_free)
