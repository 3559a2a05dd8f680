/* The guest's only neighbour on its segment, as the machine sees it: two jails, and a third once
 * a host is watched. It begins with an empty policy. */
#pragma once

#include "sandbox/jail.h"

#include <json-glib/json-glib.h>

/* The certificates that real servers are checked against, in the injector's jail. */
#define VMCTL_INJECTOR_CAS "/cas.pem"
/* The folder of the agent's login there. */
#define VMCTL_INJECTOR_LOGIN "/login"

typedef struct VmctlGateway VmctlGateway;

/* Gets an entry for the log, with its "type". */
typedef void (*VmctlGatewayLogFunc) (JsonObject *entry, gpointer data);

/* Serves the segment that QEMU is connected to through @card. Adds its jails to @jails, which must
 * outlive it. */
VmctlGateway *vmctl_gateway_start (int card, GPtrArray *jails, GMainContext *context,
                                   GError **error);
void vmctl_gateway_free (VmctlGateway *gateway);

void vmctl_gateway_set_log (VmctlGateway *gateway, VmctlGatewayLogFunc log, gpointer data);

/* Applies the "rules", "proxies", "quota", "watched", "secrets" and "login" of @network, which may
 * be NULL; with "amend", an allow lifts the same deny. Unless @capture is -1, frames are written to
 * it from now on. Returns once all that holds, and the log has had every entry so far. With
 * "closing", it also waits for a refresh of the login that is under way, and begins no other. */
gboolean vmctl_gateway_apply (VmctlGateway *gateway, JsonObject *network, int capture,
                              GError **error);

/* Sets a member of @facts that says whether its policy is the one that it was given, if it answers.
 */
void vmctl_gateway_describe (VmctlGateway *gateway, JsonObject *facts);
