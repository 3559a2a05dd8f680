/* The languages and the results of an eval, and the result of a command whose output is captured.
 */
#pragma once

#include "model/change.h"

/* A row of share/languages.yaml. */
typedef struct
{
  const char *name;
  const char *origin; /* The row's file and line. */
  const char *file;
  const char *command;
} VmctlLanguage;
VMCTL_DECLARE_TYPE (VmctlLanguage, vmctl_language)

/* A list of them as the public API gives it: an object with a member for each name. */
JsonObject *vmctl_languages_to_public (const GPtrArray *languages);

/* A file that the code wrote, and that was copied to the host. */
typedef struct
{
  const char *name;
  const char *path;
  gint64 size;
} VmctlOutputFile;
VMCTL_DECLARE_TYPE (VmctlOutputFile, vmctl_output_file)

typedef struct
{
  int exit_code;
  char *out; /* Standard output, filtered or with its bytes escaped. */
  char *err;
  gboolean truncated;
  gboolean timed_out;
  GPtrArray *flags; /* Of VmctlFlag: what the filter found in the output. */
  /* These three are NULL except for an eval. */
  GPtrArray *files; /* Of VmctlOutputFile. */
  GStrv missing;    /* The files that were asked for, and that the code didn't write. */
  char *session;
} VmctlCaptured;
VMCTL_DECLARE_TYPE (VmctlCaptured, vmctl_captured)
