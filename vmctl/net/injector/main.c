/* vmctl-injector: takes rules and secrets from the machine, and connections from the gateway. */
#include "base/fd.h"
#include "base/units.h"
#include "ipc/message.h"
#include "net/injector/injector.h"
#include "sandbox/jail.h"

#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* More than the limits on connections and streams add up to. */
#define MAX_MEMORY (2 * VMCTL_GIB)

/* The injector keeps a watched route's first reference for good. */
static Route *
watch (Injector *injector, const char *host, guint16 port)
{
  Route *route = route_get (injector, host, port);

  if (route->is_watched)
    route_unref (route);
  route->is_watched = TRUE;
  return route;
}

static void
add_secret (Injector *injector, const VmctlSecret *secret)
{
  VmctlRule rule;

  g_ptr_array_add (injector->secrets, vmctl_secret_copy (secret));
  for (GStrv text = secret->hosts; *text != NULL && vmctl_rule_parse (*text, &rule, NULL); text++)
    {
      g_autofree char *host = vmctl_rule_host (&rule);
      Route *route = watch (injector, host, rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT);

      g_ptr_array_add (route->secrets, vmctl_secret_copy (secret));
      if (rule.port == 0 && g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
        g_ptr_array_add (watch (injector, host, VMCTL_HTTP_PORT)->secrets,
                         vmctl_secret_copy (secret));
    }
}

/* Each request has all the rules, and only what is new of the rest. */
static void
apply (Injector *injector, VmctlNetwork *network)
{
  if (injector->authority == NULL)
    {
      injector->authority = g_strdup (network->authority);
      injector->session = g_strdup (network->session);
    }
  vmctl_policy_free (injector->rules);
  injector->rules = vmctl_policy_new ();
  vmctl_policy_apply (injector->rules, &network->gateway);
  VMCTL_FOREACH (VmctlDestination, destination, network->gateway.watched)
    watch (injector, destination->host, destination->port)->has_guest_login |=
        destination->has_guest_login;
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    add_secret (injector, secret);
  if (network->account != NULL)
    injector->account = account_new (g_steal_pointer (&network->account));
  injector->key_policy = network->keys;
  exchanges_review (injector);
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Injector *injector = data;
  g_autoptr (VmctlNetwork) request = vmctl_receive_value (fd, &vmctl_network_type, 0, NULL, NULL);

  if (request == NULL)
    exit (0);
  apply (injector, request);
  if (request->closing)
    exchanges_close_taps (injector);
  if (injector->account != NULL && request->closing)
    grants_close (injector->account);
  else
    vmctl_report_send (&(VmctlJailReport){ NULL });
  return G_SOURCE_CONTINUE;
}

static gboolean
on_gateway (int fd, GIOCondition condition, gpointer injector)
{
  g_autoptr (VmctlMessage) message = vmctl_receive (fd, &vmctl_destination_type, 0, NULL, NULL);

  if (message == NULL)
    return !(condition & G_IO_HUP);

  const VmctlDestination *to = message->value;
  g_autoptr (Route) route = route_get (injector, to->host, to->port);

  if (message->n_fds == 1)
    peer_accept (route, vmctl_message_steal_fd (message, 0));
  else
    {
      g_free (route->dial_failure);
      route->dial_failure = g_strdup (to->failure);
    }
  return G_SOURCE_CONTINUE;
}

int
main (void)
{
  Injector injector = { .gateway = VMCTL_JAIL_FIRST_FD + 1 };

  /* No core dump may hold a key. */
  prctl (PR_SET_DUMPABLE, 0);
  setrlimit (RLIMIT_DATA, &(struct rlimit){ MAX_MEMORY, MAX_MEMORY });
  signal (SIGPIPE, SIG_IGN);
  vmctl_raise_descriptor_limit ();
  injector.rules = vmctl_policy_new ();
  injector.routes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  injector.exchanges = g_hash_table_new (NULL, NULL);
  injector.secrets = vmctl_list_new (&vmctl_secret_type);
  injector.issued = issued_new ();
  injector.talk = talk_new (injector.secrets, vmctl_report_event, NULL);
  /* A new rule must get through however busy the guest keeps this process. The reason for a failed
   * connection must be read before the end of that connection is. */
  g_unix_fd_add_full (G_PRIORITY_HIGH, VMCTL_JAIL_FIRST_FD, G_IO_IN, on_request, &injector, NULL);
  g_unix_fd_add_full (G_PRIORITY_HIGH, injector.gateway, G_IO_IN, on_gateway, &injector, NULL);
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
  return 0;
}
