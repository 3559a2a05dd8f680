/* The lists of patterns in a risk rule, prepared for a million paths. They are as in base/glob.h,
 * and one that begins with "~/" stands for that path in any home folder of the VM. */
#pragma once

#include <glib.h>

typedef struct VmctlRiskPaths VmctlRiskPaths;

/* A path, and what its patterns need to know of it. */
typedef struct
{
  const char *whole;
  const char *in_home; /* The rest after a home folder, from the slash on; or NULL. */
  const char *name;
} VmctlRiskPath;

/* @patterns may be NULL, and must outlive the result. Free that with vmctl_risk_paths_free(). */
VmctlRiskPaths *vmctl_risk_paths_new (GStrv patterns, gboolean ignore_case);
void vmctl_risk_paths_free (VmctlRiskPaths *paths);

VmctlRiskPath vmctl_risk_path (const char *path);
/* The same where @home is a home folder too. */
VmctlRiskPath vmctl_risk_path_with_home (const char *path, const char *home);
gboolean vmctl_risk_paths_match (const VmctlRiskPaths *paths, const VmctlRiskPath *path);
