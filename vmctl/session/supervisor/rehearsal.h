/* Takes a warm VM through the motions of a session, before it is paused. The first time costs
 * several times what later ones do: the guest reads its disk, and emulation translates the code. */
#pragma once

#include "machine/machine.h"

/* Leaves nothing in the guest. */
gboolean rehearse (VmctlMachine *machine, GCancellable *cancellable, GError **error);
