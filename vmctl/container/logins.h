/* The logins for a build's registries. Each becomes a secret, of which the guest gets a stand-in.
 */
#pragma once

#include "container/recipe.h"
#include "model/network.h"

/* Adds to @network a secret for each of the recipe's registries that the session has a secret for,
 * or that the host's Docker is logged in to. Gives the "auth" of Docker's config.json for each, by
 * the name that Docker looks it up by. */
JsonObject *vmctl_registry_logins_add (const VmctlContainerRecipe *recipe, VmctlNetwork *network,
                                       GCancellable *cancellable);
/* That name for @registry. */
char *vmctl_registry_login_key (const char *registry);
