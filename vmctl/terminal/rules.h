/* Which of a guest's control characters and sequences may reach a terminal. Terminals keep gaining
 * powers, so only what is listed passes, and only in its usual spelling. */
#pragma once

#include "vmctl/types.h"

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
/* @text follows the ESC of a sequence that is no string and no well-formed control sequence. */
gboolean vmctl_terminal_allows_escape (VmctlTerminalPolicy policy, const char *text);
gboolean vmctl_terminal_allows_control (VmctlTerminalPolicy policy, const VmctlControl *control);

/* For these two, @text is a string without its ESC and its terminator, such as "]0;title". It holds
 * no ASCII control character. Only an interactive program may send strings at all. */
gboolean vmctl_terminal_allows_string (const char *text);
VmctlClipboardUse vmctl_terminal_find_clipboard_use (const char *text);

/* Terminals that know trzsz begin a file transfer when they are sent this text and a colon. */
#define VMCTL_TRANSFER_PHRASE "TRZSZ:TRANSFER"

/* The last bytes that were shown. */
typedef struct
{
  char bytes[sizeof VMCTL_TRANSFER_PHRASE - 1];
} VmctlTerminalTail;

/* Turns each colon that follows the phrase into a full stop. @tail comes before @text, and is
 * brought up to date. */
void vmctl_terminal_break_transfer_phrase (VmctlTerminalTail *tail, char *text, gsize size);
