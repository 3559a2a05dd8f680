/* Settings from YAML and flags, with a definition's keys. */
#include "unit.h"

#include "agent/definition.h"
#include "base/units.h"

static VmctlSettings *
load (const char *text)
{
  VmctlSettings *settings = vmctl_definition_new_settings ();

  assert_true (vmctl_settings_load (settings, text, "a.yaml", NULL));
  return settings;
}

static void
assert_refused (const char *text, const char *message)
{
  g_autoptr (VmctlSettings) settings = vmctl_definition_new_settings ();
  GError *error = NULL;

  assert_false (vmctl_settings_load (settings, text, "a.yaml", &error));
  assert_error_says (&error, message);
}

static void
later_sources_override (void **state)
{
  g_autoptr (VmctlSettings) settings = load ("cpus: '2'\nmemory: 1G\n");

  assert_true (vmctl_settings_set (settings, "memory", "2G", "--memory", NULL));
  assert_int_equal (vmctl_settings_number (settings, "memory"), 2 * VMCTL_GIB);
  assert_string_equal (vmctl_settings_source (settings, "memory"), "--memory");
  assert_int_equal (vmctl_settings_number (settings, "cpus"), 2);
  assert_string_equal (vmctl_settings_source (settings, "cpus"), "a.yaml:1");
}

static void
lists_add_up_and_entries_can_be_dropped (void **state)
{
  g_autoptr (VmctlSettings) settings = load ("env: {A: 1, AB: 2, C: 3}\nenv-file: one\n");

  assert_true (vmctl_settings_load (
      settings, "env: [A=x=y, -C, D=]\nenv-file: [two, -one, three]\n", "b.yaml", NULL));
  assert_taken_list (vmctl_settings_list (settings, "env"), "AB=2|A=x=y|D=");
  assert_taken_list (vmctl_settings_list (settings, "env-file"), "two|three");
}

static void
a_command_is_a_list_or_a_line (void **state)
{
  g_autoptr (VmctlSettings) list = load ("command: [a, 'b c', '', -1]");
  g_autoptr (VmctlSettings) words = load ("command: a 'b c' --d=e");
  g_autoptr (VmctlSettings) script = load ("command: a | b");

  assert_taken_list (vmctl_settings_list (list, "command"), "a|b c||-1");
  assert_taken_list (vmctl_settings_list (words, "command"), "a|b c|--d=e");
  assert_taken_list (vmctl_settings_list (script, "command"), "sh|-c|a | b|sh");
}

static void
mistakes_are_named_with_their_line (void **state)
{
  assert_refused ("cpus: 1\nmemroy: 1G\n",
                  "a.yaml:2: unknown key 'memroy'\nThe nearest known key is 'memory'");
  assert_refused ("cloud_init: x\n", "'cloud-init'");
  assert_refused ("cpus: 1\ncpus: 2\n", "a.yaml:2: 'cpus' is given twice");
  assert_refused ("\nmemory: lots\n", "a.yaml:2: 'lots' is not a size");
  assert_refused ("memory: 4096\n", "with its unit");
  assert_refused ("memory: [1G]\n", "takes one value");
  assert_refused ("env: [1A=secret]\n", "'1A' does not set a variable");
  assert_refused ("project: /\n", "use --project");
  assert_refused ("- a\n", "expected keys and values");
  assert_refused ("cpus: 1\n\tmemory: 1G\n", "a.yaml:2: not valid YAML");
  assert_refused ("cpus: 1\n---\ncpus: 2\n", "second document");
  assert_refused ("env: *nothing\n", "not valid YAML");
}

static void
deep_nesting_is_refused (void **state)
{
  g_autofree char *brackets = g_strnfill (100000, '[');

  assert_refused (brackets, "nested more than");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (later_sources_override),
    cmocka_unit_test (lists_add_up_and_entries_can_be_dropped),
    cmocka_unit_test (a_command_is_a_list_or_a_line),
    cmocka_unit_test (mistakes_are_named_with_their_line),
    cmocka_unit_test (deep_nesting_is_refused),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
