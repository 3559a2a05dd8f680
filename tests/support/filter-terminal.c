/* Copies its input to its output through the terminal filter, in the blocks that vmctl reads. */
#include <locale.h>
#include <stdio.h>
#include <vmctl/vmctl.h>

int
main (void)
{
  static guint8 block[65536];

  setlocale (LC_ALL, "");

  g_autoptr (VmctlTerminalFilter) filter = vmctl_terminal_filter_new (VMCTL_TERMINAL_INTERACTIVE);

  for (size_t count = 0; (count = fread (block, 1, sizeof block, stdin)) > 0;)
    {
      g_autoptr (GBytes) shown = vmctl_terminal_filter_feed (filter, block, count);
      gsize size = g_bytes_get_size (shown);

      if (size > 0 && fwrite (g_bytes_get_data (shown, NULL), size, 1, stdout) != 1)
        return 1;
    }
  return fflush (stdout) != 0;
}
