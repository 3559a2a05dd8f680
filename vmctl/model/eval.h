/* The languages of an eval, and the result of an eval or of a command whose output is captured. */
#pragma once
/* clang-format off */

#include "model/change.h"

/* A row of share/languages.yaml. */
VMCTL_STRUCT (VmctlLanguage, vmctl_language,
  (const char *, name, TEXT, OPTIONAL)
  (const char *, origin, BYTES, REQUIRED) /* The row's file and line. */
  (const char *, file, TEXT, REQUIRED)
  (const char *, command, TEXT, REQUIRED))

/* A list of them as the public API gives it: an object with a member for each name. */
JsonObject *vmctl_languages_to_public (const GPtrArray *languages);

/* A file that the code wrote, and that was copied to the host. */
VMCTL_STRUCT (VmctlOutputFile, vmctl_output_file,
  (const char *, name, TEXT, REQUIRED)
  (const char *, path, BYTES, REQUIRED)
  (gint64, size, INT, REQUIRED))

VMCTL_STRUCT (VmctlCaptured, vmctl_captured,
  (int, exit_code, INT, REQUIRED)
  /* Standard output, filtered or with its bytes escaped. */
  (char *, out, TEXT, REQUIRED, .key = "stdout")
  (char *, err, TEXT, REQUIRED, .key = "stderr")
  (gboolean, truncated, BOOL, REQUIRED)
  (gboolean, timed_out, BOOL, REQUIRED)
  (GPtrArray *, flags, LIST (vmctl_flag), REQUIRED) /* What the filter found in the output. */
  /* If the command failed: sentences on what it may have missed on the network. */
  (GStrv, network, STRV, OPTIONAL)
  /* These three are NULL except for an eval. */
  (GPtrArray *, files, LIST (vmctl_output_file), IF_SET)
  /* The files that were asked for, and that the code didn't write. */
  (GStrv, missing, STRV, IF_SET)
  (char *, session, TEXT, OPTIONAL))
