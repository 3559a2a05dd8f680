/* Lets a guest use the package mirrors that the host does. */
#pragma once

#include "net/compose.h"
#include "net/mirror-logins.h"

/* Allows the mirrors of @tool, and sets the guest's tool up for them. Their logins become secrets
 * that serve only for reading. @template may be NULL. */
void vmctl_network_add_mirrors (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                VmctlLayer *template, VmctlPackageTool tool);
