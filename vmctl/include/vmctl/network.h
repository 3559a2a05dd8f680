/* What a session may reach, and the ports on which the host reaches it. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_allow:
 * @session: a running session
 * @rules: (array zero-terminated=1): rules as for `--allow`
 *
 * Lets the session reach more. A rule may have methods and a path, as the `fix` of a refused
 * request has. Each rule also lifts a deny of the very same rule.
 * Returns: (transfer full): the session
 */
VMCTL_PUBLIC JsonNode *vmctl_client_allow (VmctlClient *client, const char *session,
                                           const char *const *rules, GCancellable *cancellable,
                                           GError **error);

/**
 * vmctl_client_deny:
 * @session: a running session
 * @rules: (array zero-terminated=1): rules as for `--deny`
 *
 * Lets the session reach less, and cuts the connections that the rules cover. After a rule with
 * methods or a path, each request to its host is checked.
 * Returns: (transfer full): the session
 */
VMCTL_PUBLIC JsonNode *vmctl_client_deny (VmctlClient *client, const char *session,
                                          const char *const *rules, GCancellable *cancellable,
                                          GError **error);

/**
 * vmctl_client_publish:
 * @session: a running session
 * @ports: `[HOSTPORT:]PORT`
 *
 * Opens a port of the guest's to the host.
 * Returns: (transfer full): the session
 */
VMCTL_PUBLIC JsonNode *vmctl_client_publish (VmctlClient *client, const char *session,
                                             const char *ports, GCancellable *cancellable,
                                             GError **error);

/**
 * vmctl_client_unpublish:
 * @session: a running session
 * @port: the host's port, or else the guest's
 *
 * Closes a published port.
 * Returns: (transfer full): the session
 */
VMCTL_PUBLIC JsonNode *vmctl_client_unpublish (VmctlClient *client, const char *session,
                                               const char *port, GCancellable *cancellable,
                                               GError **error);

/**
 * vmctl_client_check_policy:
 * @options: as for a start
 * @destination: `[METHOD ]HOST[:PORT][/PATH]`
 *
 * Says whether a session with @options could make that connection or, with a method or a path, that
 * request. Sends nothing.
 * Returns: (transfer full): the verdict, and the rule behind it
 */
VMCTL_PUBLIC JsonNode *vmctl_client_check_policy (VmctlClient *client, VmctlOptions *options,
                                                  const char *destination, GError **error);

G_END_DECLS
