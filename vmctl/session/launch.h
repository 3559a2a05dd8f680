/* Starts a session: builds what is missing, and hands the rest to a new supervisor. */
#pragma once

#include "session/link.h"

/* Returns once the command has been started. */
VmctlLink *vmctl_launch (VmctlStore *store, const VmctlRequest *request, GCancellable *cancellable,
                         GError **error);
