/* Feeds a command its input, and gathers its output within limits. */
#pragma once

#include "model/eval.h"
#include "redact/filter.h"
#include "session/link.h"
#include "settings/settings.h"

typedef struct
{
  VmctlEvalSpec spec;
  VmctlSettings *settings; /* Owns what the spec points to. */
  VmctlFilter *filter;     /* NULL for raw output. */
  GString *output[2];
  gboolean truncated;
  gboolean timed_out;
} VmctlCapture;

/* Checks the options of @request. @capture starts zeroed. */
gboolean vmctl_capture_init (VmctlCapture *capture, VmctlStore *store, const VmctlRequest *request,
                             gboolean for_eval, GError **error);
void vmctl_capture_clear (VmctlCapture *capture);

/* Returns when both outputs have ended, or at a limit, and closes the streams. Fails only if
 * cancelled. @input may be NULL. */
gboolean vmctl_capture_pump (VmctlCapture *capture, VmctlLink *link, GBytes *input, gint64 deadline,
                             GCancellable *cancellable, GError **error);

/* Filters the output, unless it is to be raw. */
VmctlCaptured *vmctl_capture_describe (VmctlCapture *capture, int status, GError **error);

/* Does all of the above, for a further command in a running session. */
VmctlCaptured *vmctl_capture_exec (VmctlStore *store, const VmctlRecord *record,
                                   const VmctlRequest *request, GBytes *input,
                                   GCancellable *cancellable, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlCapture, vmctl_capture_clear)
