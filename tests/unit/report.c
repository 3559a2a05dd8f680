/* What the host accepts from each jail that reports events. */
#include "unit.h"

#include "base/fd.h"
#include "ipc/message.h"
#include "net/report.h"

#include <sys/socket.h>

/* A bit for each VmctlReporter that may send @event. */
static guint
senders_of (const VmctlEvent *event)
{
  vmctl_autofd int jail = -1;
  vmctl_autofd int host = -1;
  guint senders = 0;

  assert_true (vmctl_socket_pair (SOCK_SEQPACKET, &jail, &host, NULL));
  for (VmctlReporter reporter = 0; reporter <= VMCTL_REPORTER_KEEPER; reporter++)
    {
      assert_true (
          vmctl_send_patiently (jail, &vmctl_jail_report_type, &(VmctlJailReport){ event }));

      g_autoptr (VmctlJailReport) report = vmctl_report_receive (host, reporter, 0, NULL);

      senders |= (guint) (report != NULL) << reporter;
    }
  return senders;
}

static void
each_jail_reports_only_its_own_events (void **state)
{
  static const guint expected[VMCTL_N_EVENT_TYPES] = {
    [VMCTL_EVENT_DNS] = 1 << VMCTL_REPORTER_GATEWAY,
    [VMCTL_EVENT_NET] = 1 << VMCTL_REPORTER_GATEWAY,
    [VMCTL_EVENT_LIMIT] = 1 << VMCTL_REPORTER_GATEWAY,
    [VMCTL_EVENT_HTTP] = 1 << VMCTL_REPORTER_INJECTOR,
    [VMCTL_EVENT_LOGIN] = 1 << VMCTL_REPORTER_INJECTOR,
    [VMCTL_EVENT_TALK] = 1 << VMCTL_REPORTER_INJECTOR,
    [VMCTL_EVENT_USAGE] = 1 << VMCTL_REPORTER_INJECTOR,
    [VMCTL_EVENT_KEEP] = 1 << VMCTL_REPORTER_KEEPER,
  };
  VmctlEvent event = { .action = VMCTL_ACTION_FAILED,
                       .limit = VMCTL_LIMIT_NET_QUOTA,
                       .host = "a.test",
                       .protocol = "tcp",
                       .since = "now",
                       .path = "/",
                       .name = "A",
                       .digest = "0",
                       .part = "a",
                       .input = "click" };

  for (event.type = 0; event.type < VMCTL_N_EVENT_TYPES; event.type++)
    assert_int_equal (senders_of (&event), expected[event.type]);
  assert_int_equal (senders_of (&(VmctlEvent){ VMCTL_EVENT_LIMIT, .limit = VMCTL_LIMIT_LOG }), 0);
  assert_int_equal (
      senders_of (&(VmctlEvent){ VMCTL_EVENT_LOGIN, .action = VMCTL_ACTION_SIGNED_IN }), 0);
}

static void
an_event_is_bounded (void **state)
{
  g_autofree char *path = g_strnfill (1 << 20, 'a');
  VmctlEvent event = { VMCTL_EVENT_KEEP, .action = VMCTL_ACTION_SAVED, .path = path };

  assert_int_equal (senders_of (&event), 0);
  path[4096] = '\0';
  assert_int_equal (senders_of (&event), 1 << VMCTL_REPORTER_KEEPER);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (each_jail_reports_only_its_own_events),
    cmocka_unit_test (an_event_is_bounded),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
