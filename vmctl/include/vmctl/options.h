/* What to run, and how. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

#define VMCTL_TYPE_OPTIONS (vmctl_options_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlOptions, vmctl_options, VMCTL, OPTIONS, GObject)

VMCTL_PUBLIC VmctlOptions *vmctl_options_new (void);

/* By default the `agent` of the project or the user, else "shell". */
VMCTL_PUBLIC void vmctl_options_set_agent (VmctlOptions *options, const char *agent);

/* As the flag --@key of `vmctl session start`. It is checked when the options are used. */
VMCTL_PUBLIC void vmctl_options_add (VmctlOptions *options, const char *key, const char *value);

/* By default, the agent's own. One that begins with "-" is added to that. */
VMCTL_PUBLIC void vmctl_options_set_command (VmctlOptions *options, const char *const *argv);

/* Runs the command on a terminal of this size, instead of on pipes. */
VMCTL_PUBLIC void vmctl_options_set_terminal (VmctlOptions *options, guint rows, guint columns);

/* Sends the command's errors where its output goes, instead of into a stream of their own. */
VMCTL_PUBLIC void vmctl_options_merge_stderr (VmctlOptions *options);

G_END_DECLS
