/* Stored files that show any change to their value. Their "check" member is the SHA-256 of the
 * other members, printed with sorted keys and no spaces. */
#pragma once

#include "store/file.h"

/* The digest that @object, which this changes, would have as the whole of a file. */
char *vmctl_json_digest (JsonObject *object);

/* As vmctl_value_save(). Replaces *@check, unless @check is NULL, with the file's check. */
gboolean vmctl_value_save_checked (const VmctlType *type, gconstpointer value, const char *path,
                                   char **check, GError **error);

/* As vmctl_json_load() and vmctl_value_load(), and a wrong check fails with INVALID_DATA. The files
 * of 0.1.0 have no check, so the caller must decide whether a file may lack one. */
JsonObject *vmctl_json_load_checked (const char *path, GError **error);
gpointer vmctl_value_load_checked (const VmctlType *type, const char *path, GError **error);
