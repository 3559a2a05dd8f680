/* Brings host files into a guest, from a jail that holds only those. */
#pragma once

#include "machine/machine.h"

/* Copies each of @copies "from" the host to its "path". A folder is merged, and links in it stay
 * links. What goes into the user's home is the user's, and the rest root's. */
gboolean vmctl_machine_copy_in (VmctlMachine *machine, JsonArray *copies, GCancellable *cancellable,
                                GError **error);
