/* What the gateway, the injector and the keeper report from their jails. Each of them handles the
 * guest's bytes and may be compromised, so each may report only the events that are its own. */
#pragma once

#include "model/event.h"

typedef enum
{
  VMCTL_REPORTER_GATEWAY,
  VMCTL_REPORTER_INJECTOR,
  VMCTL_REPORTER_KEEPER,
} VmctlReporter;

typedef void (*VmctlReportFunc) (const VmctlEvent *event, gpointer data);

/* Fails as vmctl_receive() does, and with INVALID_DATA for an event that is too large or is not the
 * @reporter's own. */
VmctlJailReport *vmctl_report_receive (int socket, VmctlReporter reporter, gint64 deadline,
                                       GError **error);

/* For use inside a jail. If nobody takes the report, the jail ends rather than go on unlogged. */
void vmctl_report_send (const VmctlJailReport *report);
void vmctl_report_event (const VmctlEvent *event, gpointer unused);
