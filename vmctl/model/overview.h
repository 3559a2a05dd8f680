/* Arranges a diff for a person, who wants the agent's own work first and one line for the rest.
 * The command and the report share this. All lists borrow their changes. */
#pragma once

#include "model/change.h"

/* Sets the findings and the level of @diff from its flags. */
void vmctl_diff_find (VmctlDiff *diff);

/* Changes with the same key are one finding. @change must have a flag. */
char *vmctl_change_finding_key (const VmctlChange *change);

/* Such as "2 high, 1 medium"; "none" if there are no findings. */
char *vmctl_verdict_count (const VmctlSessionVerdict *verdict);
guint vmctl_verdict_count_level (const VmctlSessionVerdict *verdict, VmctlLevel level);

/* One sentence of a verdict's three lists. */
typedef struct
{
  const char *label;
  const char *sentence;
} VmctlCircumstance;

/* What was loosened, which other rules were changed, and what was not examined. */
GPtrArray *vmctl_verdict_list_circumstances (const VmctlSessionVerdict *verdict);

/* The project's changes that none of the session's commits shows already. */
GPtrArray *vmctl_diff_list_uncommitted (const VmctlDiff *diff);

/* Changes that stand together. */
typedef struct
{
  char *name;
  GPtrArray *changes;
} VmctlBundle;

typedef struct
{
  GPtrArray *listed; /* The changes to show one by one. */
  /* The rest are lists of VmctlBundles. */
  GPtrArray *flagged;  /* One for each finding, the riskiest first. */
  GPtrArray *folds;    /* One for each folder or package, the largest first. */
  GPtrArray *routines; /* One for each routine rule. */
} VmctlOverview;

/* In a project, a flagged change is listed in its place, unless it is ignored or installed. */
VmctlOverview *vmctl_overview_new (const GPtrArray *changes, gboolean is_disk);
void vmctl_overview_free (VmctlOverview *overview);

/* Such as "3100 added, 2 deleted, in 406 packages". */
char *vmctl_bundle_count (const VmctlBundle *bundle);
/* The distinct flags of the changes, the highest first. The list borrows them. */
GPtrArray *vmctl_bundle_list_flags (const VmctlBundle *bundle);

/* Such as "packages: 57 added, 1 fetched from elsewhere". */
char *vmctl_packages_count (const GPtrArray *packages);
/* Such as "left-pad 1.0.0 to 1.3.0, from https://example.com/a.tgz". */
char *vmctl_package_describe (const VmctlPackage *package);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlOverview, vmctl_overview_free)
