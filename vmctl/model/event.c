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
