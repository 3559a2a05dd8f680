/* Checks each thing that vmctl needs of the host, by trying it. */
#pragma once

#include "store/store.h"

/* Gives a list of VmctlDiagnosis. */
GPtrArray *vmctl_doctor (VmctlStore *store, GCancellable *cancellable, GError **error);
