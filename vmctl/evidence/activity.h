/* What a session's log says, gathered in bounded memory. */
#pragma once

#include "model/reply.h"

VmctlActivity *vmctl_activity_read (const char *log, GError **error);
