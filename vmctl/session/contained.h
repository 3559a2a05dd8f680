/* What a start does for a session whose commands run in a container. */
#pragma once

#include "agent/definition.h"
#include "model/share.h"
#include "store/layer.h"

/* Fits @share to the containers that @snapshot holds, if any, and says where commands will run.
 * Gives the containers' ports that are to be published, or NULL if the session can't run. */
GStrv vmctl_contained_prepare (VmctlStore *store, const VmctlDefinition *definition,
                               VmctlLayer *snapshot, VmctlShare *share, GError **error);
