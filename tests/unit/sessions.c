/* Which session a word means, and which sessions retention removes. */
#include "unit.h"

#include "base/json.h"
#include "session/prune.h"
#include "session/record.h"

static GPtrArray *
some_records (void)
{
  static const char *const newest_first[][3] = { { "ab01", "web", "/p/app2" },
                                                 { "ab02", "web", "/p" },
                                                 { "cd03", "ab01x", "/p/app" },
                                                 { "ef04", "old", NULL } };
  GPtrArray *records = g_ptr_array_new_with_free_func ((GDestroyNotify) json_object_unref);

  for (gsize i = 0; i < G_N_ELEMENTS (newest_first); i++)
    {
      JsonObject *record = vmctl_json_new ("id", newest_first[i][0]);

      vmctl_json_set_bytes (record, "name", newest_first[i][1]);
      vmctl_json_set_bytes (record, "project", newest_first[i][2]);
      g_ptr_array_add (records, record);
    }
  return records;
}

static void
references_find_their_session (void **state)
{
  static const char *const cases[][3] = {
    { "web", "/", "ab01" },         { "c", "/", "cd03" },
    { "ab01x", "/", "cd03" },       { "last", "/p/app/src", "cd03" },
    { "last", "/p/apple", "ab02" }, { "last", "/elsewhere", "ab01" },
  };
  g_autoptr (GPtrArray) records = some_records ();
  GError *error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_taken_string (
        vmctl_json_dup_bytes (vmctl_session_choose (records, cases[i][0], cases[i][1], NULL), "id"),
        cases[i][2]);
  assert_null (vmctl_session_choose (records, "ab", "/", &error));
  assert_error_says (&error, "2 sessions");
  assert_null (vmctl_session_choose (records, "", "/", &error));
  assert_error_says (&error, "no session");
}

static char *
verdicts (gint64 max_age, gint64 max_size)
{
  VmctlKept sessions[] = { { 900, 500, TRUE }, { 1, 60 }, { 2, 30 }, { 3, 30 }, { 100, 1 } };
  char *text = g_malloc0 (G_N_ELEMENTS (sessions) + 1);

  vmctl_prune_choose (sessions, G_N_ELEMENTS (sessions), max_age, max_size);
  for (gsize i = 0; i < G_N_ELEMENTS (sessions); i++)
    text[i] = sessions[i].expired ? 'x' : '.';
  return text;
}

static void
retention_takes_the_oldest_and_never_a_running_one (void **state)
{
  assert_taken_string (verdicts (1000, 1000), ".....");
  assert_taken_string (verdicts (50, 1000), "....x");
  assert_taken_string (verdicts (1000, 100), "...xx");
  assert_taken_string (verdicts (1000, 10), "..xxx");
  assert_taken_string (verdicts (1000, 0), ".xxxx");
  assert_taken_string (verdicts (0, 1000), ".xxxx");
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (references_find_their_session),
                                      cmocka_unit_test (
                                          retention_takes_the_oldest_and_never_a_running_one) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
