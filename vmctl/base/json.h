/* JSON objects with forgiving getters, and as versioned files. */
#pragma once

#include "base/json-text.h"
#include "store/file.h"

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
