/* Which of a guest's control characters and sequences may reach a terminal. Terminals keep gaining
 * powers, so only what is listed passes, and only in its usual spelling. */
#pragma once

#include "vmctl/terminal-types.h"

/* A control sequence: "ESC [", and these parts in their order. */
typedef struct
{
  char prefix;            /* One of "<=>?", or 0. */
  const char *parameters; /* Digits, colons and semicolons. Not terminated. */
  gsize length;
  char intermediate; /* Or 0. */
  char final;
} VmctlControl;

/* Stands for a parameter that terminals might read differently: one with a colon, a leading zero or
 * too many digits. No rule allows it. */
#define VMCTL_CONTROL_ODD_NUMBER G_MAXUINT

/* Reads the parameter at *@position, which starts at 0, and moves past it. FALSE after the last. */
gboolean vmctl_control_next_number (const VmctlControl *control, gsize *position, guint *number);

typedef enum
{
  VMCTL_CLIPBOARD_UNUSED,
  VMCTL_CLIPBOARD_SET,
  VMCTL_CLIPBOARD_READ,
} VmctlClipboardUse;

/* A bit for each ASCII control character that may pass. */
guint32 vmctl_terminal_allowed_characters (VmctlTerminalPolicy policy);
/* @text follows the ESC of a sequence that is neither a control sequence nor a string. */
gboolean vmctl_terminal_allows_escape (VmctlTerminalPolicy policy, const char *text);
gboolean vmctl_terminal_allows_control (VmctlTerminalPolicy policy, const VmctlControl *control);

/* For these two, @text is a string without its ESC and its terminator, such as "]0;title". It holds
 * no ASCII control character. Only an interactive program may send strings at all. */
gboolean vmctl_terminal_allows_string (const char *text);
VmctlClipboardUse vmctl_terminal_find_clipboard_use (const char *text);
