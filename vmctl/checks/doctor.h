/* Checks each thing that vmctl needs of the host, by trying it. */
#pragma once

#include "store/store.h"

/* [{"check", "status", "detail", "fix"}]; status is "ok", "warning" or "failed". */
JsonArray *vmctl_doctor (VmctlStore *store, GCancellable *cancellable, GError **error);
