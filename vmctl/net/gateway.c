/* The guest's only neighbour on its segment, as the machine sees it. */
#include "net/gateway.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "ipc/message.h"
#include "net/compose.h"
#include "net/lookup-files.h"
#include "net/policy.h"

#include <sys/socket.h>

#define REQUEST_SECONDS 15
#define MAX_BUNDLE (4 << 20)
/* Beyond this many events of the gateway's, a guest might be using its calls to fill the log. */
#define MAX_HURRIED 20000

/* A helper that takes requests, and reports events. */
typedef struct
{
  VmctlGateway *gateway;
  VmctlReporter reporter;
  int socket;
  GSource *watch;
  guint unanswered;
  guint64 events;
} Control;

struct VmctlGateway
{
  GPtrArray *jails;
  GMainContext *context;
  Control outside;
  Control injector;
  VmctlLookupFiles *lookup_files;
  VmctlPolicy *policy;   /* What the outside jail was told. */
  char *reported;        /* The policy that the outside jail last said it holds. */
  VmctlNetwork *lasting; /* What a whole network says for the rest of the session, or NULL. */
  VmctlReportFunc log;
  gpointer log_data;
};

/* The gateway logs connections in batches. One that spanned two tool calls would not tell which of
 * them a connection followed, so each call and each result ends the batches. Nothing waits for it.
 */
static void
end_batches (Control *outside, const VmctlEvent *event)
{
  if (event->type == VMCTL_EVENT_TALK
      && (event->role == VMCTL_ROLE_CALL || event->role == VMCTL_ROLE_RESULT)
      && outside->unanswered == 0 && outside->events < MAX_HURRIED
      && vmctl_send (outside->socket, &vmctl_gateway_request_type, &(VmctlGatewayRequest){ 0 },
                     NULL, 0, NULL))
    outside->unanswered++;
}

/* FALSE if the helper is gone, or has sent what it may not. */
static gboolean
receive (Control *control, gint64 deadline, GError **error)
{
  g_autoptr (VmctlJailReport) report =
      vmctl_report_receive (control->socket, control->reporter, deadline, error);
  VmctlGateway *gateway = control->gateway;

  if (report == NULL)
    return FALSE;
  if (report->event == NULL && control->unanswered > 0)
    control->unanswered--;
  if (control == &gateway->outside && report->policy != NULL)
    {
      g_free (gateway->reported);
      gateway->reported = g_strdup (report->policy);
    }
  control->events += report->event != NULL;
  if (report->event != NULL)
    end_batches (&gateway->outside, report->event);
  if (report->event != NULL && gateway->log != NULL)
    gateway->log (report->event, gateway->log_data);
  return TRUE;
}

static gboolean
on_message (int fd, GIOCondition condition, gpointer control)
{
  /* A request may have taken the message since the context looked. */
  return receive (control, 0, NULL) || !(condition & G_IO_HUP);
}

static gboolean
open_control (Control *control, int *theirs, GError **error)
{
  if (!vmctl_socket_pair (SOCK_SEQPACKET, &control->socket, theirs, error))
    return FALSE;
  control->watch =
      vmctl_watch_fd (control->gateway->context, control->socket, G_IO_IN, on_message, control);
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
ask (Control *control, const VmctlType *type, gconstpointer request, int fd, GError **error)
{
  gint64 deadline = vmctl_deadline (REQUEST_SECONDS);
  gboolean alive = vmctl_send (control->socket, type, request, &fd, fd >= 0, error);

  control->unanswered += alive != FALSE;
  while (alive && control->unanswered > 0 && g_get_monotonic_time () < deadline)
    alive = receive (control, deadline, error);
  if (!alive)
    g_prefix_error (error, "can't reach the gateway: ");
  return alive
         && (control->unanswered == 0
             || vmctl_fail (error, TIMED_OUT, "the gateway did not answer in time"));
}

/* A new jail, not yet started, whose first descriptors are @first and @second. */
static VmctlJail *
add_jail (VmctlGateway *gateway, const char *label, int first, int second)
{
  VmctlJail *jail = vmctl_jail_new (label);

  g_ptr_array_add (gateway->jails, jail);
  vmctl_jail_pass_fd (jail, first);
  vmctl_jail_pass_fd (jail, second);
  return jail;
}

static gboolean
start_halves (VmctlGateway *gateway, int card, GError **error)
{
  vmctl_autofd int control = -1;
  vmctl_autofd int inner = -1;
  vmctl_autofd int outer = -1;

  if (!open_control (&gateway->outside, &control, error)
      || !vmctl_socket_pair (SOCK_SEQPACKET, &inner, &outer, error))
    return FALSE;

  VmctlJail *jail = add_jail (gateway, "the gateway's guest side", card, inner);

  vmctl_jail_add (jail, "--size", "65536", "--tmpfs", "/run", NULL);
  if (!vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-segment"), error))
    return FALSE;
  jail = add_jail (gateway, "the gateway", control, outer);
  vmctl_jail_add (jail, "--share-net", NULL);
  gateway->lookup_files = vmctl_lookup_files_serve (jail, VMCTL_JAIL_FIRST_FD + 2, error);
  return gateway->lookup_files != NULL
         && vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-gateway"), error);
}

/* The injector starts only once it is needed, since that takes time. */
static gboolean
start_injector (VmctlGateway *gateway, const VmctlAccount *account, GError **error)
{
  g_autoptr (GString) cas = vmctl_read_file (VMCTL_CA_BUNDLE, MAX_BUNDLE, error);
  vmctl_autofd int control = -1;
  vmctl_autofd int inner = -1;
  vmctl_autofd int outer = -1;

  if (cas == NULL || !vmctl_socket_pair (SOCK_SEQPACKET, &inner, &outer, error)
      || !open_control (&gateway->injector, &control, error))
    return FALSE;

  VmctlJail *jail = add_jail (gateway, "the gateway's key injector", control, inner);

  g_string_append_printf (cas, "\n%s", gateway->lasting->cas != NULL ? gateway->lasting->cas : "");
  vmctl_jail_add_file (jail, VMCTL_INJECTOR_CAS, cas->str, -1);
  /* The user may have logged out since the session's start found the login. */
  if (account != NULL && account->dir != NULL)
    vmctl_jail_add (jail, "--bind-try", account->dir, VMCTL_INJECTOR_LOGIN, NULL);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-injector"), error)
         && ask (&gateway->outside, &vmctl_gateway_request_type,
                 &(VmctlGatewayRequest){ .brings_injector = TRUE }, outer, error);
}

/* The injector has no use for the proxies' passwords, or for the guest's files. */
static gboolean
tell_injector (VmctlGateway *gateway, const VmctlNetwork *network, GError **error)
{
  g_autoptr (GPtrArray) rules = vmctl_policy_list_rules (gateway->policy);
  VmctlNetwork told = { { rules, .watched = network->gateway.watched,
                          .mandate = vmctl_policy_get_mandate (gateway->policy) },
                        network->secrets,
                        network->account,
                        gateway->lasting->authority,
                        .keys = gateway->lasting->keys,
                        .closing = network->closing,
                        .session = gateway->lasting->session };

  return ask (&gateway->injector, &vmctl_network_type, &told, -1, error);
}

VmctlGateway *
vmctl_gateway_start (int card, GPtrArray *jails, GMainContext *context, GError **error)
{
  VmctlGateway *gateway = g_new0 (VmctlGateway, 1);

  *gateway = (VmctlGateway){ jails,
                             context,
                             { gateway, VMCTL_REPORTER_GATEWAY, -1 },
                             { gateway, VMCTL_REPORTER_INJECTOR, -1 },
                             .policy = vmctl_policy_new () };
  if (start_halves (gateway, card, error))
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
  g_clear_pointer (&gateway->lasting, vmctl_network_free);
  g_free (gateway);
}

void
vmctl_gateway_set_log (VmctlGateway *gateway, VmctlReportFunc log, gpointer data)
{
  gateway->log = log;
  gateway->log_data = data;
}

gboolean
vmctl_gateway_apply (VmctlGateway *gateway, const VmctlNetwork *given, int capture, GError **error)
{
  g_autoptr (VmctlNetwork) network =
      vmctl_network_copy (given != NULL ? given : &(VmctlNetwork){ 0 });

  vmctl_policy_apply (gateway->policy, &network->gateway);
  if (network->authority != NULL)
    gateway->lasting = vmctl_network_copy (&(VmctlNetwork){ .authority = network->authority,
                                                            .cas = network->cas,
                                                            .keys = network->keys,
                                                            .session = network->session });
  if (gateway->injector.socket < 0
      && (network->gateway.watched->len > 0 || vmctl_policy_has_request_rules (gateway->policy))
      && !start_injector (gateway, network->account, error))
    return FALSE;

  /* A deny must hold even if the guest has got the injector stuck. */
  gboolean injected = gateway->injector.socket < 0 || tell_injector (gateway, network, error);

  return ask (&gateway->outside, &vmctl_gateway_request_type, &network->gateway, capture,
              injected ? error : NULL)
         && injected;
}

void
vmctl_gateway_describe (VmctlGateway *gateway, GHashTable *facts)
{
  g_autofree char *expected = vmctl_policy_describe (gateway->policy);

  if (ask (&gateway->outside, &vmctl_gateway_request_type, &(VmctlGatewayRequest){ 0 }, -1, NULL))
    g_hash_table_insert (
        facts, g_strdup ("the gateway's policy"),
        g_strdup (g_strcmp0 (gateway->reported, expected) == 0 ? "as given" : "another"));
}
