/* The detach key. */
#include "unit.h"

#include "cli/terminal.h"

static void
the_detach_key_is_found_in_each_encoding (void **state)
{
  assert_int_equal (terminal_find_detach_key ("ls\x1d", 3), 2);
  assert_int_equal (terminal_find_detach_key ("a\033[93;5u\x1d", 9), 1);
  assert_int_equal (terminal_find_detach_key ("\033[A]", 4), -1);
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (the_detach_key_is_found_in_each_encoding) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
