/* Makes a template's disk and kernel from a disk image. */
#pragma once

#include "store/layer.h"

/* What can be told at once: that @image is a file, and refers to no other. */
gboolean vmctl_import_check (const char *image, GError **error);

/* Fills in @layer. libguestfs runs on the kernel of the template @lender, or with NULL the host's.
 */
gboolean vmctl_import (VmctlStore *store, const char *image, VmctlLayer *layer, VmctlLayer *lender,
                       GCancellable *cancellable, GError **error);
