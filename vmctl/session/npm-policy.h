/* The user's own limits on which npm packages are installed, such as min-release-age. */
#pragma once

#include "model/network.h"

/* Adds those in the host's npm settings to the guest's machine-wide ones, which a project's .npmrc
 * overrides as it does on the host. Call it after the mirrors have been added. */
void vmctl_npm_policy_pass_on (VmctlNetwork *network);
