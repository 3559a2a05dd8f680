/* A login by SSH: an sshd in the guest, as one of the session's commands. */
#pragma once

#include "session/link.h"

/* @host is a session, with or without ".vmctl". The calling process must be ssh's ProxyCommand,
 * since the settings of its parent are checked first. */
VmctlLink *vmctl_ssh_open (VmctlStore *store, const char *host, GCancellable *cancellable,
                           GError **error);
