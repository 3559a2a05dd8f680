/* Patterns for paths. */
#include "base/glob.h"
#include "unit.h"

static void
test_patterns (void **state)
{
  static const struct
  {
    const char *pattern;
    const char *path;
    gboolean matches;
  } cases[] = {
    { ".env*", "a/b/.env.local", TRUE },
    { ".env", ".env/file", FALSE },
    { "build/", "a/build", TRUE },
    { "/build", "a/build", FALSE },
    { "/etc/*", "/etc/passwd", TRUE },
    { "/etc/*", "/etc/a/b", FALSE },
    { "a/*.c", "x/a/b.c", FALSE },
    { "**/a/*.c", "x/y/a/b.c", TRUE },
    { "**/a/*.c", "a/b.c", TRUE },
    { "a/**", "a", TRUE },
    { "a/**", "a/b/c", TRUE },
    { "a/**", "ab/c", FALSE },
    { "a/**/b/c", "a/b/x/b/c", TRUE },
    { "a/**/b/c", "a/b/c/d", FALSE },
    { "a", "A", FALSE },
    { "a/", "", FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (vmctl_glob_match (cases[i].pattern, cases[i].path, FALSE) != cases[i].matches)
      fail_msg ("%s against %s", cases[i].pattern, cases[i].path);
  assert_true (vmctl_glob_match (".git/config", ".GIT/Config", TRUE));
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (test_patterns) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
