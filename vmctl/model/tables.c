/* Turns each VMCTL_STRUCT of the model into its table of fields and its functions. */
#include "model/options.h"
#include "model/table.h"

/* For each kind: its name, its .type and its .names. */
#define KIND_TEXT TEXT, NULL, NULL
#define KIND_BYTES BYTES, NULL, NULL
#define KIND_STRV STRV, NULL, NULL
#define KIND_INT INT, NULL, NULL
#define KIND_BOOL BOOL, NULL, NULL
#define KIND_REAL REAL, NULL, NULL
#define KIND_MAYBE_INT MAYBE_INT, NULL, NULL
#define KIND_MAYBE_BOOL MAYBE_BOOL, NULL, NULL
#define KIND_ENUM(words) ENUM, NULL, words
#define KIND_TAG(words) TAG, NULL, words
#define KIND_STRUCT(prefix) STRUCT, &prefix##_type, NULL
#define KIND_INLINE(prefix) INLINE, &prefix##_type, NULL
#define KIND_LIST(prefix) LIST, &prefix##_type, NULL
#define KIND_MAP(prefix) MAP, &prefix##_type, NULL
#define KIND_JSON JSON, NULL, NULL

/* Each gives whether a member is signed, and fails to compile for a member of another C type. */
#define SUITS_TEXT(member) _Generic(member, char * : 0, const char * : 0)
#define SUITS_BYTES SUITS_TEXT
#define SUITS_STRV(member) _Generic(member, char ** : 0, const char *const * : 0)
#define SUITS_INT(member) _Generic(member, gint64 : 1, int : 1, guint64 : 0, guint : 0, guint16 : 0)
#define SUITS_BOOL(member) _Generic(member, gboolean : 1)
#define SUITS_REAL(member) _Generic(member, double : 1)
#define SUITS_MAYBE_INT(member) _Generic(member, VmctlMaybe : 1)
#define SUITS_MAYBE_BOOL SUITS_MAYBE_INT
#define SUITS_ENUM(member) _Generic(member, guint : 0)
#define SUITS_TAG SUITS_ENUM
#define SUITS_STRUCT(member) (sizeof *(member) == 0)
#define SUITS_INLINE(member) 0
#define SUITS_LIST(member) _Generic(member, GPtrArray * : 0)
#define SUITS_MAP SUITS_LIST
#define SUITS_JSON(member) _Generic(member, JsonNode * : 0)

/* Short forms for the end of a row. */
#define UNMASKED .marks = VMCTL_UNMASKED
#define INNER .marks = VMCTL_UNMASKED | VMCTL_UNSHOWN
#define IF_LOADED .when = ~ON (VMCTL_SESSION_AS_STORED)
#define IF_VALID .when = ~ON (VMCTL_IMAGE_INVALID)
#define IN(type) ON (VMCTL_EVENT_##type)
#define IN_CONNECTIONS (IN (NET) | IN (INBOUND))
#define IN_TALLIES (IN (DNS) | IN_CONNECTIONS)
#define IN_PORTS (IN (PUBLISH) | IN (UNPUBLISH))

#define FIELD(Member, member, kind, ...) EXPAND (CELLS, member, KIND_##kind, __VA_ARGS__)
#define EXPAND(macro, ...) macro (__VA_ARGS__)
#define CELLS(member, kind, type, names, presence, ...)                                            \
  { #member,                                                                                       \
    offsetof (Self, member),                                                                       \
    G_SIZEOF_MEMBER (Self, member),                                                                \
    SUITS_##kind (((Self *) NULL)->member),                                                        \
    VMCTL_FIELD_##kind,                                                                            \
    VMCTL_##presence,                                                                              \
    type,                                                                                          \
    names,                                                                                         \
    __VA_ARGS__ },
#define FIELD_A(...) FIELD (__VA_ARGS__) FIELD_B
#define FIELD_B(...) FIELD (__VA_ARGS__) FIELD_A
#define FIELD_A_END
#define FIELD_B_END

/* clang-format off */
/* The fields are in a function so that each table can have a Self of its own. */
#define BEGIN_TABLE(Type, prefix)                                                                  \
  static const VmctlField *prefix##_get_fields (void)                                              \
  {                                                                                                \
    typedef Type Self;                                                                             \
    static const VmctlField fields[] = {
#define END_TABLE(Type, prefix)                                                                    \
      { NULL } };                                                                                  \
    return fields;                                                                                 \
  }                                                                                                \
  const VmctlType prefix##_type =                                                                  \
    { sizeof (Type), prefix##_get_fields, (GDestroyNotify) prefix##_free };                        \
  Type *prefix##_new (void) { return vmctl_value_new (&prefix##_type); }                           \
  Type *prefix##_copy (const Type *value) { return vmctl_value_copy (&prefix##_type, value); }     \
  void prefix##_free (Type *value) { vmctl_value_free (&prefix##_type, value); }                   \
  JsonObject *prefix##_to_json (const Type *value)                                                 \
  { return vmctl_value_to_json (&prefix##_type, value); }                                          \
  Type *prefix##_from_json (JsonObject *object, GError **error)                                    \
  { return vmctl_value_from_json (&prefix##_type, object, error); }

#undef VMCTL_TABLE
#define VMCTL_TABLE(Type, prefix, rows)                                                            \
  BEGIN_TABLE (Type, prefix) VMCTL_EACH (FIELD, rows) END_TABLE (Type, prefix)

#include "model/change.h"
#include "model/container.h"
#include "model/control.h"
#include "model/conversation.h"
#include "model/credential.h"
#include "model/denial.h"
#include "model/eval.h"
#include "model/event.h"
#include "model/image.h"
#include "model/journal.h"
#include "model/machine.h"
#include "model/mask.h"
#include "model/network.h"
#include "model/printed.h"
#include "model/record.h"
#include "model/reply.h"
#include "model/share.h"
#include "model/spec.h"
#include "model/tool.h"
#include "model/toolchain.h"
#include "model/upkeep.h"

/* The rows of the settings are those of the options. */
#define OPTION_FIELD(member, presence, field_marks, kind, Member, field, choices)                  \
  FIELD (Member, member, field, presence, .marks = (field_marks))
#define OPTION_ROW(...) OPTION_FIELD (__VA_ARGS__)

BEGIN_TABLE (VmctlRecorded, vmctl_recorded)
#define RECORDED(presence, marks, name, member, kind, ...)                                         \
  OPTION_ROW (member, presence, marks, VMCTL_KIND_##kind)
#include "model/options.def"
END_TABLE (VmctlRecorded, vmctl_recorded)

BEGIN_TABLE (VmctlSpec, vmctl_spec)
FIELD (VmctlRecorded, recorded, INLINE (vmctl_recorded), REQUIRED)
#define OPTION(name, member, kind, ...) OPTION_ROW (member, OPTIONAL, 0, VMCTL_KIND_##kind)
#include "model/options.def"
END_TABLE (VmctlSpec, vmctl_spec)
