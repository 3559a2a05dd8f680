/* Finds out whether this host can share a folder, without a VM. */
#pragma once

#include <gio/gio.h>

/* Serves an empty view, with its journal in @dir, and greets virtiofsd as QEMU would. */
gboolean vmctl_share_try (const char *dir, GCancellable *cancellable, GError **error);
