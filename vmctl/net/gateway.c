/* The guest's only neighbour on its segment, as the machine sees it. */
#include "net/gateway.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/message.h"
#include "base/program.h"

#include <sys/socket.h>

#define REQUEST_SECONDS 30

struct VmctlGateway
{
  int control;
  GSource *watch;
  VmctlGatewayLogFunc log;
  gpointer log_data;
};

/* FALSE if the gateway is gone. */
static gboolean
receive (VmctlGateway *gateway, gint64 deadline, gboolean *done, GError **error)
{
  g_autoptr (VmctlMessage) message =
      vmctl_message_receive (gateway->control, deadline, NULL, error);

  if (message == NULL)
    return FALSE;
  *done = vmctl_message_is (message, "done");
  if (vmctl_json_string (message->body, "type") != NULL && gateway->log != NULL)
    gateway->log (message->body, gateway->log_data);
  return TRUE;
}

static gboolean
on_message (int fd, GIOCondition condition, gpointer gateway)
{
  gboolean done = FALSE;

  /* A request may have taken the message since the context looked. */
  return receive (gateway, 0, &done, NULL) || !(condition & G_IO_HUP);
}

static gboolean
start_guest_side (int card, int uplink, GPtrArray *jails, GError **error)
{
  VmctlJail *jail = vmctl_jail_new ("the gateway's guest side");

  g_ptr_array_add (jails, jail);
  vmctl_jail_add (jail, "--size", "65536", "--tmpfs", "/run", NULL);
  vmctl_jail_pass_fd (jail, card);
  vmctl_jail_pass_fd (jail, uplink);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-segment"), error);
}

static gboolean
start_outside (int control, int uplink, GPtrArray *jails, GError **error)
{
  VmctlJail *jail = vmctl_jail_new ("the gateway");

  g_ptr_array_add (jails, jail);
  vmctl_jail_add (jail, "--share-net", NULL);
  for (const char *const *path = VMCTL_ARGV ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf",
                                             "/etc/host.conf", "/etc/gai.conf");
       *path != NULL; path++)
    vmctl_jail_add (jail, "--ro-bind-try", *path, *path, NULL);
  vmctl_jail_pass_fd (jail, control);
  vmctl_jail_pass_fd (jail, uplink);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-gateway"), error);
}

VmctlGateway *
vmctl_gateway_start (int card, GPtrArray *jails, GMainContext *context, GError **error)
{
  vmctl_autofd int control = -1;
  vmctl_autofd int their_control = -1;
  vmctl_autofd int inner = -1;
  vmctl_autofd int outer = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &control, &their_control, error)
      || !vmctl_socket_pair (SOCK_SEQPACKET, &inner, &outer, error)
      || !start_guest_side (card, inner, jails, error)
      || !start_outside (their_control, outer, jails, error))
    return NULL;

  VmctlGateway *gateway = g_new0 (VmctlGateway, 1);

  gateway->control = g_steal_fd (&control);
  gateway->watch = vmctl_watch_fd (context, gateway->control, G_IO_IN, on_message, gateway);
  return gateway;
}

void
vmctl_gateway_free (VmctlGateway *gateway)
{
  vmctl_clear_source (&gateway->watch);
  vmctl_close (&gateway->control);
  g_free (gateway);
}

void
vmctl_gateway_set_log (VmctlGateway *gateway, VmctlGatewayLogFunc log, gpointer data)
{
  gateway->log = log;
  gateway->log_data = data;
}

gboolean
vmctl_gateway_apply (VmctlGateway *gateway, JsonObject *network, int capture, GError **error)
{
  g_autoptr (JsonObject) request = json_object_new ();
  gint64 deadline = vmctl_deadline (REQUEST_SECONDS);
  gboolean done = FALSE;

  for (const char *const *key = VMCTL_ARGV ("rules", "proxies", "amend");
       network != NULL && *key != NULL; key++)
    if (json_object_has_member (network, *key))
      json_object_set_member (request, *key, json_object_dup_member (network, *key));

  gboolean alive = vmctl_message_send (gateway->control, request, &capture, capture >= 0, error);

  while (alive && !done && g_get_monotonic_time () < deadline)
    alive = receive (gateway, deadline, &done, error);
  if (!alive)
    g_prefix_error (error, "can't reach the gateway: ");
  return alive && (done || vmctl_fail (error, TIMED_OUT, "the gateway did not answer in time"));
}
