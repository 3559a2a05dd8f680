/* vmctl-gateway: serves the guest's side over the uplink, and the machine over the control
 * socket. */
#include "base/fd.h"
#include "ipc/message.h"
#include "net/gateway/outside.h"
#include "sandbox/jail.h"

#include <errno.h>
#include <glib-unix.h>

#define RECORDS_AT_ONCE 64
#define ACCOUNT_SECONDS 30

/* More answers than the guest's side may have questions. */
#define MAX_OUTBOX (4 * VMCTL_MAX_CONNECTIONS)

typedef struct
{
  VmctlUplinkRecord record;
  GBytes *tail;
} Letter;

static gboolean
on_uplink_writable (int fd, GIOCondition condition, gpointer data)
{
  Outside *outside = data;

  for (Letter *letter = NULL; (letter = g_queue_peek_head (&outside->outbox)) != NULL;)
    {
      if (!vmctl_uplink_send_with_tail (fd, &letter->record, letter->tail) && errno == EAGAIN)
        break;
      g_bytes_unref (letter->tail);
      g_free (g_queue_pop_head (&outside->outbox));
    }
  if (outside->outbox.length == 0)
    vmctl_clear_source (&outside->outbox_watch);
  else if (outside->outbox_watch == NULL)
    outside->outbox_watch = vmctl_watch_fd (NULL, fd, G_IO_OUT, on_uplink_writable, outside);
  return G_SOURCE_CONTINUE;
}

void
outside_send (Outside *outside, const VmctlUplinkRecord *answer, GBytes *records)
{
  if (outside->outbox.length < MAX_OUTBOX)
    g_queue_push_tail (
        &outside->outbox,
        g_memdup2 (&(Letter){ *answer, records != NULL ? g_bytes_ref (records) : NULL },
                   sizeof (Letter)));
  on_uplink_writable (outside->uplink, G_IO_OUT, outside);
}

void
outside_answer (Outside *outside, guint32 id, gboolean allowed, const VmctlAddress *address)
{
  VmctlUplinkRecord record = { .type = VMCTL_UPLINK_ANSWER, .id = id, .allowed = allowed != FALSE };

  if (address != NULL)
    record.address = *address;
  outside_send (outside, &record, NULL);
}

static gboolean
on_quota_spent (gpointer data)
{
  Outside *outside = data;

  vmctl_report_event (&(VmctlEvent){ VMCTL_EVENT_LIMIT, .limit = VMCTL_LIMIT_NET_QUOTA,
                                     .value = (gint64) outside->quota },
                      NULL);
  connections_review (outside);
  return G_SOURCE_REMOVE;
}

void
outside_spend (Outside *outside, guint64 bytes)
{
  outside->spent += bytes;
  /* The cut waits, since the caller is in the middle of one of the connections. */
  if (outside->spent == outside->quota)
    g_idle_add_full (G_PRIORITY_HIGH, on_quota_spent, outside, NULL);
}

static void
note_dropped (Outside *outside, const char *host, const VmctlUplinkRecord *record)
{
  static const char *const protocols[] = { "tcp", "udp", "icmp", "ipv6", NULL };
  const char *protocol = g_strv_contains (protocols, record->name) ? record->name : "ip";
  const char *reason = g_str_equal (protocol, "tcp") ? "it is forged, or one of too many"
                                                     : "only TCP over IPv4 leaves the guest";

  vmctl_tally_add (outside->tally,
                   &(VmctlEvent){ VMCTL_EVENT_NET, .host = host, .port = record->port,
                                  .protocol = protocol, .verdict = VMCTL_DENY, .reason = reason,
                                  .count = 1 });
}

/* FALSE when nothing is waiting, or ever will be. */
static gboolean
serve_record (Outside *outside)
{
  VmctlUplinkRecord record;
  vmctl_autofd int fd = -1;

  if (vmctl_uplink_receive (outside->uplink, &record, NULL, &fd) <= 0)
    return FALSE;

  g_autofree char *host = names_host_at (outside, &record.address);

  if (record.type == VMCTL_UPLINK_LOOKUP)
    names_look_up (outside, &record);
  else if (record.type == VMCTL_UPLINK_CONNECT)
    connections_open (outside, record.id, host, record.port, -1);
  else if (record.type == VMCTL_UPLINK_ESTABLISHED)
    connections_establish (outside, record.id, g_steal_fd (&fd));
  else
    note_dropped (outside, host, &record);
  return TRUE;
}

/* The gateway outlives the guest's side, so that the last entries can still be asked for. */
static gboolean
on_uplink (int fd, GIOCondition condition, gpointer outside)
{
  for (int i = 0; i < RECORDS_AT_ONCE; i++)
    if (!serve_record (outside))
      return !(condition & G_IO_HUP);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Outside *outside = data;
  g_autoptr (VmctlMessage) message = vmctl_receive (fd, &vmctl_gateway_request_type, 0, NULL, NULL);
  const VmctlGatewayRequest *request = message != NULL ? message->value : NULL;

  if (request == NULL)
    exit (0);
  if (request->proxies != NULL)
    dialer_set_proxies (outside->dialer, request->proxies);
  if (request->quota > 0)
    outside->quota = (guint64) request->quota;
  vmctl_policy_apply (outside->policy, request);
  VMCTL_FOREACH (VmctlDestination, to, request->watched)
    g_hash_table_add (outside->diverted, vmctl_host_with_port (to->host, to->port));
  if (request->brings_injector)
    diversion_open (outside, vmctl_message_steal_fd (message, 0));
  else if (message->n_fds > 0)
    vmctl_uplink_send (outside->uplink, &(VmctlUplinkRecord){ .type = VMCTL_UPLINK_CAPTURE },
                       message->fds[0]);

  /* Every request is answered only when the policy holds, and the log is up to date. */
  on_uplink (outside->uplink, G_IO_IN, outside);
  connections_review (outside);
  vmctl_tally_flush (outside->tally);

  g_autofree char *policy = vmctl_policy_describe (outside->policy);

  vmctl_report_send (&(VmctlJailReport){ .policy = policy });
  return G_SOURCE_CONTINUE;
}

int
main (void)
{
  Outside outside = { .uplink = VMCTL_JAIL_FIRST_FD + 1, .quota = G_MAXUINT64 };

  signal (SIGPIPE, SIG_IGN);
  vmctl_raise_descriptor_limit ();
  g_unix_set_fd_nonblocking (outside.uplink, TRUE, NULL);
  outside.policy = vmctl_policy_new ();
  outside.tally = vmctl_tally_new (vmctl_report_event, NULL, TRUE);
  outside.dialer = dialer_new (VMCTL_JAIL_FIRST_FD + 2);
  outside.diverted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  names_init (&outside);
  connections_init (&outside);
  g_unix_fd_add (VMCTL_JAIL_FIRST_FD, G_IO_IN, on_request, &outside);
  g_unix_fd_add (outside.uplink, G_IO_IN, on_uplink, &outside);
  g_timeout_add_seconds (ACCOUNT_SECONDS, connections_account, &outside);
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
  return 0;
}
