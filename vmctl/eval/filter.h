/* Makes what a guest printed fit for an agent to read, by the rules of share/output.yaml. */
#pragma once

#include "base/json.h"
#include "base/store.h"

typedef struct VmctlFilter VmctlFilter;

VmctlFilter *vmctl_filter_load (VmctlStore *store, GError **error);
void vmctl_filter_free (VmctlFilter *filter);

/* Valid UTF-8, with each rule applied. Adds those flags to @flags that it doesn't have yet. */
char *vmctl_filter_apply (VmctlFilter *filter, const char *bytes, gsize size, JsonArray *flags,
                          GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFilter, vmctl_filter_free)
