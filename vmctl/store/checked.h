/* JSON files that show any change to their value. Their "check" member is the SHA-256 of the other
 * members, printed with sorted keys and no spaces. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_JSON_CHECK "check"

/* The digest that @object would have in a file, without its members named in @left_out. */
char *vmctl_json_digest (JsonObject *object, const char *const *left_out);

/* As vmctl_json_save(), and sets the check of @object. */
gboolean vmctl_json_save_checked (JsonObject *object, const char *path, GError **error);

/* As vmctl_json_load(), and fails with INVALID_DATA for a wrong check. The files of 0.1.0 have no
 * check, so the caller must decide whether a file may lack one. */
JsonObject *vmctl_json_load_checked (const char *path, GError **error);
