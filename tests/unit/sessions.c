/* Which session a word means, and which sessions retention removes. */
#include "unit.h"

#include "base/files.h"
#include "history/last.h"
#include "history/prune.h"
#include "history/record.h"
#include "project/layout.h"

static GPtrArray *
some_records (void)
{
  static const char *const newest_first[][2] = {
    { "ab01", "web" }, { "ab02", "web" }, { "cd03", "ab01x" }, { "ef04", "old" }
  };
  GPtrArray *records = vmctl_list_new (&vmctl_record_type);

  for (gsize i = 0; i < G_N_ELEMENTS (newest_first); i++)
    g_ptr_array_add (records, vmctl_record_copy (&(VmctlRecord){
                                  { newest_first[i][0], { .name = newest_first[i][1] } } }));
  return records;
}

static void
references_find_their_session (void **state)
{
  static const char *const cases[][2] = { { "web", "ab01" }, { "c", "cd03" }, { "ab01x", "cd03" } };
  g_autoptr (GPtrArray) records = some_records ();
  GError *error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_string_equal (vmctl_session_choose (records, cases[i][0], NULL)->start.id, cases[i][1]);
  assert_null (vmctl_session_choose (records, "ab", &error));
  assert_error_says (&error, "2 sessions");
  assert_null (vmctl_session_choose (records, "", &error));
  assert_error_says (&error, "no session");
}

static void
last_changes_only_the_users_own_project (void **state)
{
  static const VmctlSessionPlace newest_first[] = {
    { "/w/b" },
    { "/w/a.worktrees/try", "/w/a/.git" },
    { "/w/a/docs" },
    { "/w/a" },
    { "/w/ab" },
    { "/x/p.worktrees/one", "/x/p/.git" },
    { "/x/p.worktrees/two", "/x/p/.git" },
    { "/y/r/sub" },
    { "/y/r/other" },
    { NULL },
  };
  static const struct
  {
    const char *folder;
    const char *git_top;
    int to_change;
    int to_read;
  } cases[] = {
    { "/w/a", "/w/a", 1, 1 },
    { "/w/a/src", NULL, 1, 1 },
    { "/w/a/docs/api", "/w/a", 2, 2 },
    { "/w/ab", NULL, 4, 4 },
    { "/w/a/vendored", "/w/a/vendored", -1, 1 },
    { "/w/renamed", "/w/renamed", -1, 0 },
    { "/w/renamed", NULL, -1, 0 },
    { "/w", NULL, -1, 0 },
    { "/", NULL, -1, 0 },
    { "/x", NULL, 5, 5 },
    { "/x/p", "/x/p", 5, 5 },
    { "/x/p.worktrees/two", "/x/p.worktrees/two", 6, 6 },
    { "/y/r/src", "/y/r", 7, 7 },
    { "/y", NULL, -1, 0 },
    { NULL, NULL, -1, 0 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    for (int changes = 0; changes < 2; changes++)
      {
        VmctlUserPlace user = { cases[i].folder, cases[i].git_top, changes };

        assert_int_equal (vmctl_last_choose (newest_first, G_N_ELEMENTS (newest_first), &user),
                          changes ? cases[i].to_change : cases[i].to_read);
      }
}

static void
last_skips_a_session_of_no_project_but_none_of_an_unknown_one (void **state)
{
  static const VmctlSessionPlace sessions[] = {
    { NULL }, { "/a" }, { .is_unknown = TRUE }, { "/b" }
  };

  assert_int_equal (vmctl_last_choose (sessions, 4, &(VmctlUserPlace){ "/a", NULL, TRUE }), 1);
  assert_int_equal (vmctl_last_choose (sessions, 4, &(VmctlUserPlace){ "/b", NULL, TRUE }), 2);
  assert_int_equal (vmctl_last_choose (sessions, 4, &(VmctlUserPlace){ "/c", NULL, TRUE }), 0);
}

static char *
earlier_than (VmctlStore *store, const char *id)
{
  g_autoptr (VmctlRecord) record = vmctl_session_load (store, id, NULL);
  g_autoptr (VmctlRecord) earlier = vmctl_session_find_earlier (store, record);

  return earlier != NULL ? g_strdup (earlier->start.id) : NULL;
}

static void
an_earlier_session_of_the_task_holds_its_changes (void **state)
{
  /* The id, which is also the time; the name; the project; the parent; the journal's entries. */
  static const char *const sessions[][5] = {
    { "1", "task", "/a", NULL, "x" },  { "2", "task", "/b", NULL, "x" },
    { "3", "other", "/a", "1", NULL }, { "4", "third", "/a", "3", NULL },
    { "5", "task", "/a", NULL, NULL }, { "6", "task", "/a", NULL, "x" },
  };
  g_autofree char *home = g_dir_make_tmp ("vmctl-unit.XXXXXX", NULL);
  g_autoptr (VmctlStore) store = vmctl_store_new (home);

  for (gsize i = 0; i < G_N_ELEMENTS (sessions); i++)
    {
      g_autofree char *dir = vmctl_session_dir (store, sessions[i][0]);
      g_autofree char *entries = vmctl_path (dir, VMCTL_SHARE_JOURNAL, VMCTL_JOURNAL_ENTRIES);
      VmctlRecord record = { { sessions[i][0],
                               { .name = sessions[i][1], .project = sessions[i][2] },
                               .parent = sessions[i][3],
                               .started = sessions[i][0] } };

      assert_true (vmctl_session_save (dir, &record, NULL));
      assert_true (sessions[i][4] == NULL || vmctl_write_file (entries, sessions[i][4], -1, NULL));
    }
  assert_taken_string (earlier_than (store, "4"), "1");
  assert_taken_string (earlier_than (store, "5"), "1");
  assert_null (earlier_than (store, "2"));
  assert_null (earlier_than (store, "1"));
  assert_true (vmctl_remove_tree (home, NULL));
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
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (references_find_their_session),
    cmocka_unit_test (last_changes_only_the_users_own_project),
    cmocka_unit_test (last_skips_a_session_of_no_project_but_none_of_an_unknown_one),
    cmocka_unit_test (an_earlier_session_of_the_task_holds_its_changes),
    cmocka_unit_test (retention_takes_the_oldest_and_never_a_running_one),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
