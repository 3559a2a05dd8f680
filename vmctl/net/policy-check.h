/* What a network would do with one connection or request, for `vmctl policy check`. */
#pragma once

#include "model/network.h"

/* Reads "[METHOD ]HOST[:PORT][/PATH]", or a URL in place of all but the method. Sets only the host,
 * port, method and path. */
VmctlPolicyCheck *vmctl_policy_check_parse (const char *text, GError **error);
VmctlPolicyCheck *vmctl_policy_check (const VmctlNetwork *network,
                                      const VmctlPolicyCheck *question);
