/* Tells of each denied host while a guest has the screen. */
#pragma once

#include "cli/outlet.h"

/* Announces on @outlet, from a thread of its own, until @over is cancelled. */
void announcer_start (VmctlClient *client, const char *session, GCancellable *over, Outlet *outlet);
