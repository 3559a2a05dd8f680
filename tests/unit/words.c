/* The app's plain words. */
#include "app/words.h"

#include "unit.h"

static char *
summarize (const char *kinds)
{
  g_auto (GStrv) list = g_strsplit (kinds, " ", -1);
  g_autoptr (GPtrArray) changes = vmctl_list_new (&vmctl_change_type);

  for (GStrv kind = list; *kind != NULL; kind++)
    {
      VmctlChange *change = vmctl_change_new ();

      change->change = (VmctlChangeKind) vmctl_enum_parse (vmctl_change_kinds, *kind);
      g_ptr_array_add (changes, change);
    }
  return words_for_changes (changes);
}

static void
test_changes (void **state)
{
  assert_taken_string (summarize (""), "It changed none of your files.");
  assert_taken_string (summarize ("renamed renamed"), "It moved 2 files.");
  assert_taken_string (summarize ("deleted added renamed"),
                       "It moved 1 file, added 1 file and deleted 1 file.");
}

static void
test_a_name_can_not_disguise_itself (void **state)
{
  g_autoptr (GString) name = g_string_append_unichar (g_string_new ("a\n"), 0x202e);
  VmctlChange moved = { "b", VMCTL_CHANGE_RENAMED, .from = name->str, .modified = TRUE };

  assert_taken_string (words_for_change (&moved), "Moved from a\\x0a\\xe2\\x80\\xae, and changed");
  assert_taken_string (words_for_task (&(VmctlRecorded){ .prompt = name->str }),
                       "a \\xe2\\x80\\xae");
}

static void
test_only_public_sites_are_asked_about (void **state)
{
  static const char *const others[] = { "host.internal",  "printer.local", "localhost",
                                        "192.168.0.1",    "*.example.com", "@public",
                                        "example.com:22", "example.com\n" };

  assert_true (words_is_site ("www.example.com"));
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    assert_false (words_is_site (others[i]));
}

static void
test_a_site_for_downloads_is_told_from_others (void **state)
{
  assert_true (words_rule_limits ("GET,HEAD npm.example.com:443/**", "npm.example.com"));
  assert_true (words_rule_limits ("*.example.com/packages/**", "npm.example.com"));
  assert_false (words_rule_limits ("npm.example.com:443", "npm.example.com"));
  assert_false (words_rule_limits ("GET example.com/**", "npm.example.com"));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_changes),
    cmocka_unit_test (test_a_name_can_not_disguise_itself),
    cmocka_unit_test (test_only_public_sites_are_asked_about),
    cmocka_unit_test (test_a_site_for_downloads_is_told_from_others),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
