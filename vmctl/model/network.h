/* The network that a machine is given, and the messages of its gateway. */
#pragma once

#include "model/credential.h"

typedef enum
{
  VMCTL_DENY,
  VMCTL_ALLOW,
} VmctlDecision;
extern const char *const vmctl_decisions[];

typedef struct
{
  const char *rule; /* In its standard spelling, and never a preset. */
  gboolean deny;
  gboolean trusted;    /* The host is one of the user's own mirrors. */
  const char *written; /* As the user wrote it, which may be as a preset. */
  const char *source;
} VmctlPolicyRule;
VMCTL_DECLARE_TYPE (VmctlPolicyRule, vmctl_policy_rule)

/* The result of vmctl_client_check_policy(). */
typedef struct
{
  const char *host;
  guint16 port;
  VmctlDecision verdict;
  const char *rule;
  const char *source;
  const char *fix; /* The rule that would allow the connection. */
} VmctlPolicyCheck;
VMCTL_DECLARE_TYPE (VmctlPolicyCheck, vmctl_policy_check)

typedef struct
{
  char *http;
  char *https;
  GStrv exceptions;
} VmctlProxies;
VMCTL_DECLARE_TYPE (VmctlProxies, vmctl_proxies)

/* The gateway and the injector also send each other one of these with every connection. */
typedef struct
{
  const char *host;
  guint16 port;
  gboolean has_guest_login; /* The guest holds a login for the host, unknown to vmctl. */
} VmctlDestination;
VMCTL_DECLARE_TYPE (VmctlDestination, vmctl_destination)

/* All that vmctl-gateway is told. That jail can reach the internet, so no secret belongs here. */
typedef struct
{
  GPtrArray *rules; /* Of VmctlPolicyRule. */
  gboolean amend;   /* An allow lifts an earlier deny of the same rule. */
  VmctlProxies *proxies;
  gint64 quota;             /* In bytes. 0 leaves the quota as it is. */
  GPtrArray *watched;       /* Of VmctlDestination: those that are reached through the injector. */
  gboolean brings_injector; /* The message's descriptor is the injector's, and no capture file. */
} VmctlGatewayRequest;
VMCTL_DECLARE_TYPE (VmctlGatewayRequest, vmctl_gateway_request)

/* Goes to vmctl-gateway with a new copy of a resolver's file; see net/lookup-files.h. */
typedef struct
{
  const char *path; /* NULL ends the answer. */
} VmctlLookupUpdate;
VMCTL_DECLARE_TYPE (VmctlLookupUpdate, vmctl_lookup_update)

typedef struct
{
  const char *path;
  const char *content;
  gboolean append;
} VmctlGuestFile;
VMCTL_DECLARE_TYPE (VmctlGuestFile, vmctl_guest_file)

/* Which credentials a request to a watched host may carry, beside the session's own. */
typedef enum
{
  VMCTL_KEYS_NO_FOREIGN, /* None, and it need carry no key at all. */
  VMCTL_KEYS_ANY,        /* Any, though the request is then flagged. */
  VMCTL_KEYS_OWN_ONLY,   /* None, and it must carry a key of the session's. */
} VmctlKeyPolicy;

/* A whole network, or an amendment to that of a running session. */
typedef struct
{
  VmctlGatewayRequest gateway;

  /* For the injector. */
  GPtrArray *secrets; /* Of VmctlSecret. */
  VmctlAccount *account;
  char *certificate; /* For the watched hosts, with its key, in PEM. */
  char *cas;         /* The certificates that the host trusts beyond the usual ones. */
  VmctlKeyPolicy keys;
  gboolean closing; /* Waits for a refresh of the login that is under way, and begins no other. */

  /* For the guest. */
  GPtrArray *files; /* Of VmctlGuestFile. */
  GStrv env;

  /* For the user. */
  GStrv notices;
  gboolean needs_template; /* A rule stands for the template's package mirrors. */
} VmctlNetwork;
VMCTL_DECLARE_TYPE (VmctlNetwork, vmctl_network)
