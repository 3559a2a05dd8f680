/* A type is a struct that is declared as a table, with a row for each member:
 *
 *   VMCTL_STRUCT (VmctlPort, vmctl_port,
 *     (guint16, number, INT, REQUIRED)
 *     (VmctlPortState, state, ENUM (vmctl_port_states), OPTIONAL, .key = "status"))
 *
 * A row has the member's C type, its name, its kind and its presence, and then any other members of
 * its VmctlField; model/table.h explains them all. The table alone says how a value is made,
 * copied, freed, stored, sent, masked and sealed, so those can't disagree. */
#pragma once
/* clang-format off */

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
  const VmctlField *(*get_fields) (void); /* The last one has no name. */
  GDestroyNotify free;
} VmctlType;

/* The preprocessor has no loops, so macros A and B take turns at the rows, and an END follows. */
#define VMCTL_EACH(walker, rows) VMCTL_END_WALK (walker##_A rows)
#define VMCTL_END_WALK(...) VMCTL_PASTE_END (__VA_ARGS__)
#define VMCTL_PASTE_END(...) __VA_ARGS__##_END
#define VMCTL_MEMBER_A(Member, name, ...) Member name; VMCTL_MEMBER_B
#define VMCTL_MEMBER_B(Member, name, ...) Member name; VMCTL_MEMBER_A
#define VMCTL_VALUE_A(value, word) value, VMCTL_VALUE_B
#define VMCTL_VALUE_B(value, word) value, VMCTL_VALUE_A
#define VMCTL_WORD_A(value, word) word, VMCTL_WORD_B
#define VMCTL_WORD_B(value, word) word, VMCTL_WORD_A
#define VMCTL_MEMBER_A_END
#define VMCTL_MEMBER_B_END
#define VMCTL_VALUE_A_END
#define VMCTL_VALUE_B_END
#define VMCTL_WORD_A_END NULL
#define VMCTL_WORD_B_END NULL

/* Declares an enum from rows of (VALUE, "word"), and the array @words, which ends with NULL. A
 * value 0 that stands for "none" has the word "". */
#define VMCTL_ENUM(Type, words, rows)                                                              \
  typedef enum { VMCTL_EACH (VMCTL_VALUE, rows) } Type;                                            \
  G_GNUC_UNUSED static const char *const words[] = { VMCTL_EACH (VMCTL_WORD, rows) };

#define VMCTL_STRUCT(Type, prefix, rows)                                                           \
  typedef struct { VMCTL_EACH (VMCTL_MEMBER, rows) } Type;                                         \
  VMCTL_DECLARE_TYPE (Type, prefix)                                                                \
  VMCTL_TABLE (Type, prefix, rows)

/* Only model/tables.c makes the tables. */
#define VMCTL_TABLE(Type, prefix, rows)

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

/* The value of an enum that has @name among its @names, or -1. */
int vmctl_enum_parse (const char *const *names, const char *name);
