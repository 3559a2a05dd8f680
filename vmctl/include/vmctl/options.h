/* What to run, and how. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

/**
 * VmctlOptions:
 *
 * What to run, and how. The call that is given the options checks them.
 */
#define VMCTL_TYPE_OPTIONS (vmctl_options_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlOptions, vmctl_options, VMCTL, OPTIONS, GObject)

/**
 * vmctl_options_new:
 *
 * Makes options with nothing set.
 * Returns: (transfer full): the options
 */
VMCTL_PUBLIC VmctlOptions *vmctl_options_new (void);

/**
 * vmctl_options_set_agent:
 * @agent: (nullable): its name; %NULL for the `agent` of the project or the user, or else "shell"
 *
 * Chooses the agent.
 */
VMCTL_PUBLIC void vmctl_options_set_agent (VmctlOptions *options, const char *agent);

/**
 * vmctl_options_add:
 * @key: a flag of `vmctl session start`, without its dashes
 * @value: its value; "true" for a flag that takes none
 *
 * Adds a flag.
 */
VMCTL_PUBLIC void vmctl_options_add (VmctlOptions *options, const char *key, const char *value);

/**
 * vmctl_options_set_command:
 * @argv: (nullable) (array zero-terminated=1): the command; %NULL for the agent's own
 *
 * Chooses the command. One that begins with "-" is added to the agent's own.
 */
VMCTL_PUBLIC void vmctl_options_set_command (VmctlOptions *options, const char *const *argv);

/**
 * vmctl_options_set_terminal:
 * @rows: the terminal's height
 * @columns: the terminal's width
 *
 * Runs the command on a terminal, instead of on pipes.
 */
VMCTL_PUBLIC void vmctl_options_set_terminal (VmctlOptions *options, guint rows, guint columns);

/**
 * vmctl_options_merge_stderr:
 *
 * Sends the command's errors where its output goes, instead of into a stream of their own.
 */
VMCTL_PUBLIC void vmctl_options_merge_stderr (VmctlOptions *options);

G_END_DECLS
