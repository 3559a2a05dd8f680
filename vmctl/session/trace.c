/* The time that each phase of a start or a stop takes. */
#include "session/trace.h"

gboolean
vmctl_trace_mark (GPtrArray *trace, const char *phase)
{
  g_ptr_array_add (trace, vmctl_mark_copy (&(VmctlMark){ phase, g_get_monotonic_time () }));
  return TRUE;
}

static void
report (const VmctlProgress *progress, const char *title, const char *phase, gint64 microseconds)
{
  vmctl_progress_report (progress, VMCTL_PROGRESS_TRACE, -1, "trace: %-5s %7.1f ms  %s", title,
                         (double) microseconds / 1000, phase);
}

void
vmctl_trace_report (GPtrArray *trace, const char *title, const VmctlProgress *progress)
{
  const char *wanted = g_getenv ("VMCTL_TRACE");
  VmctlMark **marks = (VmctlMark **) trace->pdata;

  if (wanted != NULL && *wanted != '\0' && !g_str_equal (wanted, "0") && trace->len >= 2)
    {
      for (guint i = 1; i < trace->len; i++)
        report (progress, title, marks[i]->phase, marks[i]->at - marks[i - 1]->at);
      report (progress, title, "in all", marks[trace->len - 1]->at - marks[0]->at);
    }
  g_ptr_array_set_size (trace, 0);
}
