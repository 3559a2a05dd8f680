/* What the readers and the writer of a log must agree on. */
#include "model/event.h"

VmctlRequestClass
vmctl_event_classify_request (const VmctlEvent *event)
{
  if (event->flag != NULL || event->beyond_login)
    return VMCTL_REQUEST_FLAGGED;
  if (event->refused)
    return VMCTL_REQUEST_REFUSED;
  if (vmctl_method_may_write (event->method))
    return VMCTL_REQUEST_WRITE;
  return event->reason != NULL || event->notice != NULL ? VMCTL_REQUEST_FAILED : VMCTL_REQUEST_READ;
}

gboolean
vmctl_event_may_write (const VmctlEvent *event)
{
  return vmctl_method_may_write (event->method)
         || (event->refused && event->reason != NULL
             && g_regex_match_simple ("begins a push|counts as a POST", event->reason, G_REGEX_RAW,
                                      0));
}

gboolean
vmctl_event_is_denied_request (const VmctlEvent *event)
{
  return event->refused
         && (event->fix != NULL || event->rule != NULL
             || (event->flag == NULL && !event->beyond_login));
}
