/* What the library asks of vmctl-journal, and what that prints in reply. */
#pragma once

#include "model/change.h"
#include "model/mask.h"
#include "model/share.h"

/* A session that began after the one that is restored, and whose changes may still stand. */
typedef struct
{
  const char *name; /* As a conflict's sentence shows it. */
  const char *project;
  const char *dir;
} VmctlLaterSession;

/* An undo, a redo or an apply. */
typedef struct
{
  VmctlVerb verb;
  gboolean force;
  gboolean dry_run;
  GStrv paths;         /* The view's. With none, it is for the whole session. */
  const char *session; /* The id. */
  gint64 started;      /* In microseconds; 0 if that is not known. */
  GPtrArray *later;    /* VmctlLaterSessions, newest first. */
} VmctlRestoreRequest;

typedef enum
{
  VMCTL_JOB_COPY,     /* Makes a review's copy. */
  VMCTL_JOB_PRESERVE, /* Serves a live session's view, as project/preserver.h says. */
  VMCTL_JOB_SEAL,
  VMCTL_JOB_CHECK,
  VMCTL_JOB_DIFF,
  VMCTL_JOB_RESTORE,
  VMCTL_JOB_VERSIONS,
} VmctlJobKind;

typedef struct
{
  VmctlJobKind kind;
  VmctlRestoreRequest restore;
  /* For a diff. */
  gboolean patches;
  gboolean running;
  const VmctlMaskSpec *mask; /* Finds new tokens. */
} VmctlJobRequest;

typedef struct
{
  const char *failure; /* The message of a G_IO_ERROR with @code, or NULL. */
  int code;
  GStrv damaged;        /* The journal's files that were found missing or altered. */
  gint64 copy_size;     /* After a copy, in bytes. */
  gint64 index_entries; /* After a diff: how many entries of git's indexes the guest changed. */
  gboolean changed;     /* After a seal: the guest may have changed something. */
  gboolean whole;       /* After a seal: the journal holds all that the guest left. */
} VmctlJobSummary;

typedef enum
{
  VMCTL_LINE_SUMMARY, /* Always the last line. */
  VMCTL_LINE_OWN_FILE,
  VMCTL_LINE_CHANGE,
  VMCTL_LINE_REF,
  VMCTL_LINE_VERSION,
  VMCTL_LINE_RESTORED,
  VMCTL_LINE_CONFLICT,
  VMCTL_LINE_KEPT,
  VMCTL_LINE_BRANCH,
  VMCTL_LINE_DROPPED,
  VMCTL_LINE_KINDS,
} VmctlLineKind;

/* A result can be far too large for a message, so it is printed as one of these on each line. Paths
 * are as users know them. */
typedef struct
{
  VmctlLineKind kind;
  union
  {
    gpointer value;
    VmctlJobSummary *summary;
    VmctlOwnFile *own_file;
    VmctlChange *change;
    VmctlRefMove *ref;
    VmctlSavedVersion *version;
    VmctlPathOutcome *outcome;
    VmctlTip *tip;
  };
} VmctlJobLine;

/* What a review's copy took on disk when it was made. */
typedef struct
{
  gint64 bytes;
} VmctlCopySize;

VMCTL_DECLARE_TYPE (VmctlLaterSession, vmctl_later_session)
VMCTL_DECLARE_TYPE (VmctlRestoreRequest, vmctl_restore_request)
VMCTL_DECLARE_TYPE (VmctlJobRequest, vmctl_job_request)
VMCTL_DECLARE_TYPE (VmctlJobSummary, vmctl_job_summary)
VMCTL_DECLARE_TYPE (VmctlJobLine, vmctl_job_line)
VMCTL_DECLARE_TYPE (VmctlCopySize, vmctl_copy_size)
