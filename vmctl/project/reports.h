/* Reads what the view reports of the guest's use. */
#pragma once

#include "model/share.h"

typedef void (*VmctlViewReportFunc) (const VmctlViewReport *report, gpointer data);

/* Reads from the view's pipe once, and calls @func for each whole report. @unread holds the
 * beginning of the next one between calls. Gives what read() did. */
gssize vmctl_view_read_reports (int fd, GString *unread, VmctlViewReportFunc func, gpointer data);
