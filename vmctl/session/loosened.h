/* Says which protections a session starts without, measured against the defaults and against its
 * own profile. evidence/amendments.h has what was loosened later. */
#pragma once

#include "model/network.h"
#include "session/request.h"

/* A sentence for each. @request resolved to @agent, and @network is the session's. */
GStrv vmctl_loosened_at_start (VmctlStore *store, const VmctlRequest *request,
                               const VmctlDefinition *agent, const VmctlNetwork *network);
