/* The two boots that build an agent. */
#pragma once

#include "agent/definition.h"
#include "vm/accelerator.h"

#define VMCTL_SNAPSHOT_MEMORY "memory.save"
#define VMCTL_SNAPSHOT_SEED "seed.iso"

/* Fills in a new @layer over a template or a base: boots at full size, lets cloud-init work, and
 * powers off. */
gboolean vmctl_build_generation (VmctlStore *store, const VmctlDefinition *definition,
                                 VmctlLayer *layer, const VmctlAccelerator *accelerator,
                                 GCancellable *cancellable, GError **error);
/* Fills in a new @layer over a generation: boots with little memory, and saves the running VM. */
gboolean vmctl_build_snapshot (VmctlLayer *layer, const VmctlAccelerator *accelerator,
                               GCancellable *cancellable, GError **error);
