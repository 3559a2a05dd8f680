/* A project's .vmctl.yaml. Anyone may have written it, so it counts only once the user has approved
 * it as it is. */
#pragma once

#include "agent/overlay.h"

#define VMCTL_PROJECT_FILE ".vmctl.yaml"

/* Leaves *@file NULL if @project has none. Fails with PERMISSION_DENIED if it is not approved. */
gboolean vmctl_project_file_load (VmctlStore *store, const char *project, VmctlOverlay **file,
                                  GError **error);

VmctlProjectFile *vmctl_project_file_describe (VmctlStore *store, const char *project,
                                               GError **error);
gboolean vmctl_project_file_approve (VmctlStore *store, const char *project, const char *digest,
                                     GError **error);

/* A file name for what is kept per agent and project. It begins with the agent and a "+". */
char *vmctl_project_name_for (const char *agent, const char *project);

/* Gives @agent a layer, if @file has `packages` or `cloud-init`. */
gboolean vmctl_project_file_add_layer (VmctlStore *store, const VmctlOverlay *file,
                                       VmctlDefinition *agent, GError **error);
/* Forgets the layers of @agent; with NULL, those whose project has no such file any more. */
void vmctl_project_file_forget_layers (VmctlStore *store, const char *agent);
