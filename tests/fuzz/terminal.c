/* A guest's output on its way to the user's terminal. */
#include "fuzz.h"

#include "terminal/parser.h"

/* These two describe the output apart from the parser and its rules. */
#define WHOLE_UNITS                                                                                \
  "\\A(?:[^\\x00-\\x06\\x10-\\x1f\\x7f-\\x9f]|\\e[()*+#]?[0-9=>A-MZcg]"                            \
  "|\\e\\[[<-?]?[0-;]*[ -/]?[@-~]|\\e\\[>4;\\?m|\\e\\][^\\x00-\\x1f\\x7f-\\x9f]*(?:\\a|\\e\\\\)"   \
  "|\\e[P_][ -~]*\\e\\\\)*+\\z"
#define HARMFUL                                                                                    \
  "\\e\\]0*(?:52|5522|5113|50|7|9;[5-9]);|\\e\\]1337;(?:Copy|Request|ReportV|File=(?![^:]*inline=" \
  "1))"                                                                                            \
  "|\\e\\[(?:[0-9;]*;)?0*2[01](?:;[0-9;]*)?t|\\e\\[[0-?]*(?:i|\\*y)|\\eP(?:tmux|@|1000p)"          \
  "|\\e_G(?:[^;\\e]*,)?t=[^d]|\\eZ|TRZSZ:TRANSFER:"

static GString *
feed (VmctlTerminalParser *parser, const char *data, gsize size, gsize piece)
{
  GString *shown = g_string_new (NULL);

  for (gsize at = 0; at < size; at += piece)
    vmctl_terminal_parser_feed (parser, data + at, MIN (piece, size - at), shown);
  return shown;
}

static void
check_harmless (const GString *shown)
{
  static GRegex *whole_units;
  static GRegex *harmful;

  if (whole_units == NULL)
    {
      whole_units = g_regex_new (WHOLE_UNITS, 0, 0, NULL);
      harmful = g_regex_new (HARMFUL, 0, 0, NULL);
    }
  g_assert (g_utf8_validate_len (shown->str, shown->len, NULL));
  g_assert (g_regex_match (whole_units, shown->str, 0, NULL));
  g_assert (!g_regex_match (harmful, shown->str, 0, NULL));
}

/* Each byte that begins a sequence in an 8-bit terminal is followed by ST before any ASCII. */
static void
check_harmless_in_eight_bits (const GString *shown)
{
  for (const char *c = shown->str; (c = strpbrk (c, "\x90\x98\x9b\x9d\x9e\x9f")) != NULL;)
    {
      while ((guchar) *c >= 0x80)
        c++;
      g_assert (g_str_has_prefix (c, "\033\\"));
    }
}

/* What undoes the modes must need no undoing itself. */
static void
check_undo (VmctlTerminalParser *parser)
{
  const VmctlTerminalModes *modes = vmctl_terminal_parser_get_modes (parser);
  g_autofree char *undo = vmctl_terminal_modes_undo (modes);

  g_string_free (feed (parser, undo, strlen (undo), 1), TRUE);
  g_assert (modes->changed == 0 && !modes->styled);
}

static void
check (const char *data, gsize size, VmctlTerminalPolicy policy, gboolean is_utf8)
{
  g_autoptr (VmctlTerminalParser) parser = vmctl_terminal_parser_new (policy, is_utf8);
  g_autoptr (VmctlTerminalParser) bytewise = vmctl_terminal_parser_new (policy, is_utf8);
  g_autoptr (GString) shown = feed (parser, data, size, size);
  g_autoptr (GString) shown_bytewise = feed (bytewise, data, size, 1);

  g_assert (g_string_equal (shown, shown_bytewise));
  check_undo (parser);
  if (!is_utf8)
    {
      check_harmless_in_eight_bits (shown);
      return;
    }

  g_autoptr (VmctlTerminalParser) second = vmctl_terminal_parser_new (policy, TRUE);
  g_autoptr (GString) shown_again = feed (second, shown->str, shown->len, 7);

  check_harmless (shown);
  g_assert (g_string_equal (shown, shown_again));
}

/* The supervisor logs each request that a raw filter would count. */
static void
check_watch (const char *data, gsize size)
{
  g_autoptr (VmctlTerminalParser) raw = vmctl_terminal_parser_new (VMCTL_TERMINAL_RAW, TRUE);
  g_autoptr (VmctlTerminalParser) watcher = vmctl_terminal_parser_new (VMCTL_TERMINAL_RAW, TRUE);
  g_autoptr (GString) shown = feed (raw, data, size, 5);

  g_assert (shown->len == size && (size == 0 || memcmp (shown->str, data, size) == 0));
  vmctl_terminal_parser_watch (watcher, data, size / 2);
  vmctl_terminal_parser_watch (watcher, data + size / 2, size - size / 2);
  for (VmctlClipboardUse use = VMCTL_CLIPBOARD_SET; use <= VMCTL_CLIPBOARD_READ; use++)
    g_assert (vmctl_terminal_parser_count (raw, use) == vmctl_terminal_parser_count (watcher, use));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  check ((const char *) data, size, VMCTL_TERMINAL_INTERACTIVE, TRUE);
  check ((const char *) data, size, VMCTL_TERMINAL_INTERACTIVE, FALSE);
  check ((const char *) data, size, VMCTL_TERMINAL_DRAWING, TRUE);
  check_watch ((const char *) data, size);
  return 0;
}
