/* vmctl-import: turns an image into a template's disk, in a jail. A failure ends it. */
#pragma once

#include "evidence/guestfs.h"

#include <glib.h>

/* The first line says why, and any others what to do. */
G_NORETURN void importer_fail (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Fails with libguestfs's own reason. */
void importer_require (guestfs_h *appliance, gboolean succeeded, const char *what);

/* Mounts the system whose root is @root at @top, which is "" or a mount point, with all the file
 * systems of its own that @mounts lists. */
void mounts_mount (guestfs_h *appliance, const char *root, GTree *mounts, const char *top);
/* From each mount point of that system, but for its root, to the device. */
GTree *mounts_find (guestfs_h *appliance, const char *root);
