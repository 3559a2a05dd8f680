/* What the user carries over between sessions: a project's file, an agent's edits, and a disk. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_init_project:
 * @options: the "project"; by default the current folder
 *
 * Writes a `.vmctl.yaml` with the tools, presets and caches that the project's files call for. A
 * file that is there already stays as it is. The new one is not approved.
 * Returns: (transfer full): its "path" and "text", whether it was "written", what was "found", and
 *   "notes" on what was left out
 */
VMCTL_PUBLIC JsonNode *vmctl_client_init_project (VmctlClient *client, VmctlOptions *options,
                                                  GError **error);

/**
 * vmctl_client_show_project:
 * @options: the "project"; by default the current folder
 *
 * Describes a project's `.vmctl.yaml`. Until its state is "approved" or "none", a start in the
 * project fails with %G_IO_ERROR_PERMISSION_DENIED. If a start with @options would run in a dev
 * container, the result covers that too. "devcontainers" lists those that the project has.
 * Returns: (transfer full): the "state", the text of the "files", and their "digest"
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_project (VmctlClient *client, VmctlOptions *options,
                                                  GError **error);

/**
 * vmctl_client_approve_project:
 * @options: the "project"; by default the current folder
 * @digest: the digest of what the user was shown
 *
 * Approves a project's `.vmctl.yaml`. Fails with %G_IO_ERROR_WRONG_ETAG if the files have changed.
 * Returns: (transfer full): as for [method@Vmctl.Client.show_project]
 */
VMCTL_PUBLIC JsonNode *vmctl_client_approve_project (VmctlClient *client, VmctlOptions *options,
                                                     const char *digest, GError **error);

/**
 * vmctl_client_choose_devcontainer:
 * @options: the "project"; by default the current folder
 * @file: (nullable): one of the project's "devcontainers", or %NULL for none
 *
 * Remembers which dev container the project's sessions run in, where no option says. Ask the user
 * when [method@Vmctl.Client.show_project] gives "offers_devcontainer". This approves nothing.
 * Returns: whether the answer was stored
 */
VMCTL_PUBLIC gboolean vmctl_client_choose_devcontainer (VmctlClient *client, VmctlOptions *options,
                                                        const char *file, GError **error);

/**
 * vmctl_client_resume:
 * @session: an ended session
 * @options: flags to add to the old session's, and perhaps a command to replace its own
 *
 * Starts a new session from the disk of an ended one, with the same agent, options and command.
 * Returns: (transfer full): the command, which has been started
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_resume (VmctlClient *client, const char *session,
                                                VmctlOptions *options, GCancellable *cancellable,
                                                GError **error);

/**
 * vmctl_client_edit_agent:
 * @options: the agent, the command and its streams; of the flags, "allow", "deny", "cpus" and
 *   "memory"
 *
 * Starts a session whose disk may become the agent's, by default with a shell. The session has no
 * project, secret or kept file, and may reach the package mirrors.
 * Returns: (transfer full): the command, which has been started
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_edit_agent (VmctlClient *client, VmctlOptions *options,
                                                    GCancellable *cancellable, GError **error);

/**
 * vmctl_client_keep_edit:
 * @session: an ended session of [method@Vmctl.Client.edit_agent]
 *
 * Makes the session's disk its agent's next generation.
 * Returns: (transfer full): the agent
 */
VMCTL_PUBLIC JsonNode *vmctl_client_keep_edit (VmctlClient *client, const char *session,
                                               GCancellable *cancellable, GError **error);

/**
 * vmctl_client_roll_back_agent:
 * @name: the agent
 *
 * Brings back the generation that an edit, or a rebuild over edits, replaced. Rolling back again
 * reverses that.
 * Returns: (transfer full): the agent
 */
VMCTL_PUBLIC JsonNode *vmctl_client_roll_back_agent (VmctlClient *client, const char *name,
                                                     GCancellable *cancellable, GError **error);

/**
 * vmctl_client_offer_my_settings:
 * @options: as for a start
 *
 * Says whether to ask the user about `my-settings` first: they have their own files for the agent,
 * and have neither set that option nor answered before.
 * Returns: (transfer full): the "agent", and their "files", which are none if there is no need
 */
VMCTL_PUBLIC JsonNode *vmctl_client_offer_my_settings (VmctlClient *client, VmctlOptions *options,
                                                       GError **error);

/**
 * vmctl_client_choose_my_settings:
 * @agent: the agent
 * @wanted: the user's answer
 *
 * Remembers the value that `my-settings` has for @agent wherever no file or option sets it.
 */
VMCTL_PUBLIC gboolean vmctl_client_choose_my_settings (VmctlClient *client, const char *agent,
                                                       gboolean wanted, GError **error);

G_END_DECLS
