/* Variables in a dev container's files. The only ones that they see are the session's own. */
#pragma once

#include "container/recipe.h"

/* Fills in ${localEnv:NAME} and the project's folder, as the specification does. Any other variable
 * stays as it is. */
char *vmctl_variables_expand (const VmctlContainerRecipe *recipe, const char *text);
/* Whether @text refers to a variable of the session's, and to none of the container's. */
gboolean vmctl_variables_are_local (const char *text);
/* Notes each variable that @text refers to by ${localEnv:NAME}. With @is_built, its value goes into
 * the containers. */
void vmctl_variables_note (VmctlContainerRecipe *recipe, const char *text, gboolean is_built);

/* Fills in $NAME and ${NAME:-DEFAULT} from the object @values, as Dockerfiles and Compose do. With
 * a
 * @recipe, the session's variables come first, and each that is asked for is noted there. */
char *vmctl_variables_interpolate (const char *text, JsonObject *values,
                                   VmctlContainerRecipe *recipe);

/* NAME=VALUE for each of the recipe's variables that is set. A stand-in is new in each session, so
 * a secret has its value only @with_stand_ins. */
GStrv vmctl_variables_list (const VmctlContainerRecipe *recipe, gboolean with_stand_ins);
/* The recipe's late_env, filled in. */
GStrv vmctl_variables_list_late (const VmctlContainerRecipe *recipe);
/* Whether the recipe's files refer to the variable @name. */
gboolean vmctl_variables_include (const VmctlContainerRecipe *recipe, const char *name);
