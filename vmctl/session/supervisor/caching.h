/* Gives a session its cache, and keeps what the guest wrote there. */
#pragma once

#include "machine/machine.h"
#include "session/supervisor/ledger.h"
#include "store/cache.h"

/* Mounts @cache in the guest. Sets a cache that the guest can't mount aside, and clears *@cache. */
gboolean caching_start (VmctlCache **cache, Ledger *ledger, VmctlMachine *machine,
                        GCancellable *cancellable, GError **error);
/* Frees @cache once the machine is gone. Saves it first if the guest left its disks clean. */
void caching_finish (VmctlCache *cache, Ledger *ledger, gboolean is_clean);
