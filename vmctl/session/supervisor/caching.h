/* Gives a session its cache, and keeps what the guest wrote there. */
#pragma once

#include "session/supervisor/ledger.h"
#include "session/supervisor/prepared-vm.h"
#include "store/cache.h"

/* Opens the cache @name as *@cache, and mounts it in the guest. A cache that the guest can't mount
 * is set aside, and leaves *@cache NULL. */
gboolean caching_start (VmctlCache **cache, Ledger *ledger, PreparedVm *vm, const char *name,
                        GPtrArray *trace, GCancellable *cancellable, GError **error);
/* Frees @cache once the machine is gone. Saves it first if the guest left its disks clean. */
void caching_finish (VmctlCache *cache, Ledger *ledger, gboolean is_clean);
