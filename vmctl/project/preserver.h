/* Keeps the objects that a live session's guest takes off every branch or out of the index, while
 * it still runs. The host's `git gc` may remove old ones at once, and then no undo could bring them
 * back. */
#pragma once

#include <json-glib/json-glib.h>

/* Gives a descriptor for the view, which writes a byte to it when the guest has changed a ref or an
 * index. The work is done in a thread, which ends when every copy of the descriptor is closed. */
int vmctl_preserver_start (const char *dir, JsonObject *plan, GError **error);
