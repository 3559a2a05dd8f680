/* Keeps the commits that a live session's guest takes off every branch, while it still runs. The
 * host's `git gc` may remove old ones at once, and then no undo could bring the branch back. */
#pragma once

#include <json-glib/json-glib.h>

/* Gives a descriptor for the view, which writes a byte to it when the guest has changed a ref. The
 * work is done in a thread, which ends when every copy of the descriptor is closed. */
int vmctl_preserver_start (const char *dir, JsonObject *plan, GError **error);
