/* The key `tools`: versions of toolchains, which mise installs into a project's layer. */
#pragma once

#include "agent/definition.h"
#include "model/network.h"

/* Adds to @shown what the install of @spec's tools may download from, for a person to approve. */
gboolean vmctl_tools_show (VmctlStore *store, const VmctlSpec *spec, VmctlProjectFile *shown,
                           GError **error);

/* Adds the install of @spec's tools to the user-data and the build-allow of @layer. */
gboolean vmctl_tools_add_to_layer (VmctlStore *store, const VmctlSpec *spec, VmctlDefinition *layer,
                                   GError **error);

/* Gives the build of @definition the installer and the host's mirrors, if it has tools. Neither is
 * part of the user-data, so a mirror's login is not stored, and a new mirror rebuilds nothing. */
gboolean vmctl_tools_add_to_build (VmctlStore *store, const VmctlDefinition *definition,
                                   VmctlNetwork *network, GError **error);

/* Whether a build's @error is the installer's, and not that of another step. */
gboolean vmctl_tools_have_failed (GError *const *error);

/* Fails if @agent has tools, and its commands run in a container, which would not see them. Call
 * it once the container is settled. */
gboolean vmctl_tools_refuse_container (const VmctlDefinition *agent, GError **error);
