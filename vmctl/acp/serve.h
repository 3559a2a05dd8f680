/* Serves one editor by the Agent Client Protocol. */
#pragma once

#include "session/request.h"
#include "store/store.h"

/* Until @input ends, nobody reads @output, or the call is cancelled. Gives the sessions' ids. */
JsonArray *vmctl_acp_serve (VmctlStore *store, const VmctlRequest *request, int input, int output,
                            GCancellable *cancellable, GError **error);
