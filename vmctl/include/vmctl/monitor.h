/* Following a session's events from a main loop. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * VmctlMonitor:
 *
 * Turns the entries of one session's log into signals.
 */
#define VMCTL_TYPE_MONITOR (vmctl_monitor_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlMonitor, vmctl_monitor, VMCTL, MONITOR, GObject)

/**
 * VmctlMonitor::event:
 * @monitor: the monitor
 * @entry: the log's entry, with secrets masked
 *
 * Emitted for each entry in turn, and never once the call that follows the log is cancelled.
 */

/**
 * vmctl_monitor_new:
 * @client: the client that knows the session
 * @session: the session, or the path of an export
 *
 * Makes a monitor, which does nothing until it is told to follow.
 * Returns: (transfer full): the monitor
 */
VMCTL_PUBLIC VmctlMonitor *vmctl_monitor_new (VmctlClient *client, const char *session);

/**
 * vmctl_monitor_follow:
 *
 * Emits [signal@Vmctl.Monitor::event] for all that is in the log, and then for each new entry until
 * the session has ended. The asynchronous form emits in the caller's main context.
 */
VMCTL_PUBLIC gboolean vmctl_monitor_follow (VmctlMonitor *monitor, GCancellable *cancellable,
                                            GError **error);

G_END_DECLS
