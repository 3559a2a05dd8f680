/* Collects what vmctl-disk reports, as flagged changes, in bounded memory. */
#pragma once

#include "evidence/risk.h"
#include "model/reply.h"

typedef struct VmctlFindings VmctlFindings;

VmctlFindings *vmctl_findings_new (VmctlRisks *risks);
void vmctl_findings_free (VmctlFindings *findings);
/* May take the change or the package out of @report, whose line had @size bytes. */
void vmctl_findings_take (VmctlFindings *findings, VmctlReaderReport *report, gsize size);
/* Gives @diff its disk's changes, sorted by path, its packages, and the counts of its summary. */
void vmctl_findings_finish (VmctlFindings *findings, VmctlDiff *diff);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFindings, vmctl_findings_free)
