/* The rules that hold a change back from the host, as a function of its path. They are the `high`
 * rules of share/risks/project.yaml, and ignore case, since the host's file system may. */
#pragma once

#include "model/share.h"

typedef struct VmctlHolding VmctlHolding;

/* Borrows @share. */
VmctlHolding *vmctl_holding_new (const VmctlShare *share);
void vmctl_holding_free (VmctlHolding *holding);

/* Why anything but a folder is held at @folded, a path of the view's after vmctl_fold_path().
 * @link_traits are those of a link, or NULL for any other file. */
VmctlHold vmctl_holding_decide (VmctlHolding *holding, const char *folded, GStrv link_traits);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlHolding, vmctl_holding_free)
