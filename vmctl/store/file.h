/* Values as stored files: one JSON object each, with the number of its format. */
#pragma once

#include "model/type.h"

#define VMCTL_JSON_FORMAT 1
/* The advice is never to remove the file, since what the file names would then be pruned. */
#define VMCTL_JSON_DAMAGE_ADVICE "Restore it from a backup."

/* Fails with NOT_FOUND, with INVALID_DATA for a damaged file, or with NOT_SUPPORTED for a file that
 * a newer vmctl wrote. */
gpointer vmctl_value_load (const VmctlType *type, const char *path, GError **error);
/* Atomic. */
gboolean vmctl_value_save (const VmctlType *type, gconstpointer value, const char *path,
                           GError **error);

/* The steps of those two, for files that also have a check. */
JsonObject *vmctl_json_load (const char *path, GError **error);
gpointer vmctl_value_from_file (const VmctlType *type, JsonObject *object, const char *path,
                                GError **error);
gboolean vmctl_json_save (JsonObject *object, const char *path, GError **error);
