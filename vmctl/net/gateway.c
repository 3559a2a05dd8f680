/* The guest's only neighbour on its segment, as the machine sees it. */
#include "net/gateway.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "ipc/message.h"
#include "net/lookup-files.h"
#include "net/network.h"
#include "net/policy.h"

#include <sys/socket.h>

#define REQUEST_SECONDS 15
#define MAX_BUNDLE (4 << 20)

/* A helper that takes requests, and sends log entries. */
typedef struct
{
  VmctlGateway *gateway;
  int socket;
  GSource *watch;
  guint unanswered;
} Control;

struct VmctlGateway
{
  GPtrArray *jails;
  GMainContext *context;
  Control outside;
  Control injector;
  VmctlLookupFiles *lookup_files;
  VmctlPolicy *policy; /* What it was told, and */
  char *reported;      /* what it last said that it holds. */
  char *extra_cas;
  VmctlGatewayLogFunc log;
  gpointer log_data;
};

/* FALSE if the helper is gone. */
static gboolean
receive (Control *control, gint64 deadline, GError **error)
{
  g_autoptr (VmctlMessage) message = vmctl_message_receive (control->socket, deadline, NULL, error);
  VmctlGateway *gateway = control->gateway;

  if (message == NULL)
    return FALSE;
  if (vmctl_message_is (message, "done") && control->unanswered > 0)
    control->unanswered--;
  if (control == &gateway->outside && vmctl_json_string (message->body, "policy") != NULL)
    {
      g_free (gateway->reported);
      gateway->reported = vmctl_json_dup_bytes (message->body, "policy");
    }
  if (vmctl_json_string (message->body, "type") != NULL && gateway->log != NULL)
    gateway->log (message->body, gateway->log_data);
  return TRUE;
}

static gboolean
on_message (int fd, GIOCondition condition, gpointer control)
{
  /* A request may have taken the message since the context looked. */
  return receive (control, 0, NULL) || !(condition & G_IO_HUP);
}

static gboolean
open_control (VmctlGateway *gateway, Control *control, int *theirs, GError **error)
{
  if (!vmctl_socket_pair (SOCK_SEQPACKET, &control->socket, theirs, error))
    return FALSE;
  control->gateway = gateway;
  control->watch = vmctl_watch_fd (gateway->context, control->socket, G_IO_IN, on_message, control);
  return TRUE;
}

static void
close_control (Control *control)
{
  vmctl_clear_source (&control->watch);
  vmctl_close (&control->socket);
}

/* @fd may be -1. */
static gboolean
ask (Control *control, JsonObject *request, int fd, GError **error)
{
  gint64 deadline = vmctl_deadline (REQUEST_SECONDS);
  gboolean alive = vmctl_message_send (control->socket, request, &fd, fd >= 0, error);

  control->unanswered += alive != FALSE;
  while (alive && control->unanswered > 0 && g_get_monotonic_time () < deadline)
    alive = receive (control, deadline, error);
  if (!alive)
    g_prefix_error (error, "can't reach the gateway: ");
  return alive
         && (control->unanswered == 0
             || vmctl_fail (error, TIMED_OUT, "the gateway did not answer in time"));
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
start_outside (VmctlGateway *gateway, int control, int uplink, GError **error)
{
  VmctlJail *jail = vmctl_jail_new ("the gateway");

  g_ptr_array_add (gateway->jails, jail);
  vmctl_jail_add (jail, "--share-net", NULL);
  vmctl_jail_pass_fd (jail, control);
  vmctl_jail_pass_fd (jail, uplink);
  gateway->lookup_files = vmctl_lookup_files_serve (jail, VMCTL_JAIL_FIRST_FD + 2, error);
  return gateway->lookup_files != NULL
         && vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-gateway"), error);
}

/* Only when it is needed, since most of what it loads is for TLS and HTTP. */
static gboolean
start_injector (VmctlGateway *gateway, JsonObject *login, GError **error)
{
  g_autofree char *login_dir = vmctl_json_dup_bytes (login, "dir");
  g_autoptr (GString) cas = vmctl_read_file (VMCTL_CA_BUNDLE, MAX_BUNDLE, error);
  g_autoptr (JsonObject) introduction = vmctl_json_new ("op", "injector");
  vmctl_autofd int control = -1;
  vmctl_autofd int inner = -1;
  vmctl_autofd int outer = -1;

  if (cas == NULL || !vmctl_socket_pair (SOCK_SEQPACKET, &inner, &outer, error)
      || !open_control (gateway, &gateway->injector, &control, error))
    return FALSE;

  VmctlJail *jail = vmctl_jail_new ("the gateway's key injector");

  g_ptr_array_add (gateway->jails, jail);
  g_string_append_printf (cas, "\n%s", gateway->extra_cas != NULL ? gateway->extra_cas : "");
  vmctl_jail_add_file (jail, VMCTL_INJECTOR_CAS, cas->str, -1);
  /* The user may have logged out since the start looked. */
  if (login_dir != NULL)
    vmctl_jail_add (jail, "--bind-try", login_dir, VMCTL_INJECTOR_LOGIN, NULL);
  vmctl_jail_pass_fd (jail, control);
  vmctl_jail_pass_fd (jail, inner);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-injector"), error)
         && ask (&gateway->outside, introduction, outer, error);
}

VmctlGateway *
vmctl_gateway_start (int card, GPtrArray *jails, GMainContext *context, GError **error)
{
  VmctlGateway *gateway =
      g_memdup2 (&(VmctlGateway){ jails, context, .outside.socket = -1, .injector.socket = -1,
                                  .policy = vmctl_policy_new () },
                 sizeof (VmctlGateway));
  vmctl_autofd int control = -1;
  vmctl_autofd int inner = -1;
  vmctl_autofd int outer = -1;

  if (open_control (gateway, &gateway->outside, &control, error)
      && vmctl_socket_pair (SOCK_SEQPACKET, &inner, &outer, error)
      && start_guest_side (card, inner, jails, error)
      && start_outside (gateway, control, outer, error))
    return gateway;
  vmctl_gateway_free (gateway);
  return NULL;
}

void
vmctl_gateway_free (VmctlGateway *gateway)
{
  close_control (&gateway->outside);
  close_control (&gateway->injector);
  g_clear_pointer (&gateway->lookup_files, vmctl_lookup_files_free);
  vmctl_policy_free (gateway->policy);
  g_free (gateway->reported);
  g_free (gateway->extra_cas);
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
  g_autoptr (JsonObject) policy = json_object_new ();
  g_autoptr (JsonObject) secrets = json_object_new ();

  /* The half that has the network learns which hosts are watched, and never a secret. */
  vmctl_json_copy (policy, network, VMCTL_ARGV ("rules", "proxies", "amend", "quota", "watched"));
  vmctl_policy_apply (gateway->policy, policy);
  vmctl_json_copy (secrets, network,
                   VMCTL_ARGV ("watched", "secrets", "login", "certificate", "own_only",
                               "allow_foreign", "closing"));
  if (gateway->extra_cas == NULL)
    gateway->extra_cas = vmctl_json_dup_bytes (network, "cas");
  if (gateway->injector.socket < 0 && json_object_has_member (secrets, "certificate")
      && !start_injector (gateway, vmctl_json_object (network, "login"), error))
    return FALSE;

  /* A deny must hold even if the guest has got the injector stuck. */
  gboolean injected = gateway->injector.socket < 0 || ask (&gateway->injector, secrets, -1, error);

  return ask (&gateway->outside, policy, capture, injected ? error : NULL) && injected;
}

void
vmctl_gateway_describe (VmctlGateway *gateway, JsonObject *facts)
{
  g_autoptr (JsonObject) nothing = json_object_new ();
  g_autofree char *expected = vmctl_policy_describe (gateway->policy);

  if (ask (&gateway->outside, nothing, -1, NULL))
    json_object_set_string_member (facts, "the gateway's policy",
                                   g_strcmp0 (gateway->reported, expected) == 0 ? "as given"
                                                                                : "another");
}
