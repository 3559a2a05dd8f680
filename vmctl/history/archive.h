/* Exports: a tar file, compressed with zstd, that is a small store of its own, and so can be read
 * anywhere. A full one holds a session's folder and the disks below it, and a redacted one only the
 * folder that history/redacted.h describes. */
#pragma once

#include "history/inspect.h"

/* @store is the user's own. @path appears only once the export is whole. */
gboolean vmctl_archive_write (VmctlStore *store, VmctlEvidence *evidence, gboolean full,
                              const char *path, GCancellable *cancellable, GError **error);

/* Unpacks the export into a new folder in the cache, and gives its session's record. Even after a
 * failure, *@unpacked may be that folder, which is then the data of @store and the caller's to
 * free. */
VmctlRecord *vmctl_archive_unpack (VmctlStore *store, const char *path, VmctlScratch **unpacked,
                                   GCancellable *cancellable, GError **error);
