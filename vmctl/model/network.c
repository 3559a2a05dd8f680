/* The tables of model/network.h. */
#include "model/network.h"

#include "model/table.h"

const char *const vmctl_decisions[] = { "deny", "allow", NULL };
static const char *const key_policies[] = { "no-foreign", "any", "own-only", NULL };

VMCTL_DEFINE_TYPE (VmctlPolicyRule, vmctl_policy_rule,
                   FIELD (VmctlPolicyRule, rule, BYTES, REQUIRED),
                   FIELD (VmctlPolicyRule, deny, BOOL, REQUIRED),
                   FIELD (VmctlPolicyRule, trusted, BOOL, REQUIRED),
                   FIELD (VmctlPolicyRule, written, BYTES, REQUIRED),
                   FIELD (VmctlPolicyRule, source, BYTES, NULLABLE))

VMCTL_DEFINE_TYPE (VmctlPolicyCheck, vmctl_policy_check,
                   FIELD (VmctlPolicyCheck, host, BYTES, REQUIRED),
                   FIELD (VmctlPolicyCheck, port, INT, REQUIRED),
                   FIELD (VmctlPolicyCheck, verdict, ENUM, REQUIRED, .names = vmctl_decisions),
                   FIELD (VmctlPolicyCheck, rule, BYTES, NULLABLE),
                   FIELD (VmctlPolicyCheck, source, BYTES, NULLABLE),
                   FIELD (VmctlPolicyCheck, fix, BYTES, NULLABLE))

VMCTL_DEFINE_TYPE (VmctlProxies, vmctl_proxies, FIELD (VmctlProxies, http, BYTES, OPTIONAL),
                   FIELD (VmctlProxies, https, BYTES, OPTIONAL),
                   FIELD (VmctlProxies, exceptions, STRV, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlDestination, vmctl_destination,
                   FIELD (VmctlDestination, host, TEXT, REQUIRED),
                   FIELD (VmctlDestination, port, INT, REQUIRED),
                   FIELD (VmctlDestination, has_guest_login, BOOL, OPTIONAL))

VMCTL_DEFINE_TYPE (
    VmctlGatewayRequest, vmctl_gateway_request,
    FIELD (VmctlGatewayRequest, rules, LIST, REQUIRED, .type = &vmctl_policy_rule_type),
    FIELD (VmctlGatewayRequest, amend, BOOL, REQUIRED),
    FIELD (VmctlGatewayRequest, proxies, STRUCT, OPTIONAL, .type = &vmctl_proxies_type),
    FIELD (VmctlGatewayRequest, quota, INT, REQUIRED),
    FIELD (VmctlGatewayRequest, watched, LIST, REQUIRED, .type = &vmctl_destination_type),
    FIELD (VmctlGatewayRequest, brings_injector, BOOL, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlLookupUpdate, vmctl_lookup_update,
                   FIELD (VmctlLookupUpdate, path, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlGuestFile, vmctl_guest_file, FIELD (VmctlGuestFile, path, BYTES, REQUIRED),
                   FIELD (VmctlGuestFile, content, BYTES, REQUIRED),
                   FIELD (VmctlGuestFile, append, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (
    VmctlNetwork, vmctl_network,
    FIELD (VmctlNetwork, gateway, INLINE, REQUIRED, .type = &vmctl_gateway_request_type),
    FIELD (VmctlNetwork, secrets, LIST, REQUIRED, .type = &vmctl_secret_type),
    FIELD (VmctlNetwork, account, STRUCT, OPTIONAL, .type = &vmctl_account_type),
    FIELD (VmctlNetwork, certificate, TEXT, OPTIONAL), FIELD (VmctlNetwork, cas, BYTES, OPTIONAL),
    FIELD (VmctlNetwork, keys, ENUM, REQUIRED, .names = key_policies),
    FIELD (VmctlNetwork, closing, BOOL, OPTIONAL),
    FIELD (VmctlNetwork, files, LIST, REQUIRED, .type = &vmctl_guest_file_type),
    FIELD (VmctlNetwork, env, STRV, REQUIRED), FIELD (VmctlNetwork, notices, STRV, OPTIONAL),
    FIELD (VmctlNetwork, needs_template, BOOL, OPTIONAL))
