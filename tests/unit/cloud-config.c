/* What cloud-init gets of a definition's cloud-config. */
#include "unit.h"

#include "agent/cloud-config.h"

static void
the_header_is_always_there (void **state)
{
  assert_taken_string (vmctl_cloud_config_prepare ("timezone: UTC\n", "f", NULL),
                       "#cloud-config\ntimezone: UTC\n");
  assert_taken_string (vmctl_cloud_config_prepare ("\n# cloud-config\n", "f", NULL),
                       "#cloud-config\n{}\n");
  assert_taken_string (vmctl_cloud_config_prepare ("#!/bin/sh\ntrue\n", "f", NULL),
                       "#!/bin/sh\ntrue\n");
}

static void
values_keep_their_types (void **state)
{
  assert_taken_string (vmctl_cloud_config_prepare (
                           "a: '0644'\nb: true\nc: !!binary aGk=\nd: |\n  x\n  y\n", "f", NULL),
                       "#cloud-config\na: '0644'\nb: true\nc: !!binary aGk=\nd: |\n  x\n  y\n");
}

static void
every_step_is_labelled_and_checked (void **state)
{
  g_autofree char *text =
      vmctl_cloud_config_prepare ("runcmd:\n- false\n- [ls, -l]\nbootcmd: [true]\n", "f", NULL);
  g_auto (GStrv) parts = g_strsplit (text, "vmctl_status=$?", -1);

  assert_non_null (strstr (text, "step 1 of runcmd (false)"));
  assert_non_null (strstr (text, "step 2 of runcmd (ls -l)"));
  assert_non_null (strstr (text, "step 1 of bootcmd (true)"));
  assert_non_null (strstr (text, "- \"false\"\n"));
  assert_int_equal (g_strv_length (parts), 4);
}

static void
steps_that_cloud_init_would_skip_are_refused (void **state)
{
  GError *error = NULL;

  assert_null (vmctl_cloud_config_prepare ("runcmd:\n- true\n- echo a: b\n", "f", &error));
  assert_error_says (&error, "f:3: step 2 of runcmd");
  assert_null (vmctl_cloud_config_prepare ("runcmd: make\n", "f", &error));
  assert_error_says (&error, "takes a list");
}

static void
gather (VmctlProgressKind kind, const char *text, double fraction, gpointer said)
{
  g_string_append_printf (said, "%s\n", text);
}

static void
a_key_that_sessions_overrule_is_named (void **state)
{
  g_autoptr (GString) said = g_string_new (NULL);
  const VmctlProgress progress = { gather, said };

  vmctl_cloud_config_name_overruled ("runcmd: [hostname]\n", &progress);
  vmctl_cloud_config_name_overruled ("#!/bin/sh\nfqdn: x\n", &progress);
  assert_string_equal (said->str, "");
  vmctl_cloud_config_name_overruled ("resolv_conf: {nameservers: [192.0.2.1]}\n", &progress);
  assert_true (g_str_has_prefix (said->str, "cloud-init's 'resolv_conf' has no effect"));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (the_header_is_always_there),
    cmocka_unit_test (values_keep_their_types),
    cmocka_unit_test (every_step_is_labelled_and_checked),
    cmocka_unit_test (steps_that_cloud_init_would_skip_are_refused),
    cmocka_unit_test (a_key_that_sessions_overrule_is_named),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
