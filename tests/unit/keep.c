/* The host's side of kept files, against a guest that says whatever it likes. */
#include "unit.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "keep/pattern.h"
#include "keep/shelf.h"

#include <fcntl.h>

static GPtrArray no_files;
static const VmctlKeptRules rules = { .keep = (GStrv) VMCTL_ARGV ("~/.a/auth"),
                                      .keep_project =
                                          (GStrv) VMCTL_ARGV ("~/.a/chats/", "~/.b/*/*.jsonl"),
                                      .never = (GStrv) VMCTL_ARGV ("hook*"),
                                      .stand_ins = (GStrv) VMCTL_ARGV ("vmctl123"),
                                      .host_files = (GStrv) VMCTL_ARGV ("~/.a/chats/tokens"),
                                      .login_files = &no_files };

static guint entries;

static void
count_entry (const VmctlEvent *event, gpointer data)
{
  entries++;
}

static Shelf *
open_shelf (const char *top)
{
  Shelf *shelf = shelf_new (top, &rules, count_entry);
  vmctl_autofd int nowhere = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  assert_true (shelf_hand_out (shelf, nowhere));
  return shelf;
}

/* A NULL @content says that the file is gone. */
static void
offer (Shelf *shelf, const char *path, const char *content)
{
  g_autoptr (GString) payload = g_string_new_len (path, (gssize) strlen (path) + 1);

  g_string_append (payload, content != NULL ? content : "");
  shelf_take (shelf, &(VmctlFrame){ content != NULL ? VMCTL_FRAME_DATA : VMCTL_FRAME_END,
                                    1,
                                    { payload->str, payload->len } });
}

static void
assert_stored (const char *top, const char *path, const char *expected)
{
  g_autofree char *file = vmctl_path (top, path);

  assert_taken_string (vmctl_read_text (file, NULL), expected != NULL ? expected : "(null)");
}

static int
make_top (void **state)
{
  return (*state = g_dir_make_tmp ("vmctl-keep.XXXXXX", NULL)) == NULL;
}

static int
remove_top (void **state)
{
  g_autofree char *top = *state;

  return !vmctl_remove_tree (top, NULL);
}

static void
test_entries (void **state)
{
  static const char *const wrong[] = { "/etc/passwd", "~",   "~/",     "~/../x",
                                       "~/a//b",      "~/*", ".a/auth" };

  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    assert_false (vmctl_check_kept_folder (wrong[i], NULL)
                  || vmctl_check_kept_file (wrong[i], NULL));
  assert_true (vmctl_check_kept_folder ("~/.a/**/*.json", NULL));
  assert_false (vmctl_check_kept_file ("~/.a/*.json", NULL));
}

static void
test_only_what_is_named_is_stored (void **state)
{
  static const char *const paths[] = { ".a/chats/../../../login/.a/auth",
                                       ".a/chats/../x",
                                       "/.a/chats/x",
                                       ".a/chats/HOOKS/x",
                                       ".a/chats2/x",
                                       ".a/auth/x",
                                       ".b/x.jsonl",
                                       ".b/p/x.jsonl/y",
                                       ".a/chats/x~",
                                       ".a/chats/tokens",
                                       "" };
  g_autoptr (Shelf) shelf = open_shelf (*state);

  for (gsize i = 0; i < G_N_ELEMENTS (paths); i++)
    offer (shelf, paths[i], "evil");
  offer (shelf, ".a/auth", "a vmctl123 b");
  assert_taken_list (vmctl_list_dir (*state, ""), "");
  offer (shelf, ".b/p/x.jsonl", "talk");
  offer (shelf, ".b/p/x.jsonl", NULL);
  assert_stored (*state, "project/.b/p/x.jsonl", "talk");
}

static void
test_a_logout_counts_after_a_refused_login (void **state)
{
  g_autoptr (Shelf) shelf = open_shelf (*state);

  offer (shelf, ".a/auth", "real");
  offer (shelf, ".a/auth", "a vmctl123 b");
  assert_stored (*state, "login/.a/auth", "real");
  offer (shelf, ".a/auth", NULL);
  assert_stored (*state, "login/.a/auth", NULL);
}

static void
test_two_sessions (void **state)
{
  g_autoptr (Shelf) first = open_shelf (*state);

  offer (first, ".a/auth", "old");
  offer (first, ".a/chats/1", "a");

  g_autoptr (Shelf) second = open_shelf (*state);
  g_autoptr (Shelf) third = open_shelf (*state);

  offer (first, ".a/auth", "new");
  offer (first, ".a/chats/1", "ab");
  offer (second, ".a/auth", "old");
  offer (second, ".a/auth", NULL);
  assert_stored (*state, "login/.a/auth", "new");
  offer (second, ".a/auth", "blank");
  offer (second, ".a/chats/1", "ac");
  offer (second, ".a/chats/1", "acd");
  offer (third, ".a/chats/1", "ae");
  assert_stored (*state, "login/.a/auth", "new");
  assert_stored (*state, "login/.a/auth~", "blank");
  assert_stored (*state, "project/.a/chats/1", "ab");
  assert_stored (*state, "project/.a/chats/1~", "acd");
  assert_stored (*state, "project/.a/chats/1~2~", "ae");
  offer (first, ".a/auth", NULL);
  offer (third, ".a/auth", "older");
  assert_stored (*state, "login/.a/auth", NULL);
}

static void
test_a_flood_is_bounded (void **state)
{
  g_autoptr (Shelf) shelf = open_shelf (*state);
  g_autofree char *chats = vmctl_path (*state, "project/.a/chats");

  entries = 0;
  for (int i = 0; i < 5000; i++)
    {
      g_autofree char *path = g_strdup_printf (i % 2 ? ".a/chats/%d" : "other/%d", i);

      offer (shelf, path, "");
    }

  g_auto (GStrv) names = vmctl_list_dir (chats, "");

  assert_int_equal (g_strv_length (names), 2000);
  assert_int_equal (entries, 2200);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_entries),
    cmocka_unit_test_setup_teardown (test_only_what_is_named_is_stored, make_top, remove_top),
    cmocka_unit_test_setup_teardown (test_a_logout_counts_after_a_refused_login, make_top,
                                     remove_top),
    cmocka_unit_test_setup_teardown (test_two_sessions, make_top, remove_top),
    cmocka_unit_test_setup_teardown (test_a_flood_is_bounded, make_top, remove_top),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
