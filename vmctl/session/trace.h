/* The time that each phase of a start or a stop takes. A trace is a list of marks on the monotonic
 * clock, which all processes share, so it can be passed from one to another. */
#pragma once

#include "base/progress.h"

#include <json-glib/json-glib.h>

/* Says that @phase has just ended. */
void vmctl_trace_mark (JsonArray *trace, const char *phase);

/* Moves the marks of @from, which may be NULL, to the end of @trace. */
void vmctl_trace_move (JsonArray *trace, JsonArray *from);

/* With $VMCTL_TRACE set, reports each phase after the first mark, and their total. Empties @trace.
 */
void vmctl_trace_report (JsonArray *trace, const char *title, const VmctlProgress *progress);
