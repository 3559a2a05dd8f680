/* Running something, and getting back its output as filtered text. */
#pragma once

#include <vmctl/client.h>

G_BEGIN_DECLS

/* Runs @code in a new VM with no project, network, secret or kept file. @options may be NULL, and
 * takes an agent and the flags of `vmctl eval`. Code that fails or reaches a limit is no error. */
VMCTL_PUBLIC JsonNode *vmctl_client_eval (VmctlClient *client, const char *language, GBytes *code,
                                          VmctlOptions *options, GCancellable *cancellable,
                                          GError **error);

/* An object with a member for each language. */
VMCTL_PUBLIC JsonNode *vmctl_client_list_languages (VmctlClient *client, GError **error);

/* Runs the command of @options in a running session, with @input, which may be NULL. The result,
 * and the keys "timeout", "max-output" and "raw", are as for an eval. At a limit the command is
 * killed, and the session goes on. */
VMCTL_PUBLIC JsonNode *vmctl_client_capture (VmctlClient *client, const char *session,
                                             VmctlOptions *options, GBytes *input,
                                             GCancellable *cancellable, GError **error);

G_END_DECLS
