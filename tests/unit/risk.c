/* Risk rules: their file format, and what they flag. */
#include "evidence/risk.h"

#include "base/program.h"
#include "unit.h"

static const char rules[] =
    "noise: {level: routine, paths: [/var/**, /etc/cron.d/quiet]}\n"
    "etc: {level: low, why: w, paths: /etc/**, except: [/etc/motd]}\n"
    "cron: {level: high, why: w, paths: ['/etc/cr[o]n*/*'], changes: [added], unless: [packaged]}\n"
    "set-id: {level: medium, why: w, traits: [set-id]}\n"
    "gone: {level: medium, why: w, paths: [/Keep], changes: [deleted], ignore-case: true}\n";

static VmctlRisks *
parse (void)
{
  VmctlRisks *risks = vmctl_risks_new ();

  assert_true (vmctl_risks_add (risks, rules, "rules", NULL));
  return risks;
}

/* The names of the rules that apply. */
static char *
judge (VmctlRisks *risks, VmctlChangeKind kind, const char *path, const char *from,
       const char *trait)
{
  g_autoptr (VmctlChange) change = vmctl_change_copy (
      &(VmctlChange){ path, kind, .traits = (GStrv) VMCTL_ARGV (trait), .from = from });
  GString *names = g_string_new (NULL);

  vmctl_risks_flag (risks, change);
  assert_null (*change->traits);
  VMCTL_FOREACH (VmctlFlag, flag, change->flags)
    g_string_append_printf (names, "%s ", flag->rule);
  if (change->routine != NULL)
    g_string_append_printf (names, "(%s) ", change->routine);
  g_string_append_printf (names, "%u", vmctl_change_level (change));
  return g_string_free (names, FALSE);
}

static void
test_flags (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/etc/cron.d/x", NULL, NULL),
                       "cron etc 3");
  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/etc/cron.d/x", NULL, "packaged"),
                       "etc 1");
  assert_taken_string (judge (risks, VMCTL_CHANGE_DELETED, "/etc/cron.d/x", NULL, NULL), "etc 1");
  assert_taken_string (judge (risks, VMCTL_CHANGE_MODIFIED, "/etc/motd", NULL, NULL), "0");
  assert_taken_string (judge (risks, VMCTL_CHANGE_RENAMED, "/etc/cron.d/x", "/keep", NULL),
                       "cron gone etc 3");
}

static void
test_a_flag_beats_routine (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/var/x", NULL, NULL), "(noise) 0");
  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/var/x", NULL, "set-id"), "set-id 2");
}

static void
test_later_rules_replace_by_name (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_true (vmctl_risks_add (
      risks, "cron: {level: off}\nmine: {level: medium, why: w, paths: x}", "own", NULL));
  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/etc/cron.d/x", NULL, NULL),
                       "mine etc 2");
}

static void
test_a_catch_all_takes_what_no_rule_covers (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_true (vmctl_risks_add (risks,
                                "rest: {level: medium, why: w, catch-all: true}\n"
                                "last: {level: low, why: w, catch-all: true}\ngone: {level: off}",
                                "own", NULL));
  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/keep", NULL, NULL), "rest 2");
  assert_taken_string (judge (risks, VMCTL_CHANGE_DELETED, "/keep", NULL, NULL), "0");
  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/etc/x", NULL, NULL), "etc 1");
  assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, "/var", NULL, NULL), "(noise) 0");
}

static void
test_a_tilde_is_any_home (void **state)
{
  g_autoptr (VmctlRisks) risks = vmctl_risks_new ();

  assert_true (vmctl_risks_add (risks, "rc: {level: low, why: w, paths: ~/.*rc}", "own", NULL));
  for (const char *const *path =
           VMCTL_ARGV ("/root/.arc", "/home/b/.arc", "/etc/skel/.arc", "/var/lib/db/.arc");
       *path != NULL; path++)
    assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, *path, NULL, NULL), "rc 1");
  for (const char *const *path =
           VMCTL_ARGV ("/home/.arc", "/home/b/c/.arc", "/var/tmp/.arc", ".arc");
       *path != NULL; path++)
    assert_taken_string (judge (risks, VMCTL_CHANGE_ADDED, *path, NULL, NULL), "0");
}

static void
test_mistakes_give_the_line (void **state)
{
  static const char *const cases[][2] = {
    { "a:\n  level: high\n  pahts: [x]",
      "own:3: 'pahts' is not known here\nDid you mean 'paths'?" },
    { "a:\n  level: hihg", "own:2: 'hihg'" },
    { "a:\n  changes: [removed]", "own:2: 'removed'" },
    { "a:\n  paths: [[x]]", "own:2: expected a list" },
    { "a:\n  paths: x\n  paths: y", "own:3: 'paths' is given twice" },
    { "\na:\n  level: high", "own:2: the rule 'a' needs" },
    { "a:\n  adds: [x, '(']", "own:1: " },
    { "a: high", "own:1: the rule 'a' needs" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (VmctlRisks) risks = vmctl_risks_new ();
      GError *error = NULL;

      assert_false (vmctl_risks_add (risks, cases[i][0], "own", &error));
      assert_error_says (&error, cases[i][1]);
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_flags),
    cmocka_unit_test (test_a_flag_beats_routine),
    cmocka_unit_test (test_later_rules_replace_by_name),
    cmocka_unit_test (test_a_catch_all_takes_what_no_rule_covers),
    cmocka_unit_test (test_a_tilde_is_any_home),
    cmocka_unit_test (test_mistakes_give_the_line),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
