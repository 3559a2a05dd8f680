/* The time that each phase of a start or a stop takes. A trace is a list of VmctlMark. All
 * processes share the monotonic clock, so one can pass its marks to another. */
#pragma once

#include "base/progress.h"
#include "model/control.h"

/* Says that @phase has just ended. Always TRUE, so that the call can stand between two steps. */
gboolean vmctl_trace_mark (GPtrArray *trace, const char *phase);

/* Empties @trace. With $VMCTL_TRACE set, reports each phase after the first, and their total. */
void vmctl_trace_report (GPtrArray *trace, const char *title, const VmctlProgress *progress);
