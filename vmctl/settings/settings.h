/* Settings that remember where each value came from. Definitions, recipes and flags all become
 * these, by a table of options. */
#pragma once

#include "base/yaml.h"
#include "model/options.h"

#include <json-glib/json-glib.h>

#define VMCTL_SOURCE_DEFAULT "default"

/* A value, or one entry of a list or of a command. */
typedef struct
{
  char *text;
  gint64 number;
  char *source;      /* A file and a line, a flag, or VMCTL_SOURCE_DEFAULT. */
  char *misspelling; /* The message that was deferred, if any. */
} VmctlSetting;

typedef struct VmctlSettings VmctlSettings;

/* The settings keep the struct @values up to date, and own what its members point to. Its lists are
 * never NULL. A change to an option frees what that option's member pointed to before. */
VmctlSettings *vmctl_settings_new (const VmctlOption *options, gpointer values);
VmctlSettings *vmctl_settings_copy (VmctlSettings *settings, gpointer values);
void vmctl_settings_free (VmctlSettings *settings);

/* The error names the nearest option that a file may set. */
const VmctlOption *vmctl_option_find_or_fail (const VmctlOption *options, const char *name,
                                              GError **error);
const VmctlOption *vmctl_settings_find (VmctlSettings *settings, const char *name, GError **error);

/* A misspelt value is one that release 0.1.0 took and misread, like "0.5" for a size or "a,b" for a
 * pattern. It is refused at once, unless this has been called: then only vmctl_settings_check()
 * refuses it, so that a stored definition opens, and a later source can correct the value. */
void vmctl_settings_defer_spelling (VmctlSettings *settings);
gboolean vmctl_settings_check (VmctlSettings *settings, GError **error);

/* Replaces a single value, or adds to a list. Errors begin with @source. */
gboolean vmctl_settings_set (VmctlSettings *settings, const char *name, const char *value,
                             const char *source, GError **error);
/* The same for many @values, in linear time. For a command, they are its arguments. */
gboolean vmctl_settings_set_all (VmctlSettings *settings, const char *name,
                                 const char *const *values, const char *source, GError **error);
void vmctl_settings_unset (VmctlSettings *settings, const char *name);
/* Replaces each entry of a list with what @func makes of it, or drops it for NULL. */
void vmctl_settings_map (VmctlSettings *settings, const char *name,
                         char *(*func) (const char *text, const char *data), const char *data);

void vmctl_settings_apply_fallbacks (VmctlSettings *settings);
/* @flags holds names and values in turn. */
gboolean vmctl_settings_apply_flags (VmctlSettings *settings, const GPtrArray *flags,
                                     GError **error);
/* The texts that @node gives @option: its one value, or its entries. */
GStrv vmctl_option_read_node (const VmctlOption *option, VmctlYaml *yaml, const yaml_node_t *node,
                              GError **error);
/* Applies a YAML document. @origin is its file's name. */
gboolean vmctl_settings_load (VmctlSettings *settings, const char *text, const char *origin,
                              GError **error);
gboolean vmctl_settings_load_file (VmctlSettings *settings, const char *path, GError **error);

/* @member is the address of a member of the settings' values. The first gives the option's last
 * VmctlSetting, which is all NULL and 0 if the option is unset; the second gives all of them. */
const VmctlSetting *vmctl_settings_get (VmctlSettings *settings, gconstpointer member);
const GList *vmctl_settings_get_all (VmctlSettings *settings, gconstpointer member);
/* Whether some source has dropped @text from that list, or everything, were it there or not. */
gboolean vmctl_settings_has_dropped (VmctlSettings *settings, gconstpointer member,
                                     const char *text);

/* A VmctlShownSetting for each option that is set, or an array of them for a list. Of scripts,
 * the last stands alone, as programs expect, and the others are the list "earlier-NAME". */
JsonObject *vmctl_settings_describe (VmctlSettings *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSettings, vmctl_settings_free)
