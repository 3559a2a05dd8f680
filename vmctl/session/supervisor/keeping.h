/* Joins the keeper on the host to `vmctl-guest keep`, for as long as the session runs. */
#pragma once

#include "machine/channel.h"
#include "session/supervisor/ledger.h"
#include "store/store.h"

typedef struct Keeping Keeping;

/* Returns once the kept files are in the guest. *@out must be finished even after a failure. */
gboolean keeping_start (Keeping **out, Ledger *ledger, VmctlStore *store, VmctlChannel *channel,
                        const VmctlKeptRules *rules, GCancellable *cancellable, GError **error);
/* Has the guest hand in its last changes, and frees @keeping. */
void keeping_finish (Keeping *keeping);
