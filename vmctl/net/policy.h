/* A network policy: pure decisions from a list of rules. What no rule allows is denied, and a deny
 * beats an allow. The computer's mandate, if there is one, must agree to it all. Hosts are as
 * vmctl_host_normalize() gives them. */
#pragma once

#include "model/network.h"
#include "net/rule.h"

typedef struct VmctlPolicy VmctlPolicy;

typedef struct
{
  gboolean allowed;
  const char *rule; /* As the user wrote it; NULL if none applies. The policy owns the texts. */
  const char *source;
  gboolean is_mandated; /* The mandate refuses it, so no rule would help. */

  /* Of a connection. */
  gboolean any_address;  /* The name may lead to an address that is not public. */
  gboolean is_inspected; /* Only HTTP may pass, and each request needs a verdict of its own. */
  const char *inspecting_deny; /* A deny with methods or a path that causes that, as written. */
  gboolean mandate_inspects;   /* No change of the session's rules would end the inspection. */

  /* Of a request. */
  gboolean needs_normal_path; /* It is allowed only with the path's normal form. */
  gboolean is_ambiguous;      /* It is refused, since the path matters and has no normal form. */
  gboolean needs_body;        /* It is refused, unless its body shows that it only reads. */
} VmctlVerdict;

#define VMCTL_AMBIGUOUS_PATH "servers differ on how to read its path"

typedef struct
{
  const char *host;
  guint16 port;
  const char *method;
  const char *path;    /* As it was sent, without the query. */
  gboolean only_reads; /* It is a POST whose body has shown that; see net/reading.h. */
} VmctlHttpRequest;

VmctlPolicy *vmctl_policy_new (void);
void vmctl_policy_free (VmctlPolicy *policy);

/* Adds the rules of @request. Its mandate, if it has one, replaces the earlier one. */
void vmctl_policy_apply (VmctlPolicy *policy, const VmctlGatewayRequest *request);

/* Gives a list of VmctlPolicyRule that the policy owns. With the mandate, which may be NULL, they
 * would make the same policy. */
GPtrArray *vmctl_policy_list_rules (const VmctlPolicy *policy);
VmctlMandate *vmctl_policy_get_mandate (const VmctlPolicy *policy);
gboolean vmctl_policy_has_request_rules (const VmctlPolicy *policy);
/* A text that changes with any rule. */
char *vmctl_policy_describe (const VmctlPolicy *policy);

/* A connection to a name or an address. */
VmctlVerdict vmctl_policy_decide (const VmctlPolicy *policy, const char *host, guint16 port);
VmctlVerdict vmctl_policy_decide_request (const VmctlPolicy *policy,
                                          const VmctlHttpRequest *request);
/* A lookup, which is allowed if a connection to some port is. */
VmctlVerdict vmctl_policy_decide_lookup (const VmctlPolicy *policy, const char *name);
/* The allow, as it was written, that gives @name exactly and that no deny cancels, or NULL. One of
 * the user's own is preferred to a preset. */
const char *vmctl_policy_find_exact (const VmctlPolicy *policy, const char *name);
/* A connection to @host, once the host has turned out to be at @address. */
VmctlVerdict vmctl_policy_decide_resolved (const VmctlPolicy *policy, const char *host,
                                           guint16 port, const VmctlAddress *address);

/* The usual rule for this host and port. */
char *vmctl_policy_suggest (const char *host, guint16 port);
/* The rule that would allow this connection. */
char *vmctl_policy_suggest_connection (const VmctlPolicy *policy, const char *host, guint16 port);
/* A rule that gives @host exactly. If a wildcard allows only some requests there, so does this. */
char *vmctl_policy_suggest_exact (const VmctlPolicy *policy, const char *host);
/* The rule that would let @host be at @address, which is not public. */
char *vmctl_policy_suggest_address (const VmctlPolicy *policy, const char *host, guint16 port,
                                    const VmctlAddress *address);
/* The narrowest rule that would allow @request, or NULL if no path in a rule can match it. */
char *vmctl_policy_suggest_request (const VmctlHttpRequest *request);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlPolicy, vmctl_policy_free)
