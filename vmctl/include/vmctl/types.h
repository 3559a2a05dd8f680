/* Plain types of the public API, which every part of the library shares. */
#pragma once

#include <gio/gio.h>
#include <json-glib/json-glib.h>

G_BEGIN_DECLS

#define VMCTL_PUBLIC __attribute__ ((visibility ("default")))

/**
 * VMCTL_EXIT_TIMEOUT:
 *
 * The exit status of a command whose time ran out.
 */
#define VMCTL_EXIT_TIMEOUT 124

/**
 * VMCTL_EXIT_FAILURE:
 *
 * The exit status for a failure of vmctl's own.
 */
#define VMCTL_EXIT_FAILURE 125

/**
 * VmctlProgressKind:
 * @VMCTL_PROGRESS_NOTICE: something that the user should know
 * @VMCTL_PROGRESS_STEP: a slow step begins
 * @VMCTL_PROGRESS_DETAIL: what the step is doing now; replaces the previous detail
 * @VMCTL_PROGRESS_DONE: the step has succeeded or failed
 * @VMCTL_PROGRESS_TRACE: the time that a phase took; only with `$VMCTL_TRACE`
 *
 * What a progress report is about.
 */
typedef enum
{
  VMCTL_PROGRESS_NOTICE,
  VMCTL_PROGRESS_STEP,
  VMCTL_PROGRESS_DETAIL,
  VMCTL_PROGRESS_DONE,
  VMCTL_PROGRESS_TRACE,
} VmctlProgressKind;

/**
 * VmctlTerminalPolicy:
 * @VMCTL_TERMINAL_INTERACTIVE: all that programs need, but nothing with the clipboard, files or the
 *   user's data
 * @VMCTL_TERMINAL_DRAWING: only drawing. This is for output whose program has ended, since the
 *   user's shell would take the terminal's answer to a question for typing.
 * @VMCTL_TERMINAL_RAW: anything; the filter only keeps track of the terminal's state
 *
 * What a guest's output may do to a terminal.
 */
typedef enum
{
  VMCTL_TERMINAL_INTERACTIVE,
  VMCTL_TERMINAL_DRAWING,
  VMCTL_TERMINAL_RAW,
} VmctlTerminalPolicy;

/**
 * VmctlProgressFunc:
 * @kind: what the report is about
 * @text: its words, which are safe to print
 * @fraction: from 0 to 1, or negative if unknown
 *
 * Gets a progress report: in the thread of a blocking call, or in the main context of an
 * asynchronous one, before that call's callback.
 */
typedef void (*VmctlProgressFunc) (VmctlProgressKind kind, const char *text, double fraction,
                                   gpointer user_data);

/**
 * VmctlLogFunc:
 * @entry: the entry, which is valid only during the call
 *
 * Gets one entry of a session's log.
 */
typedef void (*VmctlLogFunc) (JsonObject *entry, gpointer user_data);

/**
 * VmctlReplayFunc:
 * @seconds: the time since the session's start
 * @text: output that can draw on a terminal, and can do nothing else to it
 *
 * Gets a piece of what a session showed.
 * Returns: %FALSE to end the replay
 */
typedef gboolean (*VmctlReplayFunc) (double seconds, const char *text, gpointer user_data);

G_END_DECLS
