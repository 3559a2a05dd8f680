/* Reports progress to whoever called the library. */
#include "base/progress.h"

#include "base/text.h"

void
vmctl_progress_report (const VmctlProgress *progress, VmctlProgressKind kind, double fraction,
                       const char *format, ...)
{
  if (progress == NULL || progress->func == NULL)
    return;

  va_list args;
  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);
  g_autofree char *printable = vmctl_text_printable (text);

  progress->func (kind, printable, fraction, progress->data);
}
