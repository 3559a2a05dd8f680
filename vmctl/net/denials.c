/* The hosts that a guest was denied. */
#include "net/denials.h"

#define MAX_DENIALS 100

void
vmctl_denials_note (GPtrArray *denials, const VmctlEvent *event)
{
  gboolean has_verdict = event->type == VMCTL_EVENT_DNS || event->type == VMCTL_EVENT_NET
                         || event->type == VMCTL_EVENT_INBOUND;

  /* apt and others first ask for a service record, such as _http._tcp.HOST, and do without. */
  if (!has_verdict || event->verdict != VMCTL_DENY || event->host[0] == '_'
      || denials->len >= MAX_DENIALS)
    return;
  VMCTL_FOREACH (VmctlDenial, known, denials)
    if (g_strcmp0 (known->host, event->host) == 0 && known->port == event->port)
      return;
  g_ptr_array_add (denials,
                   vmctl_denial_copy (&(VmctlDenial){ event->host, event->rule, event->reason,
                                                      event->fix, event->port }));
}
