/* Running something, and getting back its output as filtered text. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_eval:
 * @language: one that [method@Vmctl.Client.list_languages] gives
 * @code: the program
 * @options: (nullable): an agent, and the flags of `vmctl eval`
 *
 * Runs @code in a new VM with no project, network, secret or kept file. Code that fails or reaches
 * a limit is no error. If the code seems to have failed for want of a network, `network` says so.
 * Returns: (transfer full): the exit code and the output
 */
VMCTL_PUBLIC JsonNode *vmctl_client_eval (VmctlClient *client, const char *language, GBytes *code,
                                          VmctlOptions *options, GCancellable *cancellable,
                                          GError **error);

/**
 * vmctl_client_list_languages:
 *
 * Lists what an eval can run.
 * Returns: (transfer full): an object with a member for each language
 */
VMCTL_PUBLIC JsonNode *vmctl_client_list_languages (VmctlClient *client, GError **error);

/**
 * vmctl_client_capture:
 * @session: a running session
 * @options: the command; "timeout", "max-output" and "raw" are as for an eval
 * @input: (nullable): the command's input
 *
 * Runs a further command to its end. At a limit the command is killed, and the session goes on.
 * If it fails, `network` says what the session has been denied so far, or could not reach.
 * Returns: (transfer full): as for an eval
 */
VMCTL_PUBLIC JsonNode *vmctl_client_capture (VmctlClient *client, const char *session,
                                             VmctlOptions *options, GBytes *input,
                                             GCancellable *cancellable, GError **error);

G_END_DECLS
