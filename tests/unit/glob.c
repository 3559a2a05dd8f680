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

static char *
random_text (GRand *rand, const char *const *pieces, int count)
{
  GString *text = g_string_new (NULL);

  for (int i = g_rand_int_range (rand, 1, 6); i > 0; i--)
    g_string_append (text, pieces[g_rand_int_range (rand, 0, count)]);
  return g_string_free (text, FALSE);
}

static void
test_the_quick_look_turns_down_no_match (void **state)
{
  static const char *const pieces[] = {
    "a", "b", ".", "/", "]", "*", "**", "?", "[ab]", "[", "\\"
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  int matched = 0;

  for (int i = 0; i < 100000; i++)
    {
      g_autofree char *pattern = random_text (rand, pieces, G_N_ELEMENTS (pieces));
      g_autofree char *path = random_text (rand, pieces, 5);
      g_autofree VmctlGlob *glob = vmctl_glob_new (pattern);
      gboolean matches = vmctl_glob_match (pattern, path, FALSE);

      if (vmctl_glob_match_any ((const VmctlGlob *[]){ glob }, 1, path) != matches)
        fail_msg ("%s against %s", pattern, path);
      matched += matches;
    }
  assert_true (matched > 1000);
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (test_patterns),
                                      cmocka_unit_test (test_the_quick_look_turns_down_no_match) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
