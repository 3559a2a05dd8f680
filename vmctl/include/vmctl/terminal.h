/* Makes a guest's output safe to write to a terminal. */
#pragma once

#include "vmctl/terminal-types.h"

G_BEGIN_DECLS

#define VMCTL_TYPE_TERMINAL_FILTER (vmctl_terminal_filter_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlTerminalFilter, vmctl_terminal_filter, VMCTL, TERMINAL_FILTER, GObject)

/* A filter serves one stream, and one thread at a time. It takes the terminal's encoding to be the
 * locale's. */
VMCTL_PUBLIC VmctlTerminalFilter *vmctl_terminal_filter_new (VmctlTerminalPolicy policy);

/* Takes the stream's next bytes, and gives what to write to the terminal. Unless the policy is raw,
 * the result holds only whole characters and sequences, so several filters can share a terminal. */
VMCTL_PUBLIC GBytes *vmctl_terminal_filter_feed (VmctlTerminalFilter *filter, const guint8 *data,
                                                 gsize size);

/* Whether other output could be written now, without splitting a sequence or a character. */
VMCTL_PUBLIC gboolean vmctl_terminal_filter_is_at_rest (VmctlTerminalFilter *filter);

/* How often the stream has asked to set the clipboard. */
VMCTL_PUBLIC guint64 vmctl_terminal_filter_count_copies (VmctlTerminalFilter *filter);

/* The sequences that put back the modes which the stream has left changed; "" if there are none. */
VMCTL_PUBLIC char *vmctl_terminal_filter_get_reset (VmctlTerminalFilter *filter);

G_END_DECLS
