/* JSON objects with forgiving getters, and as versioned files. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_JSON_FORMAT 1
/* Never to remove the file: what it names would then be pruned. */
#define VMCTL_JSON_DAMAGE_ADVICE "Restore it from a backup."

/* Getters give NULL, 0 or FALSE for a member that is absent or of another type, or a NULL
 * @object. */
const char *vmctl_json_string (JsonObject *object, const char *key);
gint64 vmctl_json_int (JsonObject *object, const char *key);
gboolean vmctl_json_bool (JsonObject *object, const char *key);
JsonObject *vmctl_json_object (JsonObject *object, const char *key);
JsonArray *vmctl_json_array (JsonObject *object, const char *key);

/* For paths, arguments and the like, which need not be UTF-8. NULL is stored as null. */
void vmctl_json_set_bytes (JsonObject *object, const char *key, const char *bytes);
char *vmctl_json_dup_bytes (JsonObject *object, const char *key);
void vmctl_json_set_strv (JsonObject *object, const char *key, const char *const *strv);
/* Never NULL. */
GStrv vmctl_json_dup_strv (JsonObject *object, const char *key);
/* Adds to such a list, which it makes if need be. */
void vmctl_json_append_string (JsonObject *object, const char *key, const char *bytes);

/* A new object with one string member. */
JsonObject *vmctl_json_new (const char *key, const char *value);
/* Copies the members of @from into @object. */
void vmctl_json_update (JsonObject *object, JsonObject *from);
/* The same, for those of @keys that it has. */
void vmctl_json_copy (JsonObject *object, JsonObject *from, const char *const *keys);

char *vmctl_json_print (JsonObject *object, gboolean pretty);
/* An object or an array. */
JsonNode *vmctl_json_parse_value (const char *text, gsize size, GError **error);
JsonObject *vmctl_json_parse (const char *text, gsize size, GError **error);

/* Fails with NOT_FOUND, or NOT_SUPPORTED for a file that a newer vmctl wrote. */
JsonObject *vmctl_json_load (const char *path, GError **error);
/* Atomic, and stamped with the format version. */
gboolean vmctl_json_save (JsonObject *object, const char *path, GError **error);
