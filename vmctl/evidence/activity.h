/* What the log in a session's folder says, gathered in bounded memory. */
#pragma once

#include "model/reply.h"

VmctlActivity *vmctl_activity_read (const char *dir, GError **error);
