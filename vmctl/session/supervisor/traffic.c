/* A session's traffic. */
#include "session/supervisor/traffic.h"

#include "base/error.h"
#include "base/fd.h"
#include "net/mandate.h"
#include "net/tally.h"
#include "session/supervisor/login-report.h"
#include "session/supervisor/net-use.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

struct Traffic
{
  Ledger *ledger;
  VmctlMachine *machine;
  GPtrArray *ports;
  NetUse *use;
  VmctlTally *inbound;
  VmctlMandate *mandate; /* The one that the gateway holds, or NULL. */
};

typedef struct
{
  VmctlPort numbers; /* First, so that the list of these is also the record's list of VmctlPort. */
  Traffic *traffic;
  int listener;
  GSource *watch;
} Port;

static void
close_port (Port *port)
{
  vmctl_clear_source (&port->watch);
  vmctl_close (&port->listener);
}

static void
on_event (const VmctlEvent *event, gpointer data)
{
  const Traffic *traffic = data;

  net_use_note (traffic->use, event);
  login_report_note (traffic->ledger, event);
}

Traffic *
traffic_new (Ledger *ledger, VmctlMachine *machine)
{
  Traffic *traffic = g_new (Traffic, 1);

  ledger->record.ports = g_ptr_array_new_with_free_func (g_free);
  *traffic = (Traffic){ ledger, machine, ledger->record.ports, net_use_new (ledger),
                        vmctl_tally_new (on_event, traffic, TRUE) };
  return traffic;
}

void
traffic_keep_words (Traffic *traffic, VmctlStore *store)
{
  net_use_keep_words (traffic->use, store);
}

static gboolean
on_connection (int listener, GIOCondition condition, gpointer data)
{
  const Port *port = data;
  int fd = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (fd < 0)
    return G_SOURCE_CONTINUE;
  setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int));

  gboolean passed = vmctl_channel_open (vmctl_machine_get_channel (port->traffic->machine),
                                        "connect", port->numbers.guest, fd);
  VmctlEvent event = { VMCTL_EVENT_INBOUND,
                       .host = "localhost",
                       .port = port->numbers.guest,
                       .protocol = "tcp",
                       .verdict = passed ? VMCTL_ALLOW : VMCTL_DENY,
                       .reason = passed ? NULL : "too many connections are open",
                       .count = 1 };

  vmctl_tally_add (port->traffic->inbound, &event);
  return G_SOURCE_CONTINUE;
}

static void
log_port (const Port *port, VmctlEventType type)
{
  ledger_log (port->traffic->ledger, type, .host_port = port->numbers.host,
              .port = port->numbers.guest);
}

static void
open_port (Port *port)
{
  port->watch = vmctl_watch_fd (NULL, port->listener, G_IO_IN, on_connection, port);
  log_port (port, VMCTL_EVENT_PUBLISH);
}

void
traffic_publish (Traffic *traffic, int listener, guint16 port)
{
  struct sockaddr_in address = { 0 };
  Port *added = g_new (Port, 1);

  getsockname (listener, (struct sockaddr *) &address, &(socklen_t){ sizeof address });
  *added = (Port){ { ntohs (address.sin_port), port }, traffic, listener };
  g_ptr_array_add (traffic->ports, added);
  if (traffic->ledger->log != NULL)
    open_port (added);
}

gboolean
traffic_unpublish (Traffic *traffic, guint16 number, GError **error)
{
  guint before = traffic->ports->len;

  for (int pass = 0; pass < 2 && traffic->ports->len == before; pass++)
    for (guint i = before; i-- > 0;)
      {
        Port *port = traffic->ports->pdata[i];

        if ((pass == 0 ? port->numbers.host : port->numbers.guest) == number)
          {
            log_port (port, VMCTL_EVENT_UNPUBLISH);
            close_port (port);
            g_ptr_array_remove_index (traffic->ports, i);
          }
      }
  return traffic->ports->len < before
         || vmctl_fail (error, NOT_FOUND,
                        "port %u is not published\n`vmctl session show` lists those that are.",
                        number);
}

static void
log_policy (Traffic *traffic, const VmctlNetwork *network)
{
  Ledger *ledger = traffic->ledger;

  if (network->gateway.mandate != NULL)
    {
      vmctl_mandate_free (traffic->mandate);
      traffic->mandate = vmctl_mandate_copy (network->gateway.mandate);
    }
  ledger_log (ledger, VMCTL_EVENT_POLICY, .rules = network->gateway.rules,
              .mandate = network->gateway.mandate);
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    ledger_log (ledger, VMCTL_EVENT_SECRET, .name = secret->name,
                .hosts = (const char *const *) secret->hosts, .from = secret->from);
}

gboolean
traffic_start (Traffic *traffic, const VmctlNetwork *network, int capture, GError **error)
{
  if (capture >= 0 && ftruncate (capture, 0) < 0)
    return vmctl_fail_errno (error, "can't empty the capture file");
  log_policy (traffic, network);
  vmctl_machine_log_network (traffic->machine, on_event, traffic);
  VMCTL_FOREACH (Port, port, traffic->ports)
    open_port (port);

  VmctlNetwork named = *network;

  named.session = traffic->ledger->record.start.id;
  return vmctl_machine_set_network (traffic->machine, &named, capture, error);
}

gboolean
traffic_amend (Traffic *traffic, const VmctlNetwork *network, GError **error)
{
  /* The mandate's file may be gone, and the session is still under it. */
  if (network != NULL && network->gateway.mandate == NULL
      && !vmctl_mandate_check_amendment (traffic->mandate, network->gateway.rules, error))
    return FALSE;
  if (network != NULL)
    log_policy (traffic, network);
  vmctl_tally_flush (traffic->inbound);

  gboolean done = vmctl_machine_set_network (traffic->machine, network, -1, error);

  net_use_flush (traffic->use);
  return done;
}

void
traffic_close_ports (Traffic *traffic)
{
  VMCTL_FOREACH (Port, port, traffic->ports)
    close_port (port);
}

void
traffic_finish (Traffic *traffic)
{
  vmctl_tally_flush (traffic->inbound);
  vmctl_machine_set_network (traffic->machine, &(VmctlNetwork){ .closing = TRUE }, -1, NULL);
  net_use_flush (traffic->use);
}
