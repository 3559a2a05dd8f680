/* A session's evidence as one HTML page, with no script and nothing to fetch. */
#pragma once

#include "model/reply.h"
#include "model/upkeep.h"

/* What a report shows. The caller has masked it. */
typedef struct
{
  const VmctlRecord *record;
  const VmctlDiff *diff; /* With patches. Its project or its disk is NULL if that was not read. */
  const VmctlActivity *activity;
  const VmctlVerification *verified;
  GStrv problems; /* Why a part of the diff is missing. */
} VmctlReportParts;

char *vmctl_report_render (const VmctlReportParts *report, GError **error);

/* The rest is shared by the report's own files. */
void vmctl_report_add_changes (GString *page, const VmctlReportParts *report);
void vmctl_report_add_activity (GString *page, const VmctlReportParts *report);

gboolean vmctl_report_was_reached (const VmctlTraffic *traffic);
