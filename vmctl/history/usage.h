/* What takes space in the store, and why it stays. */
#pragma once

#include "model/upkeep.h"
#include "store/store.h"

VmctlUsage *vmctl_usage_measure (VmctlStore *store, GCancellable *cancellable, GError **error);
/* BRIDGE */
/* clang-format off */
#define vmctl_usage(...) vmctl_usage_to_json (vmctl_usage_measure (__VA_ARGS__))
/* clang-format on */
/* END BRIDGE */
