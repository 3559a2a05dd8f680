/* The network that a machine is given, and the messages of its gateway. */
#pragma once
/* clang-format off */

#include "model/credential.h"
#include "model/mandate.h"

VMCTL_ENUM (VmctlDecision, vmctl_decisions,
  (VMCTL_DENY, "deny")
  (VMCTL_ALLOW, "allow"))

VMCTL_STRUCT (VmctlPolicyRule, vmctl_policy_rule,
  (const char *, rule, BYTES, REQUIRED) /* In its standard spelling, and never a preset. */
  (gboolean, deny, BOOL, REQUIRED)
  (gboolean, trusted, BOOL, REQUIRED) /* The host is one of the user's own mirrors. */
  (const char *, written, BYTES, REQUIRED) /* As the user wrote it, which may be as a preset. */
  (const char *, source, BYTES, NULLABLE)
  /* A secret brought the rule, which therefore yields to its host's rules for requests. */
  (gboolean, implied, BOOL, OPTIONAL)
  /* Nothing yields to the rule, since it lifted a deny or is one of a preset's redirects. */
  (gboolean, only_adds, BOOL, OPTIONAL))

/* The result of vmctl_client_check_policy(). */
VMCTL_STRUCT (VmctlPolicyCheck, vmctl_policy_check,
  (const char *, host, BYTES, REQUIRED)
  (guint16, port, INT, REQUIRED)
  (VmctlDecision, verdict, ENUM (vmctl_decisions), REQUIRED)
  (const char *, rule, BYTES, NULLABLE)
  (const char *, source, BYTES, NULLABLE)
  (const char *, fix, BYTES, NULLABLE) /* The rule that would allow the connection or request. */
  (const char *, method, TEXT, OPTIONAL) /* These two are set if a request was asked about. */
  (const char *, path, BYTES, OPTIONAL)
  (const char *, reason, BYTES, OPTIONAL)) /* What more there is to know of the verdict. */

VMCTL_STRUCT (VmctlProxies, vmctl_proxies,
  (char *, http, BYTES, OPTIONAL)
  (char *, https, BYTES, OPTIONAL)
  (GStrv, exceptions, STRV, REQUIRED))

/* The gateway and the injector also send each other one of these with every connection. */
VMCTL_STRUCT (VmctlDestination, vmctl_destination,
  (const char *, host, TEXT, REQUIRED)
  (guint16, port, INT, REQUIRED)
  /* The guest holds a login for the host, unknown to vmctl. */
  (gboolean, has_guest_login, BOOL, OPTIONAL)
  /* In place of a connection: why one of the injector's has come to nothing. */
  (const char *, failure, BYTES, OPTIONAL))

/* All that vmctl-gateway is told. That jail can reach the internet, so no secret belongs here. */
VMCTL_STRUCT (VmctlGatewayRequest, vmctl_gateway_request,
  (GPtrArray *, rules, LIST (vmctl_policy_rule), REQUIRED)
  (gboolean, amend, BOOL, REQUIRED) /* An allow lifts an earlier deny of the same rule. */
  (VmctlProxies *, proxies, STRUCT (vmctl_proxies), OPTIONAL)
  (gint64, quota, INT, REQUIRED) /* In bytes. 0 leaves the quota as it is. */
  /* Those that are named for a secret or a login, and so are always inspected. */
  (GPtrArray *, watched, LIST (vmctl_destination), REQUIRED)
  /* The message's descriptor is the injector's, and no capture file. */
  (gboolean, brings_injector, BOOL, OPTIONAL)
  (VmctlMandate *, mandate, STRUCT (vmctl_mandate), OPTIONAL)) /* NULL leaves it as it is. */

/* Goes to vmctl-gateway with a new copy of a resolver's file; see net/lookup-files.h. */
VMCTL_STRUCT (VmctlLookupUpdate, vmctl_lookup_update,
  (const char *, path, TEXT, OPTIONAL)) /* NULL ends the answer. */

VMCTL_STRUCT (VmctlGuestFile, vmctl_guest_file,
  (const char *, path, BYTES, REQUIRED)
  (const char *, content, BYTES, REQUIRED)
  (gboolean, append, BOOL, REQUIRED))

/* Which credentials a request to a watched host may carry, beside the session's own. */
VMCTL_ENUM (VmctlKeyPolicy, vmctl_key_policies,
  (VMCTL_KEYS_NO_FOREIGN, "no-foreign") /* None, and it need carry no key at all. */
  (VMCTL_KEYS_ANY, "any") /* Any, though the request is then flagged. */
  (VMCTL_KEYS_OWN_ONLY, "own-only")) /* None, and it must carry a key of the session's. */

/* A whole network, or an amendment to that of a running session. */
VMCTL_STRUCT (VmctlNetwork, vmctl_network,
  (VmctlGatewayRequest, gateway, INLINE (vmctl_gateway_request), REQUIRED)

  /* For the injector. */
  (GPtrArray *, secrets, LIST (vmctl_secret), REQUIRED)
  (VmctlAccount *, account, STRUCT (vmctl_account), OPTIONAL)
  (char *, authority, TEXT, OPTIONAL) /* The session's CA with its key, in PEM. */
  (char *, cas, BYTES, OPTIONAL) /* The certificates that the host trusts beyond the usual ones. */
  (VmctlKeyPolicy, keys, ENUM (vmctl_key_policies), REQUIRED)
  /* Waits for a refresh of the login that is under way, and begins no other. */
  (gboolean, closing, BOOL, OPTIONAL)

  (const char *, session, TEXT, OPTIONAL) /* Its id, for the advice in a refusal. */

  /* For the guest. */
  (GPtrArray *, files, LIST (vmctl_guest_file), REQUIRED)
  (GStrv, env, STRV, REQUIRED)

  /* For the user. */
  (GStrv, notices, STRV, OPTIONAL)
  /* A rule stands for the template's package mirrors. */
  (gboolean, needs_template, BOOL, OPTIONAL)

  /* While rules are added: a preset stands for its tool's public servers, and for no mirror. */
  (gboolean, ignores_mirrors, BOOL, OPTIONAL))
