/* What carries over between sessions by the user's choice: a project's file, an agent's edits, and
 * a session's disk. */
#pragma once

#include <vmctl/client.h>

G_BEGIN_DECLS

/* The .vmctl.yaml of the "project" in @options, or of the current folder: its "state", the text of
 * its "files", and their "digest". Until that state is "approved" or "none", a start there fails
 * with G_IO_ERROR_PERMISSION_DENIED. */
VMCTL_PUBLIC JsonNode *vmctl_client_show_project (VmctlClient *client, VmctlOptions *options,
                                                  GError **error);

/* @digest is that of what the user was shown. Fails with G_IO_ERROR_WRONG_ETAG if it has changed.
 */
VMCTL_PUBLIC JsonNode *vmctl_client_approve_project (VmctlClient *client, VmctlOptions *options,
                                                     const char *digest, GError **error);

/* Starts a new session from the disk of an ended one, with its agent, options and command. Those in
 * @options come after them, and a command there replaces its own. */
VMCTL_PUBLIC VmctlProcess *vmctl_client_resume (VmctlClient *client, const char *session,
                                                VmctlOptions *options, GCancellable *cancellable,
                                                GError **error);

/* Starts a session with no project, secret or kept file, by default a shell. It may reach the
 * package mirrors, and what @options allow. */
VMCTL_PUBLIC VmctlProcess *vmctl_client_edit_agent (VmctlClient *client, VmctlOptions *options,
                                                    GCancellable *cancellable, GError **error);

/* Once such a session has ended, makes its disk the agent's next generation. */
VMCTL_PUBLIC JsonNode *vmctl_client_keep_edit (VmctlClient *client, const char *session,
                                               GCancellable *cancellable, GError **error);

/* Brings back the generation that an edit, or a rebuild over edits, replaced. A second call
 * reverses the first. */
VMCTL_PUBLIC JsonNode *vmctl_client_roll_back_agent (VmctlClient *client, const char *name,
                                                     GCancellable *cancellable, GError **error);

G_END_DECLS
