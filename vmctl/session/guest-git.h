/* Makes the guest's git behave as the user's own, by the lists of share/guest-git.yaml. */
#pragma once

#include "agent/definition.h"
#include "model/network.h"
#include "model/share.h"
#include "store/layer.h"

/* Adds to @network the guest's files with the user's settings, ignores and attributes. Gives the
 * user a notice for each tool that git will miss on @image. */
gboolean vmctl_guest_git_prepare (VmctlStore *store, const VmctlDefinition *definition,
                                  const VmctlShare *share, VmctlLayer *image, VmctlNetwork *network,
                                  GError **error);
