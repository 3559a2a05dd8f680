/* Has a build's VM make the containers of a recipe. cloud-init/container/ has the guest's half. */
#pragma once

#include "container/recipe.h"
#include "machine/machine.h"
#include "store/layer.h"

typedef struct VmctlContainerBuild VmctlContainerBuild;

/* Works out what the guest is given, and adds to @network, which has the rules of `build-allow`.
 * Borrows the arguments. */
VmctlContainerBuild *vmctl_container_build_new (VmctlStore *store,
                                                const VmctlContainerRecipe *recipe,
                                                VmctlLayer *layer, VmctlNetwork *network,
                                                GCancellable *cancellable, GError **error);
/* Call after the machine is freed. */
void vmctl_container_build_free (VmctlContainerBuild *build);

/* @machine has Docker and its network. Leaves the containers stopped, and describes them in the
 * layer's facts. */
gboolean vmctl_container_build_run (VmctlContainerBuild *build, VmctlMachine *machine,
                                    GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlContainerBuild, vmctl_container_build_free)
