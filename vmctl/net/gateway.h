/* The guest's only neighbour on its segment, as the machine sees it: two jails, and a third once
 * a host is inspected. A gateway begins with an empty policy. */
#pragma once

#include "net/report.h"
#include "sandbox/jail.h"

/* The certificates that real servers are checked against, in the injector's jail. */
#define VMCTL_INJECTOR_CAS "/cas.pem"
/* The folder of the agent's login, in that jail. */
#define VMCTL_INJECTOR_LOGIN "/login"

typedef struct VmctlGateway VmctlGateway;

/* Serves the segment that QEMU is connected to through @card. Adds its jails to @jails, which must
 * outlive the gateway. */
VmctlGateway *vmctl_gateway_start (int card, GPtrArray *jails, GMainContext *context,
                                   GError **error);
void vmctl_gateway_free (VmctlGateway *gateway);

void vmctl_gateway_set_log (VmctlGateway *gateway, VmctlReportFunc log, gpointer data);

/* Adds the @given network, which may be NULL, to what the gateway holds. Unless @capture is -1,
 * frames are written to that file from now on. Returns once the change holds, and the log is up to
 * date. */
gboolean vmctl_gateway_apply (VmctlGateway *gateway, const VmctlNetwork *given, int capture,
                              GError **error);

/* If the gateway answers, adds to @facts whether its policy is the one that it was given. */
void vmctl_gateway_describe (VmctlGateway *gateway, GHashTable *facts);
