/* Plain types of the calls in vmctl/terminal.h. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

/* What a guest's output may do to a terminal. */
typedef enum
{
  /* All that programs need, but nothing with the clipboard, files or the user's data. */
  VMCTL_TERMINAL_INTERACTIVE,
  /* Only drawing. This is for output whose program has ended, since the user's shell would take the
   * terminal's answer to a question for typing. */
  VMCTL_TERMINAL_DRAWING,
  /* Anything. The filter only keeps track of the terminal's state. */
  VMCTL_TERMINAL_RAW,
} VmctlTerminalPolicy;

G_END_DECLS
