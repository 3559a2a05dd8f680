/* A type is a struct with a table of its fields. The table alone says how a value is made, copied,
 * freed, written as JSON and read back, so files, messages and the seal can't disagree about it.
 * model/table.h says how to write one. */
#pragma once

#include "base/json-text.h"

/* A number or a flag that may be unknown, such as the exit code of a running session. */
typedef struct
{
  gboolean is_set;
  gint64 value;
} VmctlMaybe;

#define VMCTL_SOME(number) ((VmctlMaybe){ TRUE, (number) })

typedef struct VmctlField VmctlField;

typedef struct
{
  gsize size;
  const VmctlField *fields;
  gsize n_fields;
  GDestroyNotify free;
} VmctlType;

/* Declares prefix_type, and a checked form of each function on values below. */
#define VMCTL_DECLARE_TYPE(Type, prefix)                                                           \
  extern const VmctlType prefix##_type;                                                            \
  Type *prefix##_new (void);                                                                       \
  Type *prefix##_copy (const Type *value);                                                         \
  void prefix##_free (Type *value);                                                                \
  JsonObject *prefix##_to_json (const Type *value);                                                \
  Type *prefix##_from_json (JsonObject *object, GError **error);                                   \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC (Type, prefix##_free)

/* A value from these owns all that it points to. Its lists are empty, and its other fields 0. A
 * value that is only written may instead be a compound literal that borrows what it points to. */
gpointer vmctl_value_new (const VmctlType *type);
gpointer vmctl_value_copy (const VmctlType *type, gconstpointer value);
void vmctl_value_free (const VmctlType *type, gpointer value);

JsonObject *vmctl_value_to_json (const VmctlType *type, gconstpointer value);
char *vmctl_value_print (const VmctlType *type, gconstpointer value);
gboolean vmctl_value_equal (const VmctlType *type, gconstpointer a, gconstpointer b);

/* Reading fails with INVALID_DATA if a field is missing, of another kind, or out of range. Members
 * that the table doesn't name are passed over. A NULL @object gives NULL and leaves @error alone,
 * so that it can come straight from a call that may fail. */
gpointer vmctl_value_from_json (const VmctlType *type, JsonObject *object, GError **error);
gpointer vmctl_value_parse (const VmctlType *type, const char *text, gsize size, GError **error);

/* Runs the next statement with @item as each value in the GPtrArray @list, which must not grow. */
#define VMCTL_FOREACH(Type, item, list)                                                            \
  for (Type **item##_at = (Type **) (list)->pdata, *item = NULL;                                   \
       (list)->len > 0 && item##_at < (Type **) (list)->pdata + (list)->len                        \
       && (item = *item##_at) != NULL;                                                             \
       item##_at++)

/* A list is a GPtrArray that owns its values. */
GPtrArray *vmctl_list_new (const VmctlType *type);
JsonArray *vmctl_list_to_json (const VmctlType *type, const GPtrArray *list);
GPtrArray *vmctl_list_from_json (const VmctlType *type, JsonArray *array, GError **error);

/* An enum has an array of its values' names, which ends with NULL. A value 0 that stands for "none"
 * is named "". This gives the value named @name, or -1. */
int vmctl_enum_parse (const char *const *names, const char *name);
