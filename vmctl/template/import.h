/* Makes a template's disk and kernel from a disk image. */
#pragma once

#include "store/layer.h"

/* "raw" or "qcow2". Fails unless @image is a file that refers to no other. */
const char *vmctl_import_find_format (const char *image, GError **error);

/* Fills in @layer. libguestfs runs on the kernel of the template @lender, or else the host's. */
gboolean vmctl_import (VmctlStore *store, const char *image, VmctlLayer *layer, VmctlLayer *lender,
                       GCancellable *cancellable, GError **error);
