/* Starts a session: builds what is missing, and hands the rest to a new supervisor. */
#pragma once

#include "session/link.h"

/* A running session is stopped when less than this is free for its disk. */
#define VMCTL_SPACE_RESERVE (G_GINT64_CONSTANT (512) << 20)

/* Returns once the command has been started. */
VmctlLink *vmctl_launch (VmctlStore *store, const VmctlRequest *request, GCancellable *cancellable,
                         GError **error);
