/* Copies files into a running session and out of any, as `cp -R` would. */
#pragma once

#include "history/inspect.h"
#include "session/link.h"

gboolean vmctl_copy_in (VmctlStore *store, const VmctlRecord *record, const char *source,
                        const char *guest_path, GCancellable *cancellable, GError **error);
/* Whatever the guest sends, nothing is written but @target, or the one entry in that folder. */
gboolean vmctl_copy_out (VmctlEvidence *evidence, const char *guest_path, const char *target,
                         GCancellable *cancellable, GError **error);
