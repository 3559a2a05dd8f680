/* What is inside an image, for a reviewer. */
#pragma once

#include "store/layer.h"

/* @top is NULL for an image that is not built. */
VmctlContents *vmctl_contents_describe (VmctlStore *store, VmctlLayer *top,
                                        GCancellable *cancellable);
