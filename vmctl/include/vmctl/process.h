/* A command that runs in a session. Dropping the last reference hangs up on it. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

#define VMCTL_TYPE_PROCESS (vmctl_process_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlProcess, vmctl_process, VMCTL, PROCESS, GObject)

/* The id of its session. */
VMCTL_PUBLIC const char *vmctl_process_get_session (VmctlProcess *process);

/* The pipe to the command's descriptor @number (0, 1 or 2), for the caller to use and close; -1 if
 * there is none. The command waits while its output is not read. */
VMCTL_PUBLIC int vmctl_process_take_stream (VmctlProcess *process, int number);

/* Whether its session has the setting `raw-terminal`. If not, the command's output must go through
 * a VmctlTerminalFilter on its way to a terminal. */
VMCTL_PUBLIC gboolean vmctl_process_has_raw_terminal (VmctlProcess *process);

/* These return at once, and may be called from any thread. */
VMCTL_PUBLIC void vmctl_process_signal (VmctlProcess *process, int number);
VMCTL_PUBLIC void vmctl_process_resize (VmctlProcess *process, guint rows, guint columns);
VMCTL_PUBLIC void vmctl_process_stop_session (VmctlProcess *process);
/* Lets go: a session that this started ends, a further command gets SIGHUP, and a detached session
 * runs on. */
VMCTL_PUBLIC void vmctl_process_hang_up (VmctlProcess *process);

/* Gives the exit status as a shell would, or VMCTL_EXIT_TIMEOUT. Fails if the VM was lost. If the
 * session ends with the command, its VM is gone and its evidence sealed on return. */
VMCTL_PUBLIC gboolean vmctl_process_wait (VmctlProcess *process, int *status,
                                          GCancellable *cancellable, GError **error);

G_END_DECLS
