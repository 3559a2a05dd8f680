/* What git says of a session's work: the commits that it made, and which of its changes are
 * committed or ignored. */
#pragma once

#include "project/judging/judge.h"

typedef struct VmctlCommits VmctlCommits;

/* The worker's repositories must be loaded. */
VmctlCommits *vmctl_commits_load (VmctlWorker *worker);
void vmctl_commits_free (VmctlCommits *commits);

void vmctl_commits_print (VmctlCommits *commits, VmctlJudge *judge);

/* Sets "committed", "ignored" and the fold of the @change that stands for @delta, and adds the
 * traits that go with them. */
void vmctl_commits_mark (VmctlCommits *commits, const VmctlDelta *delta, VmctlChange *change);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlCommits, vmctl_commits_free)
