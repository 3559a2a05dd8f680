/* Finds what a Dockerfile takes from elsewhere: images, addresses, and the dev container's files.
 */
#pragma once

#include "container/recipe.h"

/* @context is the folder that COPY starts from. @args is an object of the build's arguments, to
 * which the file's own defaults are added. */
gboolean vmctl_dockerfile_read (VmctlContainerRecipe *recipe, const char *text, const char *context,
                                JsonObject *args, GError **error);
/* The same for the file at the located @path, which is added to the recipe's. */
gboolean vmctl_dockerfile_load (VmctlContainerRecipe *recipe, const char *path, const char *context,
                                JsonObject *args, GError **error);
