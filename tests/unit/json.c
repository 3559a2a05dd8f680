/* JSON as text. */
#include "unit.h"

#include "base/json-text.h"

static gboolean
parses (const char *text)
{
  g_autoptr (JsonNode) root = vmctl_json_parse_value (text, strlen (text), NULL);

  return root != NULL;
}

static void
json_is_read (void **state)
{
  static const char *const texts[] = {
    "{}",
    " [ ] \r\n",
    "{\"\": [true, false, null], \"a\" :\t{\"b\": {}}}",
    "[0, -0, 10, -1.50, 1e5, 2.5E-3, 1e+2]",
    "[\"\\\" \\\\ \\/ \\b\\f\\n\\r\\t \\u00E9 \\ud83d\\ude00 \\ue000 ]' /* #\"]",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (!parses (texts[i]))
      fail_msg ("%s", texts[i]);
}

static void
what_is_not_json_is_refused (void **state)
{
  g_auto (GStrv) texts = g_strsplit (
      " |1|\"a\"|[|[1,]|[,]|[1 2]|[]]|[] []|[}|{1: 2}|{\"a\"}|{\"a\":}|{\"a\": "
      "1,}|['a']|[/**/]|[tru]"
      "|[01]|[-]|[1.]|[.5]|[1e]|[0x1]|[\"a]|[\"\\|[\"\\x\"]|[\"\\12\"]|[\"\\u12\"]|[\"\\ud83d\"]"
      "|[\"\\ude00\"]|[\"\\ud83d\\u0041\"]|[\"\\ud\"\\ud83d\\ude00\", \"\\ud83d\\u\"]",
      "|", -1);

  for (GStrv text = texts; *text != NULL; text++)
    if (parses (*text))
      fail_msg ("%s", *text);
  assert_null (vmctl_json_parse_value ("[\"\0\"]", 5, NULL));
  assert_null (vmctl_json_parse_value ("[]", 1, NULL));
}

static char *
nested (gsize depth)
{
  g_autofree char *opening = g_strnfill (depth, '[');
  g_autofree char *closing = g_strnfill (depth, ']');

  return g_strconcat (opening, closing, NULL);
}

static void
deep_json_is_refused (void **state)
{
  g_autofree char *deepest = nested (32);
  g_autofree char *deeper = nested (33);
  g_autofree char *brackets = nested (1 << 20);
  g_autoptr (GError) error = NULL;

  assert_true (parses (deepest));
  assert_false (parses (brackets));
  assert_null (vmctl_json_parse_value (deeper, strlen (deeper), &error));
  assert_error_says (&error, "32 deep");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (json_is_read),
    cmocka_unit_test (what_is_not_json_is_refused),
    cmocka_unit_test (deep_json_is_refused),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
