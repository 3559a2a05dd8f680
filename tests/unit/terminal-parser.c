/* What of a guest's output reaches a terminal, and how the terminal is put back. */
#include "unit.h"

#include "terminal/parser.h"

#define CSI "\033["
#define OSC "\033]"
#define DCS "\033P"
#define APC "\033_"
#define ST "\033\\"
#define BAD "\xef\xbf\xbd"

static const char *const harmless[] = {
  "plain\r\n\t\b\a\016\017", "gr\xc3\xbc\xc3\x9f \xe2\x95\x9d \xf0\x9f\x99\x82",
  /* Drawing. */
  CSI "01;38:2::1:2:3m", CSI "12;40H", CSI "2J", CSI "3;20r", CSI "5 q", CSI "!p", CSI "4l",
  CSI "?2026h", "\033(0", "\0337", "\033M", "\033c", "\033#8", DCS "=1s" ST,
  /* The mouse, pasting and the keyboard. */
  CSI "?1000;1006h", CSI "?1004h", CSI "?2004h", CSI ">1u", CSI "<u", CSI "=5;1u", CSI ">4;2m",
  "\033=",
  /* Questions. */
  CSI "6n", CSI "c", CSI ">c", CSI ">0q", CSI "?u", CSI "?2026$p", CSI "16t", CSI "?996n",
  CSI ">4;?m", CSI "?2;1;0S", OSC "11;?\a", OSC "4;1;?" ST, DCS "$qm" ST, DCS "+q544e;436f" ST,
  /* Titles, links and notifications. */
  OSC "0;\xe2\x9c\xb3 title\a", CSI "22;0;0t", OSC "8;id=1;https://a.test/?b=c" ST, OSC "8;;\a",
  OSC "9;3 tests passed\a", OSC "9;4;1;50\a", OSC "777;notify;a;b\a", OSC "99;i=1:d=0;Hello" ST,
  OSC "133;A\a", OSC "7501;state=done" ST, OSC "112\a",
  /* Images. */
  DCS "0;1q\"1;1;2;2#0;2;0;0;0~~-" ST, APC "Ga=T,f=100,t=d,z=-1;AAAA" ST, APC "Gm=0;" ST,
  OSC "1337;File=name=YQ==;inline=1;width=50%:AAAA\a", OSC "1337;MultipartFile=inline=1\a"
};

static const char *const copies[] = {
  OSC "52;c;Zm9v\a", OSC "52;;Zm9v" ST, OSC "0052;c;Zm9v\a", OSC "5\n2;c;Zm\r\n9v\a",
  "\033\005]52;c;Zm9v\a", OSC "52;c;Zm9v\030", OSC "5522;type=write" ST, OSC "1337;Copy=:Zm9v\a",
  OSC "1337;CopyToClipboard=\a", OSC "50;CopyToClipboard=\a",
  /* Wrapped for tmux, for two of them, and for screen. */
  DCS "tmux;\033" OSC "52;c;Zm9v\a" ST, DCS "tmux;\033" OSC "52;c;Zm9v\033" ST ST,
  DCS "tmux;\033" DCS "tmux;\033\033\033" OSC "52;c;Zm9v\a\033" ST ST,
  DCS OSC "52;c;Zm" ST DCS "9v\a" ST,
  /* Begun inside another. */
  OSC "0;title" OSC "52;c;Zm9v\a", CSI "1" OSC "52;c;Zm9v\a"
};

static const char *const harmful[] = {
  /* Reading the clipboard. */
  OSC "52;c;?\a", OSC "5522;type=read;Lg==" ST, CSI "?5522h", CSI "?1041h",
  /* Files. */
  OSC "5113;ac=send;id=1" ST, OSC "1337;File=name=YQ==:AAAA\a", OSC "1337;File=inline=0:AAAA\a",
  OSC "1337;File=inline=1;inline=0:AAAA\a", OSC "1337;File=inline=1;Inline=0:AAAA\a",
  OSC "1337;File=inline=10:AAAA\a", OSC "1337;File=name=inline=1:AAAA\a",
  OSC "1337;MultipartFile=name=YQ==\a", OSC "1337;RequestUpload=format=tgz\a",
  APC "Ga=T,t=f;L2E=" ST, APC "Gt=d,t=t;L2E=" ST, APC "Gt=s;L2E=" ST, APC "Gt=102;L2E=" ST,
  APC "Ga=T, t=f;L2E=" ST, CSI "5i", CSI "?5i", CSI "i", "\030",
  /* Reports. */
  CSI "21t", CSI "20t", CSI "021t", CSI "14;21t", CSI "4294967310t", CSI "2\0051t", CSI "21:0t",
  CSI "1;1;1;1;1;1*y", CSI "1;1;1;1#|", CSI "?26n", "\005", "\033Z", OSC "50;?\a", OSC "3;?a\a",
  OSC "1337;ReportVariable=YQ==\a", OSC "9;8;\"HOME\"\a", OSC "21;a=?" ST,
  /* Text that a terminal would type back. */
  DCS "$q;id;" ST, DCS "+q0a6964" ST, DCS "+q6b697474792d" ST, DCS "+qid" ST, OSC "4;$(id);?\a",
  /* Commands for the terminal. */
  DCS "@kitty-cmd{\"cmd\":\"ls\"}" ST, DCS "1000p" ST, OSC "7;file:///tmp\a", OSC "9;9;/tmp\a",
  OSC "9; 7;a\a", OSC "777;a;b\a", OSC "1337;SetUserVar=a=Yg==\a", "\033kname" ST, "\033Xa" ST,
  "\033^a" ST, CSI "8;1;1t",
  /* Other ways of parsing. */
  "\033%@", "\033 G", CSI "?2l", CSI "?38h", CSI "1?m", CSI "1  q",
  OSC "0;a\xc2\x9c"
      "b\a",
  OSC "0;a\x9c"
      "b\a",
  ST
};

/* Feeds @output in pieces of @piece bytes. */
static char *
feed (VmctlTerminalParser *parser, const char *output, gsize piece)
{
  GString *shown = g_string_new (NULL);

  for (gsize at = 0, size = strlen (output); at < size; at += MIN (piece, size - at))
    vmctl_terminal_parser_feed (parser, output + at, MIN (piece, size - at), shown);
  return g_string_free (shown, FALSE);
}

static VmctlTerminalParser *
new_parser (VmctlTerminalPolicy policy)
{
  return vmctl_terminal_parser_new (policy, TRUE);
}

/* Between two letters, in pieces of every size. */
static void
assert_shown (const char *output, const char *expected, guint64 copy_count)
{
  g_autofree char *between = g_strconcat ("<", output, ">", NULL);
  g_autofree char *wanted = g_strconcat ("<", expected, ">", NULL);

  for (gsize piece = 1; piece <= strlen (between); piece++)
    {
      g_autoptr (VmctlTerminalParser) parser = new_parser (VMCTL_TERMINAL_INTERACTIVE);

      assert_taken_string (feed (parser, between, piece), wanted);
      assert_int_equal (vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_SET), copy_count);
    }
}

static void
what_programs_need_passes_unchanged (void **state)
{
  for (gsize i = 0; i < G_N_ELEMENTS (harmless); i++)
    assert_shown (harmless[i], harmless[i], 0);
}

static void
a_copy_is_dropped_and_counted (void **state)
{
  for (gsize i = 0; i < G_N_ELEMENTS (copies); i++)
    {
      g_autoptr (VmctlTerminalParser) watcher = new_parser (VMCTL_TERMINAL_RAW);

      assert_shown (copies[i], "", 1);
      vmctl_terminal_parser_watch (watcher, copies[i], strlen (copies[i]));
      assert_int_equal (vmctl_terminal_parser_count (watcher, VMCTL_CLIPBOARD_SET), 1);
    }
}

static void
files_reports_and_commands_are_dropped (void **state)
{
  for (gsize i = 0; i < G_N_ELEMENTS (harmful); i++)
    assert_shown (harmful[i], "", 0);
}

static void
what_is_left_makes_no_new_sequence (void **state)
{
  assert_shown ("\033" CSI "21t]52;c;?\a", "]52;c;?\a", 0);
  assert_shown (CSI "2" CSI "i1t", "1t", 0);
  assert_shown (CSI "2\0321t", "1t", 0);
  assert_shown ("\xc2" CSI "i\x9d", BAD BAD, 0);
  assert_shown ("**\030B00000000000000", "**B00000000000000", 0);
  assert_shown ("::TRZSZ:TRANS" CSI "iFER:R:1.0.0", "::TRZSZ:TRANSFER.R:1.0.0", 0);
  assert_shown (CSI "1\r;2H", "\r" CSI "1;2H", 0);
  assert_shown (CSI "?1049;5522;25h", CSI "?1049h" CSI "?25h", 0);
}

static void
eight_bit_controls_never_pass (void **state)
{
  assert_shown ("\x9d"
                "52;c;?\x9c",
                BAD "52;c;?" BAD, 0);
  assert_shown ("\xc2\x9d"
                "52;c;?\xc2\x9c",
                "52;c;?", 0);
  /* Overlong forms of ESC and of OSC. */
  assert_shown ("\xc0\x9b]", BAD BAD "]", 0);
  assert_shown ("\xe0\x82\x9d", BAD BAD BAD, 0);
}

static void
another_encoding_finds_no_sequence_in_a_character (void **state)
{
  g_autoptr (VmctlTerminalParser) parser =
      vmctl_terminal_parser_new (VMCTL_TERMINAL_INTERACTIVE, FALSE);

  assert_taken_string (feed (parser,
                             "\xc3\x9d"
                             "52;c;?\a",
                             99),
                       "\xc3\x9d" ST "52;c;?\a");
  assert_taken_string (feed (parser, OSC "0;\xc3\x9c\xc3\x9d\a", 99), OSC "0;????\a");
  assert_taken_string (feed (parser, "gr\xfc\xdf \x9d \xe2\x94\x80", 99),
                       "gr\xfc\xdf ? \xe2\x94\x80");
}

static void
what_is_too_long_is_dropped_whole (void **state)
{
  static const struct
  {
    const char *start;
    gsize length;
    const char *end;
    gboolean passes;
  } cases[] = { { CSI, 300, "m", FALSE },
                { OSC "0;", 9000, "\a", FALSE },
                { DCS "q", 1 << 20, ST, TRUE },
                { DCS "q", VMCTL_TERMINAL_MAX_STRING, ST, FALSE } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (VmctlTerminalParser) parser = new_parser (VMCTL_TERMINAL_INTERACTIVE);
      g_autofree char *digits = g_strnfill (cases[i].length, '1');
      g_autofree char *output = g_strconcat (cases[i].start, digits, cases[i].end, "next", NULL);
      g_autofree char *shown = feed (parser, output, 65536);

      assert_true (g_str_equal (shown, cases[i].passes ? output : "next"));
    }
}

static void
raw_output_passes_and_rests_only_between_sequences (void **state)
{
  static const char *const whole[] = { CSI "1;2H", "\033(B", OSC "52;c;?\a", OSC "8;;link" ST,
                                       "\xe4\xbd\xa0" };
  g_autoptr (VmctlTerminalParser) parser = new_parser (VMCTL_TERMINAL_RAW);

  for (gsize i = 0; i < G_N_ELEMENTS (whole); i++)
    for (const char *byte = whole[i]; *byte != '\0'; byte++)
      {
        const char piece[] = { *byte, '\0' };

        assert_taken_string (feed (parser, piece, 1), piece);
        assert_int_equal (vmctl_terminal_parser_is_at_rest (parser), byte[1] == '\0');
      }
  assert_int_equal (vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_READ), 1);
}

static void
assert_undo (const char *output, const char *expected)
{
  for (int is_raw = 0; is_raw < 2; is_raw++)
    for (gsize piece = 1; piece < 1000; piece *= 999)
      {
        g_autoptr (VmctlTerminalParser) parser =
            new_parser (is_raw ? VMCTL_TERMINAL_RAW : VMCTL_TERMINAL_INTERACTIVE);

        g_free (feed (parser, output, piece));
        assert_taken_string (vmctl_terminal_modes_undo (vmctl_terminal_parser_get_modes (parser)),
                             expected);
      }
}

static void
modes_left_on_are_switched_off (void **state)
{
  assert_undo (CSI "?1049h" CSI "?25l" CSI "?1000;5522;1006h" CSI "31m",
               CSI "?1049l" CSI "?1000l" CSI "?1006l" CSI "?25h" CSI "m");
  assert_undo (CSI ">1u\033=" CSI ">4;2m", CSI "<1u" CSI ">4m\033>");
  assert_undo ("plain " CSI "?1049h" CSI "1m" CSI "0m" CSI "?1049l[?25l", "");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (what_programs_need_passes_unchanged),
    cmocka_unit_test (a_copy_is_dropped_and_counted),
    cmocka_unit_test (files_reports_and_commands_are_dropped),
    cmocka_unit_test (what_is_left_makes_no_new_sequence),
    cmocka_unit_test (eight_bit_controls_never_pass),
    cmocka_unit_test (another_encoding_finds_no_sequence_in_a_character),
    cmocka_unit_test (what_is_too_long_is_dropped_whole),
    cmocka_unit_test (raw_output_passes_and_rests_only_between_sequences),
    cmocka_unit_test (modes_left_on_are_switched_off),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
