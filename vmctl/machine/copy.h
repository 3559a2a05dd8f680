/* Brings host files into a guest, from a jail that holds only those files. */
#pragma once

#include "machine/machine.h"
#include "model/spec.h"

/* Carries out each VmctlCopy in @copies. A folder is merged, and links in it stay links. What goes
 * into the user's home is the user's, and the rest root's. */
gboolean vmctl_machine_copy_in (VmctlMachine *machine, const GPtrArray *copies,
                                GCancellable *cancellable, GError **error);
