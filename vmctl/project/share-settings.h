/* Works out a session's share from its settings. */
#pragma once

#include "model/share.h"
#include "store/store.h"

/* The project of @spec is a real path, unless nothing is shared. */
VmctlShare *vmctl_share_from_spec (VmctlStore *store, const VmctlSpec *spec, GError **error);

/* Gives @share only the lists of project.yaml, as a session would get them now. */
gboolean vmctl_share_load_rules (VmctlStore *store, VmctlShare *share, GError **error);
