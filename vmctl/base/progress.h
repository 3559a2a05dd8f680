/* Reports progress to whoever called the library. */
#pragma once

#include "vmctl/types.h"

typedef struct
{
  VmctlProgressFunc func;
  gpointer data;
} VmctlProgress;

void vmctl_progress_report (const VmctlProgress *progress, VmctlProgressKind kind, double fraction,
                            const char *format, ...) G_GNUC_PRINTF (4, 5);

#define vmctl_notice(progress, ...)                                                                \
  vmctl_progress_report (progress, VMCTL_PROGRESS_NOTICE, -1, __VA_ARGS__)
#define vmctl_step(progress, ...)                                                                  \
  vmctl_progress_report (progress, VMCTL_PROGRESS_STEP, -1, __VA_ARGS__)
#define vmctl_detail(progress, fraction, text)                                                     \
  vmctl_progress_report (progress, VMCTL_PROGRESS_DETAIL, fraction, "%s", text)
#define vmctl_step_done(progress)                                                                  \
  vmctl_progress_report (progress, VMCTL_PROGRESS_DONE, -1, "%s", "")
