/* Reads what the view reports of the guest's use. */
#include "project/reports.h"

#include <unistd.h>

/* JSON spells a byte of a path with at most six. */
#define MAX_REPORT_SIZE (8 * (gsize) PATH_MAX)

gssize
vmctl_view_read_reports (int fd, GString *unread, VmctlViewReportFunc func, gpointer data)
{
  char block[16384];
  gssize count = read (fd, block, sizeof block);

  for (gssize i = 0; i < count; i++)
    if (block[i] == '\n')
      {
        g_autoptr (VmctlViewReport) report =
            vmctl_value_parse (&vmctl_view_report_type, unread->str, unread->len, NULL);

        if (report != NULL)
          func (report, data);
        g_string_truncate (unread, 0);
      }
    else if (unread->len < MAX_REPORT_SIZE)
      g_string_append_c (unread, block[i]);
  return count;
}
