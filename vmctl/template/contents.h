/* What is inside an image, for a reviewer. */
#pragma once

#include "store/layer.h"

/* Adds "layers", from @top down, each with what it was made from and its files' digests; and
 * "installed", the Debian packages on its disk, or null if they can't be read. @top may be NULL. */
void vmctl_contents_describe (VmctlStore *store, VmctlLayer *top, JsonObject *object,
                              GCancellable *cancellable);
