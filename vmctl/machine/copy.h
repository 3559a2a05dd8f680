/* Brings host files into a guest, from a jail that holds only those files. */
#pragma once

#include "machine/machine.h"
#include "model/spec.h"

/* Carries out each VmctlCopy in @copies. A folder is merged, and links in it stay links. What goes
 * into the user's home is the user's, and the rest root's. */
gboolean vmctl_machine_copy_in_typed (VmctlMachine *machine, const GPtrArray *copies,
                                      GCancellable *cancellable, GError **error);
/* BRIDGE */
#define vmctl_machine_copy_in(machine, copies, ...)                                                \
  vmctl_machine_copy_in_typed (machine, vmctl_list_from_json (&vmctl_copy_type, copies, NULL),     \
                               __VA_ARGS__)
/* END BRIDGE */
