/* The registries that a recipe names, and what its build may therefore reach. */
#pragma once

#include "container/recipe.h"

#define VMCTL_DOCKER_HUB "docker.io"

/* For a VmctlOption. The empty name stands for no image. */
gboolean vmctl_check_image (const char *name, GError **error);

/* The HOST[:PORT] that the image or feature @name comes from; NULL if @name is none. */
char *vmctl_registry_of (const char *name);
/* Whether @registry is on the host's own loopback. */
gboolean vmctl_registry_is_local (const char *registry);
/* The HOST[:PORT] by which a guest reaches @registry. */
char *vmctl_registry_from_guest (const char *registry);
/* The rule for the requests at @host, one of the hosts below, that get a login for @registry. */
const char *vmctl_registry_get_login_rule (const char *registry, const char *host);
/* The hosts that get a login for @registry: its own, and its token endpoint's. */
GStrv vmctl_registry_list_login_hosts (const char *registry);

/* These pass over a @name or a @url that is none. The guest reports that, if it is used at all. */
void vmctl_registries_add_image (VmctlContainerRecipe *recipe, const char *name);
void vmctl_registries_add_feature (VmctlContainerRecipe *recipe, const char *name);
void vmctl_registries_add_url (VmctlContainerRecipe *recipe, const char *url);

/* The rules for the build. They only download. */
GStrv vmctl_registries_list_rules (const VmctlContainerRecipe *recipe);
