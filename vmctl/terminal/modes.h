/* The modes that a guest's output has switched on, and that the user's shell would suffer from. */
#pragma once

#include "terminal/rules.h"

typedef struct
{
  guint changed; /* A bit for each private mode that modes.c knows. */
  gboolean styled;
  gboolean scroll_region;
  gboolean keypad;
  gboolean other_keys;
  guint keyboard_levels;
} VmctlTerminalModes;

void vmctl_terminal_modes_note_control (VmctlTerminalModes *modes, const VmctlControl *control);
/* @text follows the sequence's ESC. */
void vmctl_terminal_modes_note_escape (VmctlTerminalModes *modes, const char *text);

/* The sequences that put every mode back; "" if none has changed. */
char *vmctl_terminal_modes_undo (const VmctlTerminalModes *modes);
