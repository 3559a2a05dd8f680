/* A container's recipe: what the host has read of a dev container or of an image's name. The host
 * reads only enough to have the files approved, to open the build's network and to name what has no
 * effect. Docker and the dev container CLI do the rest, in the guest. */
#pragma once

#include "model/spec.h"

/* No list of a recipe grows beyond this, and a recipe that fills one is refused. */
#define VMCTL_CONTAINER_MAX_ENTRIES 1000

typedef struct
{
  const VmctlSpec *session; /* Borrowed. */
  GStrv env;                /* The session's variables, without those of late_env. */
  GStrv secret_names;
  char *project;      /* A real path. NULL for an image, as is the next. */
  char *file;         /* Of the devcontainer.json. */
  char *image;        /* The main container's, if it is only pulled. */
  JsonObject *config; /* The devcontainer.json, without what only the host could give. */

  GPtrArray *files;     /* Of VmctlFileText: each file as it is shown for approval. */
  JsonObject *approved; /* Their digests, by their paths from the project's top. */
  GStrv env_files;      /* Also from the top. */
  GStrv compose_files;
  GStrv folders; /* Those whose files are all among the above. */

  GStrv images;     /* All that may be pulled. */
  GStrv registries; /* The HOST[:PORT] of those, and of features. */
  GStrv downloads;  /* The hosts of other addresses in the files. */
  GStrv variables;  /* The names of the session's variables that go into the containers. */
  /* NAME=VALUE for commands, where the value refers to the session's variables. */
  GStrv late_env;
  GStrv ports;
  GStrv not_honoured;
  gboolean is_too_large;

  GPtrArray *secrets; /* The session's, once they are known. */
} VmctlContainerRecipe;

VmctlContainerRecipe *vmctl_container_recipe_new (const VmctlSpec *session);
VmctlContainerRecipe *vmctl_container_recipe_for_image (const VmctlSpec *session,
                                                        const char *image);
void vmctl_container_recipe_free (VmctlContainerRecipe *recipe);

/* Adds @text to a @list of @recipe's, unless it is there. */
void vmctl_container_recipe_add (VmctlContainerRecipe *recipe, GStrv *list, const char *text);
/* Adds a sentence to not_honoured. */
void vmctl_container_recipe_note (VmctlContainerRecipe *recipe, const char *format, ...)
    G_GNUC_PRINTF (2, 3);

/* @path, which is in the project, from the project's top. */
const char *vmctl_container_recipe_shorten (const VmctlContainerRecipe *recipe, const char *path);

/* A digest of the files, for their approval. */
char *vmctl_container_recipe_digest (const VmctlContainerRecipe *recipe);
/* A digest of all that the containers are made from. */
char *vmctl_container_recipe_key (const VmctlContainerRecipe *recipe);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlContainerRecipe, vmctl_container_recipe_free)
