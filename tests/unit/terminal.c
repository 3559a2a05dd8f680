/* Putting a terminal back, and the detach key. */
#include "unit.h"

#include "cli/terminal.h"

/* Byte by byte, since output arrives in any pieces. */
static char *
undo_after (const char *output)
{
  TerminalModes modes = { 0 };

  for (; *output != '\0'; output++)
    terminal_modes_scan (&modes, output, 1);
  return terminal_modes_undo (&modes);
}

static void
modes_left_on_are_switched_off (void **state)
{
  assert_taken_string (undo_after ("\033[?1049h\033[?25l\033[?1000;1006h\033[31m"),
                       "\033[?1049l\033[?1000l\033[?1006l\033[?25h\033[m");
  assert_taken_string (undo_after ("\033[>1u\033=\033[>4;2m"), "\033[<1u\033[>4m\033>");
}

static void
a_tidy_program_needs_no_help (void **state)
{
  g_autofree char *digits = g_strnfill (500, '1');
  g_autofree char *endless = g_strconcat ("\033[?", digits, "h", NULL);

  assert_taken_string (undo_after ("plain \033[?1049h\033[1m\033[0m\033[?1049l[?25l"), "");
  assert_taken_string (undo_after (endless), "");
}

static void
the_detach_key_is_found_in_each_encoding (void **state)
{
  assert_int_equal (terminal_find_detach_key ("ls\x1d", 3), 2);
  assert_int_equal (terminal_find_detach_key ("a\033[93;5u\x1d", 9), 1);
  assert_int_equal (terminal_find_detach_key ("\033[A]", 4), -1);
}

static void
nothing_may_come_in_the_middle_of_a_sequence (void **state)
{
  static const char *const whole[] = { "\033[1;2H", "\033(B", "\033]0;title\a",
                                       "\033]8;;link\033\\", "\xe4\xbd\xa0" };
  TerminalModes modes = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (whole); i++)
    for (const char *byte = whole[i]; *byte != '\0'; byte++)
      {
        terminal_modes_scan (&modes, byte, 1);
        assert_int_equal (terminal_modes_at_rest (&modes), byte[1] == '\0');
      }
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (modes_left_on_are_switched_off),
                                      cmocka_unit_test (a_tidy_program_needs_no_help),
                                      cmocka_unit_test (
                                          nothing_may_come_in_the_middle_of_a_sequence),
                                      cmocka_unit_test (the_detach_key_is_found_in_each_encoding) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
