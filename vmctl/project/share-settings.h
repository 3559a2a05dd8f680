/* Works out a session's share from its settings. */
#pragma once

#include "model/share.h"
#include "store/store.h"

/* The project of @spec is a real path, unless nothing is shared. */
VmctlShare *vmctl_share_from_spec (VmctlStore *store, const VmctlSpec *spec, GError **error);

/* Keeps the project's @folders on the guest's disk, but for those that the user has settled. */
void vmctl_share_add_bound (VmctlShare *share, const VmctlSpec *spec, const GPtrArray *folders);

/* Gives @share only the lists of project.yaml, as a session would get them now. */
gboolean vmctl_share_load_rules (VmctlStore *store, VmctlShare *share, GError **error);
