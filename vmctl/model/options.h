/* The options of a session and of an eval, as model/options.def declares them. */
#pragma once

#include <glib.h>

/* Code compares kinds by this order: single values, numbers last among them; a command; lists. */
typedef enum
{
  VMCTL_OPTION_TEXT,      /* const char * */
  VMCTL_OPTION_CHOICE,    /* An enum. */
  VMCTL_OPTION_FLAG,      /* gboolean. On the command line it takes no value. */
  VMCTL_OPTION_SIZE,      /* gint64, as are the next two. */
  VMCTL_OPTION_TIME,      /* In seconds. */
  VMCTL_OPTION_COUNT,     /* From 1 up. */
  VMCTL_OPTION_COMMAND,   /* GStrv, as are the rest. In YAML, a list or one shell line. */
  VMCTL_OPTION_LIST,      /* Adds up over sources; "-ENTRY" drops an earlier entry, and "-*" all. */
  VMCTL_OPTION_PATTERNS,  /* A list of paths or patterns, where a comma is written "\,". */
  VMCTL_OPTION_VARIABLES, /* A list of NAME=VALUE, one for each name. In YAML, also a mapping. */
} VmctlOptionKind;

/* Where an option may be set. */
typedef enum
{
  VMCTL_IN_DEFINITION = 1 << 0,
  VMCTL_IN_CONFIG = 1 << 1,
  VMCTL_IN_PROJECT_FILE = 1 << 2,
  VMCTL_IN_PROFILE = 1 << 3,
  VMCTL_IN_REQUEST = 1 << 4, /* By a flag, or by vmctl_options_add(). */
} VmctlOptionPlace;

/* The commands that have an option as a flag. */
typedef enum
{
  VMCTL_FOR_START = 1 << 0, /* And for a resume. */
  VMCTL_FOR_EXEC = 1 << 1,
  VMCTL_FOR_POLICY = 1 << 2,
  VMCTL_FOR_WARM = 1 << 3,
  VMCTL_FOR_EVAL = 1 << 4,
  VMCTL_FOR_EDIT = 1 << 5,
  VMCTL_FOR_PROJECT = 1 << 6,
  VMCTL_FOR_LOGIN = 1 << 7,
  VMCTL_FOR_MCP = 1 << 8,
  VMCTL_FOR_MCP_CALL = 1 << 9, /* An argument of the MCP tools that run something. */
} VmctlOptionUse;

/* Other settings files, such as recipes, have tables of these too; see settings/settings.h. */
typedef struct
{
  const char *name;
  VmctlOptionKind kind;
  gsize offset;               /* Of its member in the struct that holds the values. */
  const char *const *choices; /* The names of a CHOICE's enum. A first "" is no choice. */
  /* NULL in the tables below, which a front end links without the code that checks. */
  gboolean (*check) (const char *value, GError **error);
  const char *fallback; /* The default, as it would be written. */
  guint only_in;        /* Of VmctlOptionPlace; 0 for anywhere. */

  gboolean is_path;    /* A relative value starts from the folder where it was written. */
  gboolean is_script;  /* Of a LIST: an empty entry drops the earlier ones. */
  gboolean is_mapping; /* Of a LIST: an entry is KEY=VALUE, and in YAML it may be a mapping. */
  gboolean is_once;    /* A resume doesn't repeat it. */
  gboolean is_of_disk; /* It holds in an edit or an eval, which get none of the agent's grants. */

  guint uses; /* Of VmctlOptionUse. */
  char letter;
  const char *value_name;
  const char *help;
  const char *mcp_help; /* Only where `vmctl mcp` needs other words. */
} VmctlOption;

/* Each ends with a NULL name. The offsets are in a VmctlSpec, and in a VmctlEvalSpec. */
extern const VmctlOption vmctl_session_options[];
extern const VmctlOption vmctl_eval_options[];

/* NULL if @options has none named @name. */
const VmctlOption *vmctl_option_find (const VmctlOption *options, const char *name);
gboolean vmctl_option_is_allowed (const VmctlOption *option, VmctlOptionPlace place);

/* A row of a table, for a @member of @Type. @kind is the end of a VmctlOptionKind's name, or
 * CHOICE (Enum, names). The check comes next, and then any members by name. The compiler checks
 * that the member's C type suits the kind. */
#define VMCTL_OPTION(Type, name, member, kind, ...)                                                \
  VMCTL_OPTION_ROW (Type, name, member, VMCTL_KIND_##kind, __VA_ARGS__)
#define VMCTL_OPTION_ROW(...) VMCTL_OPTION_CELLS (__VA_ARGS__)
#define VMCTL_OPTION_CELLS(Type, name, member, kind, Member, field, choices, ...)                  \
  {                                                                                                \
    name, VMCTL_OPTION_##kind,                                                                     \
        _Generic(((Type *) NULL)->member, Member                                                   \
                 : offsetof (Type, member)),                                                       \
        choices, __VA_ARGS__                                                                       \
  }

/* For each kind: its member's C type, its kind of field in model/table.h, and its choices. */
#define VMCTL_KIND_TEXT TEXT, const char *, BYTES, NULL
#define VMCTL_KIND_CHOICE(Enum, names) CHOICE, Enum, ENUM (names), names
#define VMCTL_KIND_FLAG FLAG, gboolean, BOOL, NULL
#define VMCTL_KIND_SIZE SIZE, gint64, INT, NULL
#define VMCTL_KIND_TIME TIME, gint64, INT, NULL
#define VMCTL_KIND_COUNT COUNT, gint64, INT, NULL
#define VMCTL_KIND_COMMAND COMMAND, GStrv, STRV, NULL
#define VMCTL_KIND_LIST LIST, GStrv, STRV, NULL
#define VMCTL_KIND_PATTERNS PATTERNS, GStrv, STRV, NULL
#define VMCTL_KIND_VARIABLES VARIABLES, GStrv, STRV, NULL

/* Declares the member of a struct that holds an option of @kind. */
#define VMCTL_OPTION_MEMBER(member, kind) VMCTL_OPTION_TYPE_OF (VMCTL_KIND_##kind) member;
#define VMCTL_OPTION_TYPE_OF(...) VMCTL_OPTION_TYPE_CELL (__VA_ARGS__)
#define VMCTL_OPTION_TYPE_CELL(kind, Member, ...) Member
