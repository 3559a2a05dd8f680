/* Typed settings that remember where each value came from. Definitions, recipes and flags all
 * become these, by a table of keys. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_SOURCE_DEFAULT "default"

typedef enum
{
  VMCTL_KEY_TEXT,
  VMCTL_KEY_FLAG,
  VMCTL_KEY_SIZE,
  VMCTL_KEY_TIME,
  VMCTL_KEY_COUNT,
  VMCTL_KEY_COMMAND,   /* An argument vector. In YAML, a list or one shell line. */
  VMCTL_KEY_LIST,      /* Adds up over sources; "-ENTRY" drops an earlier entry, and "-*" all. */
  VMCTL_KEY_PATTERNS,  /* A list of paths or patterns, where a comma is written "\,". */
  VMCTL_KEY_VARIABLES, /* A list of NAME=VALUE, one for each name. In YAML, also a mapping. */
} VmctlKeyKind;

typedef struct
{
  const char *name;
  VmctlKeyKind kind;
  gboolean (*check) (const char *value, GError **error); /* Optional. */
  gboolean flag_only;
} VmctlKey;

typedef struct VmctlSettings VmctlSettings;

/* @keys ends with a NULL name, and outlives the settings. */
VmctlSettings *vmctl_settings_new (const VmctlKey *keys);
VmctlSettings *vmctl_settings_copy (VmctlSettings *settings);
void vmctl_settings_free (VmctlSettings *settings);

/* A misspelt value is one that release 0.1.0 took and misread, like "0.5" for a size or "a,b" for a
 * pattern. It is refused at once, unless this has been called: then only vmctl_settings_check()
 * refuses it, so that a stored definition opens, and a later source can correct the value. */
void vmctl_settings_defer_spelling (VmctlSettings *settings);
gboolean vmctl_settings_check (VmctlSettings *settings, GError **error);

/* Replaces a single value, or adds to a list. Errors begin with @source. */
gboolean vmctl_settings_set (VmctlSettings *settings, const char *name, const char *value,
                             const char *source, GError **error);
void vmctl_settings_set_command (VmctlSettings *settings, const char *name, const char *const *argv,
                                 const char *source);
/* Replaces each entry of the key with what @func makes of it, or drops it for NULL. */
void vmctl_settings_map (VmctlSettings *settings, const char *key,
                         char *(*func) (const char *text, const char *data), const char *data);

/* Applies a YAML document. @origin is its file's name. */
gboolean vmctl_settings_load (VmctlSettings *settings, const char *text, const char *origin,
                              GError **error);

/* These give NULL, 0 or an empty list for a key that is not set. */
const char *vmctl_settings_text (VmctlSettings *settings, const char *key);
gint64 vmctl_settings_number (VmctlSettings *settings, const char *key);
GStrv vmctl_settings_list (VmctlSettings *settings, const char *key);
const char *vmctl_settings_source (VmctlSettings *settings, const char *key);

/* {KEY: {"value", "source"}}, or an array of those for a list. */
JsonObject *vmctl_settings_describe (VmctlSettings *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSettings, vmctl_settings_free)
