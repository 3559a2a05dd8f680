/* Reads a devcontainer.json, and the files that it names. */
#pragma once

#include "container/recipe.h"

/* @project is a real path, and @file a whole one. The recipe borrows @session. */
VmctlContainerRecipe *vmctl_devcontainer_read (const VmctlSpec *session, const char *project,
                                               const char *file, GError **error);
