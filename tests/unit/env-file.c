/* Files of variables. */
#include "unit.h"

#include "agent/env-file.h"

static void
entries_are_read (void **state)
{
  static const char *const cases[][2] = {
    { "", "" },
    { "# note\n\n  A=1\nexport B = two words \n", "A=1|B=two words" },
    { "A=x # note\nB=a#b\nC=#fff\nD=\nE= # note", "A=x|B=a#b|C=#fff|D=|E=" },
    { "A='$HOME \\n' # note\nB=\"a\\n\\\"b\\\"\"", "A=$HOME \\n|B=a\n\"b\"" },
    { "KEY=\"one\ntwo\"\nNEXT=1", "KEY=one\ntwo|NEXT=1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_taken_list (vmctl_env_file_parse (cases[i][0], "f", NULL), cases[i][1]);
}

static void
mistakes_are_named_with_their_line (void **state)
{
  static const char *const cases[][2] = {
    { "A=1\nHOME\n", "f:2: this line" },
    { "1A=1", "f:1: this line" },
    { "\n\nA=\"open\n", "f:3: the quotes" },
    { "A='x'y", "f:1: the quotes" },
  };
  GError *error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      assert_null (vmctl_env_file_parse (cases[i][0], "f", &error));
      assert_error_says (&error, cases[i][1]);
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (entries_are_read),
                                      cmocka_unit_test (mistakes_are_named_with_their_line) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
