/* A session's evidence as one HTML page, with no script and nothing to fetch. */
#pragma once

#include "model/activity.h"
#include "model/change.h"
#include "model/upkeep.h"

/* What a report shows. The caller has masked it. */
typedef struct
{
  const VmctlRecord *record;
  const VmctlDiff *diff; /* With patches. */
  const VmctlActivity *activity;
  const VmctlVerification *verified;
} VmctlReportParts;

char *vmctl_report_render (const VmctlReportParts *report, GError **error);

/* The rest is shared by the report's own files. */

/* For the project and for the disk, the number in the id "change-N" of each path on the page. */
typedef struct
{
  GHashTable *project, *disk;
  guint count;
} VmctlAnchors;

void vmctl_report_add_work (GString *page, const VmctlReportParts *report, VmctlAnchors *anchors);
void vmctl_report_add_disk (GString *page, const VmctlDiff *diff, VmctlAnchors *anchors);
/* The few that the verdict names, as items of a list. */
void vmctl_report_name_findings (GString *page, const VmctlSessionVerdict *verdict);
void vmctl_report_add_findings (GString *page, const VmctlSessionVerdict *verdict,
                                const VmctlAnchors *anchors);
void vmctl_report_add_activity (GString *page, const VmctlReportParts *report);

gboolean vmctl_report_was_reached (const VmctlTraffic *traffic);
