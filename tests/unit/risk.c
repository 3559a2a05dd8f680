/* Risk rules: their file format, and what they flag. */
#include "evidence/risk.h"

#include "base/json.h"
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
judge (VmctlRisks *risks, const char *kind, const char *path, const char *from, const char *trait)
{
  g_autoptr (JsonObject) change = vmctl_json_new ("path", path);
  GString *names = g_string_new (NULL);

  json_object_set_string_member (change, "change", kind);
  json_object_set_string_member (change, "from", from);
  vmctl_risks_flag (risks, change, VMCTL_ARGV (trait));
  for (guint i = 0; i < json_array_get_length (vmctl_json_array (change, "flags")); i++)
    g_string_append_printf (
        names, "%s ",
        vmctl_json_string (json_array_get_object_element (vmctl_json_array (change, "flags"), i),
                           "rule"));
  if (json_object_has_member (change, "routine"))
    g_string_append_printf (names, "(%s) ", vmctl_json_string (change, "routine"));
  g_string_append_printf (names, "%d", vmctl_risk_rank_change (change));
  return g_string_free (names, FALSE);
}

static void
test_flags (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_taken_string (judge (risks, "added", "/etc/cron.d/x", NULL, NULL), "cron etc 3");
  assert_taken_string (judge (risks, "added", "/etc/cron.d/x", NULL, "packaged"), "etc 1");
  assert_taken_string (judge (risks, "deleted", "/etc/cron.d/x", NULL, NULL), "etc 1");
  assert_taken_string (judge (risks, "modified", "/etc/motd", NULL, NULL), "0");
  assert_taken_string (judge (risks, "renamed", "/etc/cron.d/x", "/keep", NULL), "cron gone etc 3");
}

static void
test_a_flag_beats_routine (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_taken_string (judge (risks, "added", "/var/x", NULL, NULL), "(noise) 0");
  assert_taken_string (judge (risks, "added", "/var/x", NULL, "set-id"), "set-id 2");
}

static void
test_later_rules_replace_by_name (void **state)
{
  g_autoptr (VmctlRisks) risks = parse ();

  assert_true (vmctl_risks_add (
      risks, "cron: {level: off}\nmine: {level: medium, why: w, paths: x}", "own", NULL));
  assert_taken_string (judge (risks, "added", "/etc/cron.d/x", NULL, NULL), "mine etc 2");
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
    cmocka_unit_test (test_mistakes_give_the_line),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
