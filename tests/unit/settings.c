/* Settings from YAML and flags, with a definition's keys. */
#include "unit.h"

#include "agent/env-file.h"
#include "agent/options.h"
#include "base/units.h"

static VmctlSettings *
load (VmctlSpec *spec, const char *text)
{
  VmctlSettings *settings = vmctl_spec_new_settings (spec);

  assert_true (vmctl_settings_load (settings, text, "a.yaml", NULL));
  return settings;
}

static void
assert_refused (const char *text, const char *message)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&spec);
  GError *error = NULL;

  assert_false (vmctl_settings_load (settings, text, "a.yaml", &error));
  assert_error_says (&error, message);
}

static void
later_sources_override (void **state)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = load (&spec, "cpus: '2'\nmemory: 1G\n");

  assert_true (vmctl_settings_set (settings, "memory", "2G", "--memory", NULL));
  assert_int_equal (spec.recorded.memory, 2 * VMCTL_GIB);
  assert_string_equal (vmctl_settings_get (settings, &spec.recorded.memory)->source, "--memory");
  assert_int_equal (spec.recorded.cpus, 2);
  assert_string_equal (vmctl_settings_get (settings, &spec.recorded.cpus)->source, "a.yaml:1");
}

static void
lists_add_up_and_entries_can_be_dropped (void **state)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = load (&spec, "env: {A: 1, AB: 2, C: 3}\nenv-file: one\n");

  assert_true (vmctl_settings_load (
      settings, "env: [A=x=y, -C, D=]\nenv-file: [two, -one, three]\n", "b.yaml", NULL));
  assert_taken_list (g_strdupv (spec.env), "AB=2|A=x=y|D=");
  assert_taken_list (g_strdupv (spec.env_file), "two|three");
}

static void
a_command_is_a_list_or_a_line (void **state)
{
  VmctlSpec specs[3];
  G_GNUC_UNUSED g_autoptr (VmctlSettings) list = load (&specs[0], "command: [a, 'b c', '', -1]");
  G_GNUC_UNUSED g_autoptr (VmctlSettings) words = load (&specs[1], "command: a 'b c' --d=e");
  G_GNUC_UNUSED g_autoptr (VmctlSettings) script = load (&specs[2], "command: a | b");

  assert_taken_list (g_strdupv (specs[0].recorded.command), "a|b c||-1");
  assert_taken_list (g_strdupv (specs[1].recorded.command), "a|b c|--d=e");
  assert_taken_list (g_strdupv (specs[2].recorded.command), "sh|-c|a | b|sh");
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
  assert_refused ("login: both\n", "'both' is neither host nor guest");
  assert_refused ("env: {A: [b]}\n", "a.yaml:1: 'env' takes a list of plain values");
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

static void
every_default_is_a_valid_value (void **state)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&spec);

  vmctl_settings_apply_fallbacks (settings);
  for (const VmctlOption *option = vmctl_session_options; option->name != NULL; option++)
    assert_int_equal (
        vmctl_settings_get (settings, G_STRUCT_MEMBER_P (&spec, option->offset))->source != NULL,
        option->fallback != NULL);
  assert_int_equal (spec.recorded.share, VMCTL_SHARE_LIVE);
  assert_int_equal (spec.login, VMCTL_LOGIN_ON_HOST);
  assert_true (spec.recorded.sudo);
}

/* In quadratic time, this would take minutes. */
static void
many_variables_are_set_and_replaced_in_linear_time (void **state)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&spec);
  g_autoptr (GString) text = g_string_new (NULL);
  clock_t start = clock ();

  for (int i = 0; i < 100000; i++)
    g_string_append_printf (text, "V%d=%d\n", i % 50000, i);
  assert_true (vmctl_env_file_apply (settings, text->str, "vars", NULL));
  assert_int_equal (g_strv_length (spec.env), 50000);
  assert_string_equal (spec.env[0], "V0=50000");
  assert_true (clock () - start < 5 * CLOCKS_PER_SEC);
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
    cmocka_unit_test (every_default_is_a_valid_value),
    cmocka_unit_test (many_variables_are_set_and_replaced_in_linear_time),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
