/* Runs vmctl-journal on a session's journal, in a jail that sees no more than the job needs. */
#pragma once

#include "model/journal.h"
#include "sandbox/jail.h"

#include <gio/gio.h>

typedef enum
{
  VMCTL_JOB_WRITES_JOURNAL = 1 << 0,
  VMCTL_JOB_READS_WORK = 1 << 1,
  VMCTL_JOB_WRITES_WORK = 1 << 2,
  VMCTL_JOB_READS_TARGET = 1 << 3,
  VMCTL_JOB_WRITES_TARGET = 1 << 4,
} VmctlJobAccess;

/* All borrowed. */
typedef struct
{
  const char *dir; /* The session's folder. */
  const VmctlShare *share;
  VmctlJobRequest request;
  VmctlJobAccess access;
  GPtrArray *lists[VMCTL_LINE_KINDS]; /* Each gets the values of the lines of its kind. */
  const char *output;                 /* A folder to write in, or NULL. */
  const int *input;                   /* A descriptor for its standard input, or NULL. */
  const char *parent;                 /* The folder of the session that is resumed, or NULL. */
} VmctlJob;

VmctlJobSummary *vmctl_job_run (const VmctlJob *job, GCancellable *cancellable, GError **error);

/* A sentence that names the journal's damaged files, or NULL if there are none. It goes by the
 * manifest, and by @summary unless that is NULL. */
char *vmctl_job_describe_damage (const VmctlJob *job, const VmctlJobSummary *summary);

/* Gives @jail the git that project/git/program.h runs. */
void vmctl_job_bind_git (VmctlJail *jail, const VmctlShare *share);

/* Whoever writes in the journal's folder, other than the view, holds this lock. */
int vmctl_job_lock (const char *dir, GCancellable *cancellable, GError **error);
