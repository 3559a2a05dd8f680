/* A session's evidence as one HTML page, with no script and nothing to fetch. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct
{
  JsonObject *record;
  JsonObject *diff;     /* With patches. */
  JsonObject *activity; /* From vmctl_activity_read(). */
  JsonObject *verified; /* From vmctl_seal_verify(). */
  GStrv problems;       /* Why a part of the diff is missing. */
  const char *dir;      /* The session's. */
} VmctlReport;

char *vmctl_report_render (const VmctlReport *report, GError **error);

/* The parts below its verdict, for report.c. */
void vmctl_report_add_flags (GString *page, const VmctlReport *report);
void vmctl_report_add_project (GString *page, const VmctlReport *report);
void vmctl_report_add_disk (GString *page, const VmctlReport *report);
void vmctl_report_add_hosts (GString *page, const VmctlReport *report);
void vmctl_report_add_timeline (GString *page, const VmctlReport *report);

/* For an array of objects that may be missing. */
guint vmctl_report_count (JsonObject *object, const char *key);
JsonObject *vmctl_report_item (JsonObject *object, const char *key, guint index);
gboolean vmctl_report_was_reached (JsonObject *host);
/* Words as a shell would take them. */
char *vmctl_report_join (JsonObject *object, const char *key);
