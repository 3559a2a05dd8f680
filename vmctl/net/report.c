/* What the gateway, the injector and the keeper report from their jails. */
#include "net/report.h"

#include "base/error.h"
#include "ipc/message.h"
#include "sandbox/jail.h"

/* As JSON. The jails cut the guest's texts short, so no guest can hide an event by its size. */
#define MAX_EVENT_SIZE (256 << 10)

static gboolean
may_report (VmctlReporter reporter, const VmctlEvent *event)
{
  if (reporter == VMCTL_REPORTER_KEEPER)
    return event->type == VMCTL_EVENT_KEEP;
  if (reporter == VMCTL_REPORTER_GATEWAY)
    return event->type == VMCTL_EVENT_DNS || event->type == VMCTL_EVENT_NET
           || (event->type == VMCTL_EVENT_LIMIT && event->limit == VMCTL_LIMIT_NET_QUOTA);
  /* Only the supervisor says where a login lives, and that a sign-in has succeeded. */
  return event->type == VMCTL_EVENT_HTTP || event->type == VMCTL_EVENT_TALK
         || event->type == VMCTL_EVENT_USAGE
         || (event->type == VMCTL_EVENT_LOGIN && event->action != VMCTL_ACTION_ON_THE_HOST
             && event->action != VMCTL_ACTION_IN_THE_GUEST
             && event->action != VMCTL_ACTION_SIGNED_IN);
}

VmctlJailReport *
vmctl_report_receive (int socket, VmctlReporter reporter, gint64 deadline, GError **error)
{
  g_autoptr (VmctlJailReport) report =
      vmctl_receive_value (socket, &vmctl_jail_report_type, deadline, NULL, error);
  const VmctlEvent *event = report != NULL ? report->event : NULL;
  g_autofree char *text = event != NULL ? vmctl_value_print (&vmctl_event_type, event) : NULL;

  if (text != NULL && (!may_report (reporter, event) || strlen (text) > MAX_EVENT_SIZE))
    return vmctl_fail_null (error, INVALID_DATA, "a jail reported an event that it may not");
  return g_steal_pointer (&report);
}

void
vmctl_report_send (const VmctlJailReport *report)
{
  if (!vmctl_send_patiently (VMCTL_JAIL_FIRST_FD, &vmctl_jail_report_type, report))
    exit (1);
}

void
vmctl_report_event (const VmctlEvent *event, gpointer unused)
{
  vmctl_report_send (&(VmctlJailReport){ event });
}
