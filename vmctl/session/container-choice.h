/* Whether a session's commands run in a container, and in which: the options `image` and
 * `devcontainer`, and the user's answer when the project's dev container was offered. */
#pragma once

#include "session/request.h"

/* Call after each source of settings. An image and a dev container exclude each other, so the one
 * that this source names replaces the other. *@chosen begins as NULL. */
gboolean vmctl_container_choice_update (VmctlDefinition *agent, const char **chosen,
                                        GError **error);

/* Gives @agent, whose project is settled, the layer of its container. Fails with PERMISSION_DENIED
 * if that is a dev container that is not approved. */
gboolean vmctl_container_choice_settle (VmctlStore *store, const VmctlRequest *request,
                                        VmctlDefinition *agent, GError **error);

/* Call at a start, once @agent has the stand-ins of its @secrets. Sets the variables that the dev
 * container takes from the session's, or says once that the project has one. */
void vmctl_container_choice_start (VmctlStore *store, const VmctlRequest *request,
                                   VmctlDefinition *agent, GPtrArray *secrets);

/* Adds the container's layer and its build to the settings of a dry run. */
void vmctl_container_choice_show (VmctlStore *store, const VmctlDefinition *agent, JsonObject *all);

/* Adds to @shown the dev container that a session of @agent would run in, if any. With @digest,
 * also approves all that is shown, if it has that digest. @agent may be NULL. */
gboolean vmctl_container_choice_describe (VmctlStore *store, const VmctlDefinition *agent,
                                          VmctlProjectFile *shown, const char *digest,
                                          GError **error);
