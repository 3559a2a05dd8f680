/* Runs vmctl-journal on a session's journal, in a jail that sees no more than the job needs. */
#pragma once

#include "sandbox/jail.h"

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
  JsonObject *plan;
  JsonObject *request; /* Its "job" says which. */
  VmctlJobAccess access;
  const char *const
      *later;         /* For an undo, a redo or an apply: the folders of the later sessions. */
  const char *output; /* A folder to write in, or NULL. */
  const int *input;   /* A descriptor for its standard input, or NULL. */
} VmctlJob;

/* Gives an object with an array for each kind of line that it printed. */
JsonObject *vmctl_job_run (const VmctlJob *job, GCancellable *cancellable, GError **error);

/* The lines of one kind in such an object. Never NULL. */
JsonArray *vmctl_job_lines (JsonObject *output, const char *kind);

/* The same, with the view's paths in them as users know them. Adds a reference. */
JsonArray *vmctl_job_show (const VmctlJob *job, JsonObject *output, const char *kind);

/* Says which of the journal's files are damaged, by its manifest and by the job's @output, which
 * may be NULL. NULL if none is. */
char *vmctl_job_describe_damage (const VmctlJob *job, JsonObject *output);

/* Whoever writes in the journal's folder, other than the view, holds this. */
int vmctl_job_lock (const char *dir, GCancellable *cancellable, GError **error);
