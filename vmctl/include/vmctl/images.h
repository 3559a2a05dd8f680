/* Templates, and the agents that are built on them. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_list_templates:
 *
 * Describes every template. One whose file can't be read has the state "invalid".
 * Returns: (transfer full): an array of the templates
 */
VMCTL_PUBLIC JsonNode *vmctl_client_list_templates (VmctlClient *client, GError **error);

/**
 * vmctl_client_show_template:
 * @name: the template
 *
 * Describes a template, with its layers and what is installed in it.
 * Returns: (transfer full): the template
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_template (VmctlClient *client, const char *name,
                                                   GError **error);

/**
 * vmctl_client_build_template:
 * @name_or_path: a template; or a recipe's path, which adds the template that the file is named
 *   after
 * @refresh: whether to build even a template that is up to date
 *
 * Builds a template.
 * Returns: (transfer full): the template
 */
VMCTL_PUBLIC JsonNode *vmctl_client_build_template (VmctlClient *client, const char *name_or_path,
                                                    gboolean refresh, GCancellable *cancellable,
                                                    GError **error);

/**
 * vmctl_client_import_template:
 * @name: the new template
 * @image: (type filename): a qcow2 or raw file, which is only read
 * @replace: whether to replace a template of the user's, or else fail with %G_IO_ERROR_EXISTS
 *
 * Makes a template of a disk image.
 * Returns: (transfer full): the template
 */
VMCTL_PUBLIC JsonNode *vmctl_client_import_template (VmctlClient *client, const char *name,
                                                     const char *image, gboolean replace,
                                                     GCancellable *cancellable, GError **error);

/**
 * vmctl_client_remove_template:
 * @name: the template
 *
 * Removes a template. Fails with %G_IO_ERROR_BUSY while an agent is built on it.
 */
VMCTL_PUBLIC gboolean vmctl_client_remove_template (VmctlClient *client, const char *name,
                                                    GCancellable *cancellable, GError **error);

/**
 * vmctl_client_list_agents:
 *
 * Describes every agent. One whose file can't be read has the state "invalid".
 * Returns: (transfer full): an array of the agents
 */
VMCTL_PUBLIC JsonNode *vmctl_client_list_agents (VmctlClient *client, GError **error);

/**
 * vmctl_client_show_agent:
 * @name: the agent
 *
 * Describes an agent, with its layers and what is installed in it.
 * Returns: (transfer full): the agent
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_agent (VmctlClient *client, const char *name,
                                                GCancellable *cancellable, GError **error);

/**
 * vmctl_client_create_agent:
 * @name: the new agent
 * @path: (type filename): its definition
 * @replace: whether to replace a different agent of the user's, or else fail with
 *   %G_IO_ERROR_EXISTS
 *
 * Checks a definition, and keeps a copy as the user's own agent. Builds nothing.
 * Returns: (transfer full): the agent
 */
VMCTL_PUBLIC JsonNode *vmctl_client_create_agent (VmctlClient *client, const char *name,
                                                  const char *path, gboolean replace,
                                                  GError **error);

/**
 * vmctl_client_build_agent:
 * @name: the agent
 * @refresh: whether to build even an agent that is up to date
 *
 * Builds an agent, and its template if that is missing.
 * Returns: (transfer full): the agent
 */
VMCTL_PUBLIC JsonNode *vmctl_client_build_agent (VmctlClient *client, const char *name,
                                                 gboolean refresh, GCancellable *cancellable,
                                                 GError **error);

/**
 * vmctl_client_warm_agent:
 * @options: the agent, and the "memory" and "cpus" of the starts to come
 * @count: how many VMs to keep; 0 turns the feature off
 * @idle: (nullable): how long the VMs stay while none is taken; %NULL for an hour
 *
 * Keeps paused VMs ready for starts, and returns once they are. VMs that have ended for idleness
 * come back with the next start.
 * Returns: (transfer full): the agent
 */
VMCTL_PUBLIC JsonNode *vmctl_client_warm_agent (VmctlClient *client, VmctlOptions *options,
                                                guint count, const char *idle,
                                                GCancellable *cancellable, GError **error);

/**
 * vmctl_client_remove_agent:
 * @name: the agent
 *
 * Removes an agent and forgets its login. Its sessions, running or kept, are not affected.
 */
VMCTL_PUBLIC gboolean vmctl_client_remove_agent (VmctlClient *client, const char *name,
                                                 GCancellable *cancellable, GError **error);

G_END_DECLS
