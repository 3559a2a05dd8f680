/* libguestfs's appliance: the host's own programs, on a template's kernel. */
#pragma once

#include "sandbox/jail.h"
#include "store/layer.h"

#define VMCTL_APPLIANCE_IN_JAIL "/appliance"

/* The size of the /tmp that its jail needs, for overlays and findings. */
#define VMCTL_APPLIANCE_SCRATCH "4294967296"

/* Builds it unless it is up to date, and gives it to @jail. It lies in the template's folder, and
 * so goes when that does. With a NULL @template it has the host's kernel, and lies in the cache. */
gboolean vmctl_appliance_furnish (VmctlJail *jail, VmctlStore *store, VmctlLayer *template,
                                  gboolean kvm, GCancellable *cancellable, GError **error);
