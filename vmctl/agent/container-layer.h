/* The two generations that put a session's commands into a container: one with Docker, which all of
 * an agent's projects share, and one over that with the containers. */
#pragma once

#include "agent/definition.h"

/* All that the build of @recipe may reach in a session of @agent, as a list of VmctlSetting. */
GPtrArray *vmctl_container_layer_list_rules (const VmctlDefinition *agent,
                                             const VmctlContainerRecipe *recipe);

/* Takes @recipe. If @agent has a layer from its project's file, the containers go into that. */
gboolean vmctl_container_layer_add (VmctlStore *store, VmctlDefinition *agent,
                                    VmctlContainerRecipe *recipe, GError **error);

/* Notes that a session starts from @agent's layers now. */
void vmctl_container_layer_note_use (VmctlStore *store, const VmctlDefinition *agent);
/* Forgets the containers that no session has started from for @seconds, and then each Docker that
 * no container rests on. */
void vmctl_container_layer_forget_unused (VmctlStore *store, gint64 seconds);
