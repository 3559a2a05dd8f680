/* What a desktop is told to do for each input. */
#include "session/input.h"

#include "base/program.h"
#include "unit.h"

static char *
plan (const char *line, GError **error)
{
  g_auto (GStrv) words = g_strsplit (line, " ", -1);
  g_autoptr (GPtrArray) commands = vmctl_input_to_commands ((const char *const *) words, error);

  return commands != NULL ? g_strjoinv (" ", commands->pdata[0]) : NULL;
}

static void
test_actions (void **state)
{
  assert_taken_string (plan ("move 1 2", NULL), "xdotool mousemove 1 2");
  assert_taken_string (plan ("click 1 2 right 2", NULL),
                       "xdotool mousemove 1 2 click --repeat 2 --delay 50 3");
  assert_taken_string (plan ("scroll 1 2 down", NULL),
                       "xdotool mousemove 1 2 click --repeat 3 --delay 50 5");
  assert_taken_string (plan ("key ctrl+s Return", NULL), "xdotool key ctrl+s key Return");
}

static void
test_refusals (void **state)
{
  static const char *const cases[][2] = {
    { "move 1", "not an input" },        { "move -1 2", "not a number" },
    { "click 1 2 top", "not a button" }, { "scroll 1 2 in", "not a direction" },
    { "key exec", "not a key" },         { "key --window", "not a key" },
    { "type \xff", "not UTF-8" },
  };
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      assert_null (plan (cases[i][0], &error));
      assert_error_says (&error, cases[i][1]);
    }
}

static void
test_a_text_with_more_characters_than_spare_keys_goes_in_parts (void **state)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GString) typed = g_string_new (NULL);

  for (gunichar character = 0x4e00; character < 0x4e00 + 120; character++)
    g_string_append_unichar (text, character);

  g_autoptr (GPtrArray) commands = vmctl_input_to_commands (VMCTL_ARGV ("type", text->str), NULL);

  assert_int_equal (commands->len, 3);
  for (guint i = 0; i < commands->len; i++)
    g_string_append (typed, ((GStrv) commands->pdata[i])[5]);
  assert_string_equal (typed->str, text->str);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_actions),
    cmocka_unit_test (test_refusals),
    cmocka_unit_test (test_a_text_with_more_characters_than_spare_keys_goes_in_parts),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
