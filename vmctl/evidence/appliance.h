/* libguestfs's appliance: the host's own programs, on a template's kernel. */
#pragma once

#include "sandbox/jail.h"
#include "store/layer.h"

#define VMCTL_APPLIANCE_IN_JAIL "/appliance"

/* The size of /tmp in a jail that runs the appliance, for overlays and findings. */
#define VMCTL_APPLIANCE_SCRATCH "4294967296"

/* Builds the appliance unless it is up to date, and gives it to @jail. It is kept in the folder of
 * @template, and removed with that. With a NULL @template, it has the host's kernel and is kept in
 * the cache. */
gboolean vmctl_appliance_furnish (VmctlJail *jail, VmctlStore *store, VmctlLayer *template,
                                  gboolean kvm, GCancellable *cancellable, GError **error);
