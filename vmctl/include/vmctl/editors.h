/* Opening sessions to an editor: by SSH, and by the Agent Client Protocol. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_get_ssh_config:
 * @program: (type filename): the whole path of the `vmctl` that ssh is to run
 *
 * Writes the block of ssh's configuration with which `ssh SESSION.vmctl` reaches this client's
 * sessions.
 * Returns: (transfer full) (type filename): the block
 */
VMCTL_PUBLIC char *vmctl_client_get_ssh_config (VmctlClient *client, const char *program,
                                                GError **error);

/**
 * vmctl_client_open_ssh:
 * @host: a session, with or without ".vmctl" after it
 *
 * Starts an sshd in a running session, and logs the login. This is for a program that ssh runs as
 * its ProxyCommand. The call asks for the settings of that ssh, and fails with
 * %G_IO_ERROR_PERMISSION_DENIED if they would give the guest anything of the user's.
 * Returns: (transfer full): the sshd, whose input and output are the connection
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_open_ssh (VmctlClient *client, const char *host,
                                                  GCancellable *cancellable, GError **error);

/**
 * vmctl_client_serve_acp:
 * @options: as for a start; without a command, the agent's `acp-command` runs
 * @input: the descriptor that the editor's messages come from
 * @output: the descriptor that messages to the editor go to
 *
 * Is an editor's agent, by the Agent Client Protocol, with a session for each project that the
 * editor names. When @input ends or the call is cancelled, it ends those sessions and returns. A
 * session that fails is the editor's error, and not the call's. The caller must ignore SIGPIPE.
 * Returns: (transfer full): an array of the sessions' ids
 */
VMCTL_PUBLIC JsonNode *vmctl_client_serve_acp (VmctlClient *client, VmctlOptions *options,
                                               int input, int output, GCancellable *cancellable,
                                               GError **error);

G_END_DECLS
