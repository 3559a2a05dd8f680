/* A session's shared folders: their start, what the view reports of them, and their end. */
#pragma once

#include "machine/machine.h"
#include "session/supervisor/ledger.h"

typedef struct Sharing Sharing;

/* Gives the guest the folders of @share. Leaves *@out NULL if there are none. */
gboolean sharing_start (Sharing **out, Ledger *ledger, VmctlStore *store, VmctlMachine *machine,
                        VmctlShare *share, GCancellable *cancellable, GError **error);
/* Begins to take the view's reports, once the session has its log and its record. */
void sharing_watch (Sharing *sharing);
/* Once the machine is gone, logs the last reports and seals the journal. */
void sharing_finish (Sharing *sharing);
