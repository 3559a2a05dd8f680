/* An agent's definition: its YAML file, whose keys are also the options of a session. */
#pragma once

#include "settings/settings.h"
#include "store/store.h"

typedef struct VmctlDefinition VmctlDefinition;

struct VmctlDefinition
{
  char *name;
  char *path;
  VmctlSettings *settings;
  char *user_data;        /* Its cloud-config, ready for cloud-init. */
  VmctlDefinition *base;  /* What it extends, or NULL. */
  VmctlDefinition *layer; /* What a project adds to its disk, or NULL. */
  char *project;          /* Set only in such a layer. */
};

/* The settings are the defaults, the host's terminal, locale and time zone, those of the agent that
 * it extends, and then the file's. */
VmctlDefinition *vmctl_definition_load (VmctlStore *store, const char *name, GError **error);
void vmctl_definition_free (VmctlDefinition *definition);

/* Whose disk it runs on: its layer's, or its own, unless it adds nothing to that of its base. */
const VmctlDefinition *vmctl_definition_get_builder (const VmctlDefinition *definition);

/* Drops every setting but its sizes and those that say what is built. */
void vmctl_definition_strip (VmctlDefinition *definition);

/* For a @text that is not the agent's file yet. */
VmctlDefinition *vmctl_definition_parse (VmctlStore *store, const char *name, const char *path,
                                         const char *text, GError **error);

/* Fails if a rule names a preset that is missing or broken. */
gboolean vmctl_definition_check_network (const VmctlDefinition *definition, VmctlStore *store,
                                         GError **error);

/* Settings with a definition's keys, and no values. */
/* These defer the check of spelling: call vmctl_settings_check() before a session uses them. */
VmctlSettings *vmctl_definition_new_settings (void);
/* The settings of @base, without what has gone into its disk already. */
VmctlSettings *vmctl_definition_hand_down (const VmctlDefinition *base);
/* Fails if any of @names is set. @place is where those belong. */
gboolean vmctl_definition_forbid (VmctlSettings *settings, const char *const *names,
                                  const char *place, GError **error);
/* Paths in a definition start from its own folder, or from "~/". */
char *vmctl_definition_resolve (const char *definition_path, const char *path);
/* Whether a `cloud-init` is one line that could not be cloud-config itself. */
gboolean vmctl_definition_names_a_file (const char *value);
/* Sets each variable in the file at @path. */
gboolean vmctl_definition_apply_env_file (VmctlSettings *settings, const char *path,
                                          GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlDefinition, vmctl_definition_free)
