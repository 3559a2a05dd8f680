/* Gives the agent in the guest vmctl's own settings, and the note that says where it is. */
#pragma once

#include "model/control.h"
#include "session/supervisor/ledger.h"
#include "session/supervisor/prepared-vm.h"

/* Carries out `note` and `merge`. Call it once the user's copies are in the guest, and again
 * after any `setup`, which may have replaced a file. */
gboolean furnishing_apply (Ledger *ledger, const PreparedVm *vm, const VmctlBind *bind,
                           GCancellable *cancellable, GError **error);
