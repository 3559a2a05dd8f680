/* Keys and logins. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_set_secret:
 * @name: the key's variable
 * @value: the key
 * @use_keyring: whether to use the desktop's keyring if there is one, and not a private file
 *
 * Stores a key. No call gives the value back.
 * Returns: (transfer full): the key's name, and where it is stored
 */
VMCTL_PUBLIC JsonNode *vmctl_client_set_secret (VmctlClient *client, const char *name,
                                                const char *value, gboolean use_keyring,
                                                GCancellable *cancellable, GError **error);

/**
 * vmctl_client_list_secrets:
 *
 * Lists the stored keys, without their values.
 * Returns: (transfer full): an array of the keys
 */
VMCTL_PUBLIC JsonNode *vmctl_client_list_secrets (VmctlClient *client, GError **error);

/**
 * vmctl_client_remove_secret:
 * @name: the key's variable
 *
 * Removes a stored key.
 */
VMCTL_PUBLIC gboolean vmctl_client_remove_secret (VmctlClient *client, const char *name,
                                                  GCancellable *cancellable, GError **error);

/**
 * vmctl_client_show_login:
 * @options: as for a start
 *
 * Says whether the agent of @options needs a sign-in first, because it has no key and no login.
 * Returns: (transfer full): the agent's "name", where its "login" lives, and whether a sign-in is
 *   "needed"
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_login (VmctlClient *client, VmctlOptions *options,
                                                GError **error);

/**
 * vmctl_client_login_agent:
 * @options: the agent, the streams, the sizes, the variables and the network
 *
 * Starts the agent's sign-in, in a VM with no project.
 * Returns: (transfer full): the sign-in's command, whose status is 0 once the login is stored
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_login_agent (VmctlClient *client, VmctlOptions *options,
                                                     GCancellable *cancellable, GError **error);

/**
 * vmctl_client_logout_agent:
 * @name: the agent
 * @conversations: whether also to forget the files under its `keep-project`, and its memory
 *
 * Forgets an agent's login, and the files under its `keep`.
 * Returns: (transfer full): what was removed
 */
VMCTL_PUBLIC JsonNode *vmctl_client_logout_agent (VmctlClient *client, const char *name,
                                                  gboolean conversations, GError **error);

/**
 * vmctl_client_show_memory:
 * @options: the agent, and the project if that is not the one around the current folder
 *
 * Reads what the agent remembers of a project. Guests wrote all of it.
 * Returns: (transfer full): the files, each with its text
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_memory (VmctlClient *client, VmctlOptions *options,
                                                 GError **error);

/**
 * vmctl_client_clear_memory:
 * @options: as for vmctl_client_show_memory()
 *
 * Removes what the agent remembers of a project.
 * Returns: (transfer full): the files that were removed, each with its text
 */
VMCTL_PUBLIC JsonNode *vmctl_client_clear_memory (VmctlClient *client, VmctlOptions *options,
                                                  GError **error);

G_END_DECLS
