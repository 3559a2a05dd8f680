/* What takes space in the store, and why it stays. */
#pragma once

#include "store/store.h"

/* {"items": [{"kind", "name", "size", "stays"}], "size", "free", "path"}. */
JsonObject *vmctl_usage (VmctlStore *store, GCancellable *cancellable, GError **error);
