/* Tells the user, at a start, what is hidden and what else is shared. */
#pragma once

#include "model/share.h"
#include "store/store.h"

void vmctl_share_announce (VmctlStore *store, const VmctlShare *share);
