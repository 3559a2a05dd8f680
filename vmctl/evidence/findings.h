/* Collects what vmctl-disk reports, as flagged changes, in bounded memory. */
#pragma once

#include "evidence/risk.h"
#include "ipc/wire.h"

typedef struct VmctlFindings VmctlFindings;

VmctlFindings *vmctl_findings_new (VmctlRisks *risks);
void vmctl_findings_free (VmctlFindings *findings);
/* A READER_CHANGE, READER_PACKAGE or READER_DONE. */
void vmctl_findings_take (VmctlFindings *findings, const VmctlFrame *frame);
/* Sets "disk", by path, "packages" and "disk_summary". */
void vmctl_findings_finish (VmctlFindings *findings, JsonObject *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlFindings, vmctl_findings_free)
