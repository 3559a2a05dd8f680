/* The steps that the key `npm` adds to a cloud-config. */
#include "unit.h"

#include "agent/cloud-config.h"
#include "agent/npm.h"
#include "base/program.h"

/* What the built-in agents were first built from. Other bytes would rebuild every user's. */
#define STEPS                                                                                      \
  "runcmd:\n  - npm install --global --no-audit --no-fund --no-update-notifier @a/b c@1\n"         \
  "  - npm cache clean --force\n"
#define FILES                                                                                      \
  "write_files:\n  - path: /a\n    permissions: \"0755\"\n    content: |\n      x\n       y\n"

#define PACKAGES ((GStrv) VMCTL_ARGV ("@a/b", "c@1"))

static void
it_is_as_if_the_steps_were_written_first (void **state)
{
  static const char *const cases[][2] = {
    { "", STEPS },
    { "#cloud-config\n{}", STEPS },
    { "runcmd:\n", STEPS },
    { FILES, FILES STEPS },
    { "runcmd: [false, [ls, -l]]\n" FILES, STEPS "  - false\n  - [ls, -l]\n" FILES },
    { "## template: jinja\n#cloud-config\n" FILES, "## template: jinja\n" FILES STEPS },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *expected = vmctl_cloud_config_prepare (cases[i][1], "f", NULL);

      assert_taken_string (vmctl_npm_prepare_cloud_config (PACKAGES, cases[i][0], "f", NULL),
                           expected);
    }
}

static void
errors_speak_of_what_was_written (void **state)
{
  GError *error = NULL;

  assert_null (vmctl_npm_prepare_cloud_config (PACKAGES, "\n\nruncmd:\n- a: b\n", "f", &error));
  assert_error_says (&error, "f:4: step 1 of runcmd");
  assert_null (vmctl_npm_prepare_cloud_config (PACKAGES, "#!/bin/sh\ntrue\n", "f", &error));
  assert_error_says (&error, "is a script");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (it_is_as_if_the_steps_were_written_first),
    cmocka_unit_test (errors_speak_of_what_was_written),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
