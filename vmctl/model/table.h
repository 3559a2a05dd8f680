/* The rows of a type's table, for the code that walks them. */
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
  VMCTL_FIELD_ENUM,       /* An enum, written as one of its words. */
  VMCTL_FIELD_TAG,        /* The same, and its value chooses among the later fields; see .when. */
  VMCTL_FIELD_STRUCT,     /* A pointer to a value of the named type. */
  VMCTL_FIELD_INLINE, /* An embedded value of the named type, whose members stand among this type's.
                       */
  VMCTL_FIELD_LIST,   /* GPtrArray of values of the named type. */
  VMCTL_FIELD_MAP,    /* The same, as one object: the type has two fields, a key and a value. */
  VMCTL_FIELD_JSON,   /* JsonNode *, for data whose shape is another program's. */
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
  const VmctlType *type;
  const char *const *names;
  const char *key;       /* In JSON, if that is not the member's name. */
  guint64 when;          /* ON (A) | ON (B): the field exists only while the TAG is A or B. */
  guint64 optional_when; /* The field also exists with these, but is OPTIONAL. */
  VmctlMarks marks;
};

#define ON(tag) (G_GUINT64_CONSTANT (1) << (tag))

#define VMCTL_FOREACH_FIELD(field, type)                                                           \
  for (const VmctlField *field = (type)->get_fields (); field->member != NULL; field++)

/* The member that @field describes, in @value, as a @Member. */
#define MEMBER(Member, value, field) G_STRUCT_MEMBER (Member, value, (field)->offset)

const char *vmctl_field_key (const VmctlField *field);
gboolean vmctl_field_is_list (const VmctlField *field);
/* Whether @field of @type exists in @value, whose TAG may rule it out. */
gboolean vmctl_field_applies (const VmctlType *type, const VmctlField *field, gconstpointer value);
VmctlPresence vmctl_field_presence (const VmctlType *type, const VmctlField *field,
                                    gconstpointer value);
