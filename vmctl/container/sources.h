/* The project's files that a dev container is made from. A guest may have written any of them, so
 * no path and no link leads out of the project, and each file that is read is one to approve. */
#pragma once

#include "container/recipe.h"

/* Whether the whole @path is in the project, and stays there when its links are followed. */
gboolean vmctl_sources_are_inside (const VmctlContainerRecipe *recipe, const char *path);
/* The whole path of @name, which starts from @folder. Fails if that is not inside. */
char *vmctl_sources_locate (const VmctlContainerRecipe *recipe, const char *folder,
                            const char *name, GError **error);

/* These add the file at the located @path to the recipe's. */

/* Gives its text. */
char *vmctl_sources_read (VmctlContainerRecipe *recipe, const char *path, GError **error);
/* A file or a whole folder, of any content. */
gboolean vmctl_sources_add (VmctlContainerRecipe *recipe, const char *path, GError **error);
/* The same for a @name that a step runs or copies, if it is in a .devcontainer folder. The
 * project's other files change with everyday work. */
gboolean vmctl_sources_add_own (VmctlContainerRecipe *recipe, const char *folder, const char *name,
                                GError **error);
/* A file of variables, which may be missing. Only their names are shown. Unless @values is NULL, it
 * gets the variables. */
gboolean vmctl_sources_add_env_file (VmctlContainerRecipe *recipe, const char *folder,
                                     const char *name, JsonObject *values, GError **error);
