/* Finds what a file's content says about a change to it. */
#include "project/judging/judge.h"

#include "evidence/content.h"

struct VmctlJudge
{
  VmctlContentTests *tests;
};

VmctlJudge *
vmctl_judge_new (VmctlWorker *worker, GError **error)
{
  VmctlJudge judge = { vmctl_content_tests_new (worker->request->traits, error) };

  return judge.tests != NULL ? g_memdup2 (&judge, sizeof judge) : NULL;
}

void
vmctl_judge_free (VmctlJudge *judge)
{
  vmctl_content_tests_free (judge->tests);
  g_free (judge);
}

void
vmctl_judge_content (VmctlJudge *judge, GBytes *before, GBytes *after, VmctlChange *change)
{
  g_autoptr (GStrvBuilder) traits = g_strv_builder_new ();

  g_strv_builder_addv (traits, (const char **) change->traits);
  if (after != NULL)
    vmctl_content_add_traits (judge->tests, before, after, traits);
  g_strfreev (change->traits);
  change->traits = g_strv_builder_end (traits);
}
