/* What git says of a session's work. */
#include "project/commits/commits.h"

struct VmctlCommits
{
  VmctlWorker *worker;
};

VmctlCommits *
vmctl_commits_load (VmctlWorker *worker)
{
  return g_memdup2 (&(VmctlCommits){ worker }, sizeof (VmctlCommits));
}

void
vmctl_commits_free (VmctlCommits *commits)
{
  g_free (commits);
}

void
vmctl_commits_print (VmctlCommits *commits, VmctlJudge *judge)
{
}

void
vmctl_commits_mark (VmctlCommits *commits, const VmctlDelta *delta, VmctlChange *change)
{
}
