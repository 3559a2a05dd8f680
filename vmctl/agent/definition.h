/* An agent's definition: its YAML file, whose keys are also the options of a session. */
#pragma once

#include "agent/options.h"
#include "container/recipe.h"
#include "store/store.h"

typedef struct VmctlDefinition VmctlDefinition;

struct VmctlDefinition
{
  char *name;
  char *path;
  VmctlSettings *settings;
  VmctlSpec spec;         /* The values of @settings. Change them only through that. */
  char *user_data;        /* Its cloud-config, ready for cloud-init. */
  VmctlDefinition *base;  /* What it extends, or NULL. */
  VmctlDefinition *layer; /* What a project adds to its disk, or NULL. */
  char *project;          /* Set only in such a layer; "" in one that all projects share. */
  char *profile_path;     /* The profile that a request has laid over it, or NULL. */
  GStrv overruled;        /* A notice for each setting that the computer's mandate has changed. */

  VmctlContainerRecipe *container; /* What a layer has Docker make, or NULL. */
  char *label;                     /* What messages call a layer, if not an agent. */
};

/* The settings are the defaults, the host's terminal, locale and time zone, those of the agent that
 * it extends, and then the file's. */
VmctlDefinition *vmctl_definition_load (VmctlStore *store, const char *name, GError **error);
void vmctl_definition_free (VmctlDefinition *definition);

/* A VmctlScript for each `setup`, in the order in which they run. */
GPtrArray *vmctl_definition_list_setup (const VmctlDefinition *definition);

/* The definition whose disk a session of @definition runs on: a project's layer if there is one, or
 * else the nearest, from @definition down through its bases, that adds anything to a disk. NULL
 * gives NULL. */
const VmctlDefinition *vmctl_definition_get_builder (const VmctlDefinition *definition);

/* Drops every setting but the CPUs, the memory and those that say what is built. */
void vmctl_definition_strip (VmctlDefinition *definition);

/* For a @text that is not the agent's file yet. */
VmctlDefinition *vmctl_definition_parse (VmctlStore *store, const char *name, const char *path,
                                         const char *text, GError **error);

/* Fails if a rule names a preset that is missing or broken. */
gboolean vmctl_definition_check_network (const VmctlDefinition *definition, VmctlStore *store,
                                         GError **error);

/* Gives @definition the settings of its base, without what has gone into the base's disk. */
void vmctl_definition_inherit (VmctlDefinition *definition);
/* Applies @text, the YAML of the file at @path. Its `copy` and `mount` start from that folder. */
gboolean vmctl_definition_apply_text (VmctlSettings *settings, const char *text, const char *path,
                                      GError **error);
/* Paths in a definition start from its own folder, or from "~/". */
char *vmctl_definition_resolve (const char *definition_path, const char *path);
/* Whether a `cloud-init` is one line that could not be cloud-config itself. */
gboolean vmctl_definition_names_a_file (const char *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlDefinition, vmctl_definition_free)
