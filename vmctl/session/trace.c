/* The time that each phase of a start or a stop takes. */
#include "session/trace.h"

#include "base/json.h"

void
vmctl_trace_mark (JsonArray *trace, const char *phase)
{
  JsonObject *mark = vmctl_json_new ("phase", phase);

  json_object_set_int_member (mark, "at", g_get_monotonic_time ());
  json_array_add_object_element (trace, mark);
}

void
vmctl_trace_move (JsonArray *trace, JsonArray *from)
{
  for (; from != NULL && json_array_get_length (from) > 0; json_array_remove_element (from, 0))
    json_array_add_element (trace, json_array_dup_element (from, 0));
}

static gint64
time_of (JsonArray *trace, guint index)
{
  return vmctl_json_int (json_array_get_object_element (trace, index), "at");
}

static void
report (const VmctlProgress *progress, const char *title, const char *phase, gint64 microseconds)
{
  vmctl_progress_report (progress, VMCTL_PROGRESS_TRACE, -1, "trace: %-5s %7.1f ms  %s", title,
                         (double) microseconds / 1000, phase);
}

void
vmctl_trace_report (JsonArray *trace, const char *title, const VmctlProgress *progress)
{
  g_autoptr (JsonArray) marks = json_array_new ();
  const char *wanted = g_getenv ("VMCTL_TRACE");
  guint count = json_array_get_length (trace);

  vmctl_trace_move (marks, trace);
  if (wanted == NULL || *wanted == '\0' || g_str_equal (wanted, "0") || count < 2)
    return;
  for (guint i = 1; i < count; i++)
    report (progress, title, vmctl_json_string (json_array_get_object_element (marks, i), "phase"),
            time_of (marks, i) - time_of (marks, i - 1));
  report (progress, title, "in all", time_of (marks, count - 1) - time_of (marks, 0));
}
