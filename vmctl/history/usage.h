/* What takes space in the store, and why it stays. */
#pragma once

#include "model/upkeep.h"
#include "store/store.h"

VmctlUsage *vmctl_usage_measure (VmctlStore *store, GCancellable *cancellable, GError **error);
