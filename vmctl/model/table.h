/* How to write a type's table. Only the files in model/ include this.
 *
 *   VMCTL_DEFINE_TYPE (VmctlPort, vmctl_port,
 *                      FIELD (VmctlPort, number, INT, REQUIRED),
 *                      FIELD (VmctlPort, state, ENUM, OPTIONAL, .names = vmctl_port_states))
 *
 * A field's key in JSON is its member's name, unless .key gives another. The compiler checks that
 * the member's C type suits the field's kind. */
#pragma once

#include "model/type.h"

typedef enum
{
  VMCTL_FIELD_TEXT,       /* char *, in UTF-8. */
  VMCTL_FIELD_BYTES,      /* char *, such as a path, which need not be UTF-8. */
  VMCTL_FIELD_STRV,       /* GStrv of such bytes. */
  VMCTL_FIELD_INT,        /* gint64, guint64, int, guint or guint16. */
  VMCTL_FIELD_BOOL,       /* gboolean. */
  VMCTL_FIELD_REAL,       /* double. */
  VMCTL_FIELD_MAYBE_INT,  /* VmctlMaybe. */
  VMCTL_FIELD_MAYBE_BOOL, /* VmctlMaybe. */
  VMCTL_FIELD_ENUM,       /* An enum, written as one of .names. */
  VMCTL_FIELD_TAG,        /* The same, and its value chooses among the later fields; see .when. */
  VMCTL_FIELD_STRUCT,     /* A pointer to a value of .type. */
  VMCTL_FIELD_INLINE,     /* An embedded value of .type, whose members stand among this type's. */
  VMCTL_FIELD_LIST,       /* GPtrArray of values of .type. */
  VMCTL_FIELD_MAP,        /* The same, as one object: .type has two fields, a key and a value. */
  VMCTL_FIELD_JSON,       /* JsonNode *, for data whose shape is another program's. */
} VmctlFieldKind;

/* A field is "unset" when it is NULL, 0, FALSE or a VmctlMaybe that is not set. Lists (STRV, LIST
 * and MAP) are NULL only in the last two cases. */
typedef enum
{
  VMCTL_REQUIRED, /* Always written, and must be there. */
  VMCTL_ADDED,    /* Always written, but older files lack it. */
  VMCTL_OPTIONAL, /* Left out when it is unset, or a list with no entries. */
  VMCTL_NULLABLE, /* Written as null when it is unset. */
  VMCTL_IF_SET,   /* Left out when it is unset. So a NULL list differs from an empty one. */
} VmctlPresence;

/* Each exempts a field from something that every other field gets. */
typedef enum
{
  VMCTL_UNMASKED = 1 << 0, /* It holds only vmctl's own words or ids, so masking passes over it. */
  VMCTL_UNSHOWN = 1 << 1,  /* It is stored, but left out of results. */
  VMCTL_UNSEALED = 1 << 2, /* It changes after a session's end, so the seal leaves it out. */
} VmctlMarks;

struct VmctlField
{
  const char *member;
  gsize offset;
  gsize size;
  gboolean is_signed;
  VmctlFieldKind kind;
  VmctlPresence presence;
  const char *key;
  const VmctlType *type;
  const char *const *names;
  guint64 when; /* ON (A) | ON (B): the field exists only while the TAG is A or B. */
  VmctlMarks marks;
};

#define ON(tag) (G_GUINT64_CONSTANT (1) << (tag))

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

#define FIELD(Type, member, kind, presence, ...)                                                   \
  {                                                                                                \
    G_STRINGIFY (member), offsetof (Type, member), G_SIZEOF_MEMBER (Type, member),                 \
        SUITS_##kind (((Type *) NULL)->member), VMCTL_FIELD_##kind, VMCTL_##presence, __VA_ARGS__  \
  }

#define VMCTL_DEFINE_TYPE(Type, prefix, ...)                                                       \
  static const VmctlField prefix##_fields[] = { __VA_ARGS__ };                                     \
  VMCTL_DEFINE_TYPE_FROM_FIELDS (Type, prefix)

/* The same, where the array prefix_fields is defined already. */
#define VMCTL_DEFINE_TYPE_FROM_FIELDS(Type, prefix)                                                \
  const VmctlType prefix##_type = { sizeof (Type), prefix##_fields,                                \
                                    G_N_ELEMENTS (prefix##_fields),                                \
                                    (GDestroyNotify) prefix##_free };                              \
  Type *prefix##_new (void) { return vmctl_value_new (&prefix##_type); }                           \
  Type *prefix##_copy (const Type *value) { return vmctl_value_copy (&prefix##_type, value); }     \
  void prefix##_free (Type *value) { vmctl_value_free (&prefix##_type, value); }                   \
  JsonObject *prefix##_to_json (const Type *value)                                                 \
  {                                                                                                \
    return vmctl_value_to_json (&prefix##_type, value);                                            \
  }                                                                                                \
  Type *prefix##_from_json (JsonObject *object, GError **error)                                    \
  {                                                                                                \
    return vmctl_value_from_json (&prefix##_type, object, error);                                  \
  }

/* The member that @field describes, in @value, as a @Member. */
#define MEMBER(Member, value, field) G_STRUCT_MEMBER (Member, value, (field)->offset)

const char *vmctl_field_key (const VmctlField *field);
gboolean vmctl_field_is_list (const VmctlField *field);
/* Whether @field of @type exists in @value, whose TAG may rule it out. */
gboolean vmctl_field_applies (const VmctlType *type, const VmctlField *field, gconstpointer value);
