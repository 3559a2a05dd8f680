/* An agent's definition: its YAML file, whose keys are also the options of a session. */
#pragma once

#include "base/settings.h"
#include "base/store.h"

typedef struct VmctlDefinition VmctlDefinition;

struct VmctlDefinition
{
  char *name;
  char *path;
  VmctlSettings *settings;
  char *user_data;       /* Its cloud-config, ready for cloud-init. */
  VmctlDefinition *base; /* What it extends, or NULL. */
};

/* The settings are the defaults, the host's terminal, locale and time zone, those of the agent that
 * it extends, and then the file's. */
VmctlDefinition *vmctl_definition_load (VmctlStore *store, const char *name, GError **error);
void vmctl_definition_free (VmctlDefinition *definition);

/* The agent whose disk it runs on: itself, unless it adds nothing to that of its base. */
const VmctlDefinition *vmctl_definition_get_builder (const VmctlDefinition *definition);

/* Drops every setting but its sizes and those that say what is built. */
void vmctl_definition_strip (VmctlDefinition *definition);

/* Checks the file at @path, and keeps a copy as the user's agent @name, with its cloud-config. */
gboolean vmctl_definition_create (VmctlStore *store, const char *name, const char *path,
                                  gboolean replace, GError **error);

/* Fails if a rule names a preset that is missing or broken. */
gboolean vmctl_definition_check_network (const VmctlDefinition *definition, VmctlStore *store,
                                         GError **error);

/* Settings with a definition's keys, and no values. */
VmctlSettings *vmctl_definition_new_settings (void);
/* Sets each variable in the file at @path. */
gboolean vmctl_definition_apply_env_file (VmctlSettings *settings, const char *path,
                                          GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlDefinition, vmctl_definition_free)
