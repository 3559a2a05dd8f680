/* Exports: a tar file, compressed with zstd, that is a small store of its own. It holds one
 * session's folder and the disks below it, so that it can be read anywhere. */
#pragma once

#include "history/inspect.h"

/* @path appears only once the export is whole. */
gboolean vmctl_archive_write (VmctlEvidence *evidence, const char *path, GCancellable *cancellable,
                              GError **error);

/* Unpacks the export into a new folder in the cache, and gives its session's record. Even after a
 * failure, *@unpacked may be that folder, which is then the data of @store and the caller's to
 * free. */
VmctlRecord *vmctl_archive_unpack (VmctlStore *store, const char *path, VmctlScratch **unpacked,
                                   GCancellable *cancellable, GError **error);
