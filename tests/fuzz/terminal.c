/* A guest's output on the user's terminal. What undoes it must need no undoing itself. */
#include "fuzz.h"

#include "cli/terminal.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  TerminalModes modes = { 0 };

  terminal_modes_scan (&modes, (const char *) data, size);

  g_autofree char *undo = terminal_modes_undo (&modes);

  terminal_modes_scan (&modes, undo, strlen (undo));
  g_assert (modes.changed == 0 && !modes.styled);
  return 0;
}
