/* A command that runs in a session. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

/**
 * VmctlProcess:
 *
 * A command that runs in a session. Dropping the last reference hangs up on the command. The calls
 * that can't fail return at once, and those that send something may be made from any thread.
 */
#define VMCTL_TYPE_PROCESS (vmctl_process_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlProcess, vmctl_process, VMCTL, PROCESS, GObject)

/**
 * vmctl_process_get_session:
 *
 * Names the command's session.
 * Returns: the session's id
 */
VMCTL_PUBLIC const char *vmctl_process_get_session (VmctlProcess *process);

/**
 * vmctl_process_take_stream:
 * @number: the command's descriptor: 0, 1 or 2
 *
 * Takes the pipe to a descriptor of the command's. The command waits while its output is not read.
 * Returns: the pipe, for the caller to close; -1 if there is none
 */
VMCTL_PUBLIC int vmctl_process_take_stream (VmctlProcess *process, int number);

/**
 * vmctl_process_has_raw_terminal:
 *
 * Says whether the session has the setting `raw-terminal`. If not, the command's output must go
 * through a [class@Vmctl.TerminalFilter] on its way to a terminal.
 */
VMCTL_PUBLIC gboolean vmctl_process_has_raw_terminal (VmctlProcess *process);

/**
 * vmctl_process_signal:
 * @number: the signal
 *
 * Sends the command a signal.
 */
VMCTL_PUBLIC void vmctl_process_signal (VmctlProcess *process, int number);

/**
 * vmctl_process_resize:
 * @rows: the terminal's height
 * @columns: the terminal's width
 *
 * Sends the new size of the command's terminal.
 */
VMCTL_PUBLIC void vmctl_process_resize (VmctlProcess *process, guint rows, guint columns);

/**
 * vmctl_process_stop_session:
 *
 * Tells the command's session to end.
 */
VMCTL_PUBLIC void vmctl_process_stop_session (VmctlProcess *process);

/**
 * vmctl_process_hang_up:
 *
 * Lets go of the command. A session that was started for it ends, a further command gets SIGHUP,
 * and a detached session runs on.
 */
VMCTL_PUBLIC void vmctl_process_hang_up (VmctlProcess *process);

/**
 * vmctl_process_wait:
 * @status: (out): the exit status as a shell gives it, or %VMCTL_EXIT_TIMEOUT
 *
 * Waits for the command to end. If the session ends with the command, its VM is gone and its
 * evidence sealed on return. Fails if the VM was lost.
 */
VMCTL_PUBLIC gboolean vmctl_process_wait (VmctlProcess *process, int *status,
                                          GCancellable *cancellable, GError **error);

G_END_DECLS
