/* Finds what a dev container's Compose files take from elsewhere, and what of that only the host
 * has. cloud-init/container/compose.py takes the same things out, once Compose has merged the
 * files. */
#pragma once

#include "container/recipe.h"

/* Reads the recipe's compose_files, and the files that they name. @service must be one of theirs.
 */
gboolean vmctl_compose_read (VmctlContainerRecipe *recipe, const char *service, GError **error);
