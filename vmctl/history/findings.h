/* A session's findings, kept in its folder so that a list or a search need not examine it again.
 * They are no evidence: the seal leaves them out, and a diff or a report never reads them. They
 * count only for the rules and the version of vmctl that made them. */
#pragma once

#include "history/record.h"
#include "model/activity.h"
#include "model/change.h"

#define VMCTL_SESSION_FINDINGS "findings.json"
#define VMCTL_SESSION_FINDINGS_FILES "findings-files"

typedef struct
{
  VmctlKeptVerdict *kept;
  GBytes *files; /* The paths that were changed, each followed by a 0. May be NULL if loaded. */
} VmctlFindings;

VmctlFindings *vmctl_findings_new (const VmctlDiff *diff, const VmctlActivity *activity,
                                   gboolean disk_waits);
void vmctl_findings_free (VmctlFindings *findings);

/* A failure is passed over, since the findings can be worked out again. */
void vmctl_findings_keep (VmctlStore *store, const VmctlRecord *record, const VmctlDiff *diff,
                          const VmctlActivity *activity, gboolean disk_waits);

/* For when they no longer hold, so that they are worked out again. */
void vmctl_findings_drop (const VmctlRecord *record);

/* NULL unless whole findings were kept by the @rules of that digest, which may be NULL. */
VmctlFindings *vmctl_findings_load (const VmctlRecord *record, const char *rules,
                                    gboolean with_files);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFindings, vmctl_findings_free)
