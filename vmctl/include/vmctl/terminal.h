/* Making a guest's output safe to write to a terminal. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

/**
 * VmctlTerminalFilter:
 *
 * Makes a guest's output safe to write to a terminal. A filter serves one stream, and one thread at
 * a time.
 */
#define VMCTL_TYPE_TERMINAL_FILTER (vmctl_terminal_filter_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlTerminalFilter, vmctl_terminal_filter, VMCTL, TERMINAL_FILTER, GObject)

/**
 * vmctl_terminal_filter_new:
 * @policy: what the output may do
 *
 * Makes a filter, for a terminal that has the locale's encoding.
 * Returns: (transfer full): the filter
 */
VMCTL_PUBLIC VmctlTerminalFilter *vmctl_terminal_filter_new (VmctlTerminalPolicy policy);

/**
 * vmctl_terminal_filter_feed:
 * @data: (array length=size): the stream's next bytes
 * @size: their number
 *
 * Filters a piece of the stream. Unless the policy is raw, the result holds only whole characters
 * and sequences, so several filters can share a terminal.
 * Returns: (transfer full): what to write to the terminal
 */
VMCTL_PUBLIC GBytes *vmctl_terminal_filter_feed (VmctlTerminalFilter *filter, const guint8 *data,
                                                 gsize size);

/**
 * vmctl_terminal_filter_is_at_rest:
 *
 * Says whether other output could be written now, without splitting a sequence or a character.
 */
VMCTL_PUBLIC gboolean vmctl_terminal_filter_is_at_rest (VmctlTerminalFilter *filter);

/**
 * vmctl_terminal_filter_count_copies:
 *
 * Counts the stream's attempts to set the clipboard.
 * Returns: the number so far
 */
VMCTL_PUBLIC guint64 vmctl_terminal_filter_count_copies (VmctlTerminalFilter *filter);

/**
 * vmctl_terminal_filter_get_reset:
 *
 * Gives what to write at the end, to put back the modes that the stream has left changed.
 * Returns: (transfer full): the sequences; "" if none are needed
 */
VMCTL_PUBLIC char *vmctl_terminal_filter_get_reset (VmctlTerminalFilter *filter);

G_END_DECLS
