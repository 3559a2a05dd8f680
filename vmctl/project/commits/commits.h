/* What git says of a session's work: the commits that it made, and which of its changes are
 * committed or ignored. The facts are stored at the session's end, so that they read the same later
 * and elsewhere. Traits and patches are made from those for each diff. */
#pragma once

#include "project/judging/judge.h"

typedef struct VmctlCommits VmctlCommits;

/* What was stored or, where nothing was, what the project shows now. The worker's repositories must
 * be loaded. */
VmctlCommits *vmctl_commits_load (VmctlWorker *worker);
void vmctl_commits_free (VmctlCommits *commits);

/* Call at the session's end. */
gboolean vmctl_commits_save (VmctlWorker *worker, GError **error);

/* Reads all that was stored, and notes any damage. */
void vmctl_commits_check (VmctlWorker *worker);

/* Prints the guest's own commits. */
void vmctl_commits_print (VmctlCommits *commits, VmctlJudge *judge);

/* Prints what the guest fetched, and adds to the worker's summary what was left out. Call it last,
 * so that a large fetch can't use up the @judge's room for the guest's own changes. */
void vmctl_commits_print_rest (VmctlCommits *commits, VmctlJudge *judge);

/* Sets "committed", "ignored" and the fold of the @change that stands for @delta, and adds the
 * traits that go with them. */
void vmctl_commits_mark (VmctlCommits *commits, const VmctlDelta *delta, VmctlChange *change);

/* Whether a fetch accounts for this @version of a held file. */
gboolean vmctl_commits_is_fetched (VmctlCommits *commits, const VmctlCarried *version);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlCommits, vmctl_commits_free)
