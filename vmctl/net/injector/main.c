/* vmctl-injector: takes secrets from the machine, and connections from the gateway. */
#include "base/fd.h"
#include "base/units.h"
#include "ipc/message.h"
#include "net/injector/injector.h"
#include "net/rule.h"
#include "sandbox/jail.h"

#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* libsoup queues WebSocket messages without a limit of its own. */
#define MAX_MEMORY VMCTL_GIB

void
injector_log (const Route *route, VmctlEvent *event)
{
  event->host = route->host;
  event->port = route->port;
  vmctl_report_event (event, NULL);
}

static Route *
find_route (Injector *injector, const char *host, guint16 port, gboolean make)
{
  g_autofree char *key = vmctl_host_with_port (host, port);
  Route *route = g_hash_table_lookup (injector->routes, key);

  if (route == NULL && make)
    {
      route = g_memdup2 (
          &(Route){ injector, g_strdup (host), port, vmctl_list_new (&vmctl_secret_type) },
          sizeof (Route));
      g_hash_table_insert (injector->routes, g_steal_pointer (&key), route);
    }
  return route;
}

static void
add_secret (Injector *injector, const VmctlSecret *secret)
{
  VmctlRule rule;

  g_ptr_array_add (injector->stand_ins, g_strdup (secret->stand_in));
  for (GStrv text = secret->hosts; *text != NULL && vmctl_rule_parse (*text, &rule, NULL); text++)
    {
      g_autofree char *host = vmctl_rule_host (&rule);
      Route *route =
          find_route (injector, host, rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT, TRUE);

      g_ptr_array_add (route->secrets, vmctl_secret_copy (secret));
      if (rule.port == 0 && g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
        g_ptr_array_add (find_route (injector, host, VMCTL_HTTP_PORT, TRUE)->secrets,
                         vmctl_secret_copy (secret));
    }
}

static void
apply (Injector *injector, VmctlNetwork *network, GTlsCertificate *certificate)
{
  VMCTL_FOREACH (VmctlDestination, destination, network->gateway.watched)
    {
      Route *route = find_route (injector, destination->host, destination->port, TRUE);

      route->has_guest_login |= destination->has_guest_login;
      /* A running program may have read the trusted CAs already, so the first certificate stays. */
      if (route->certificate == NULL)
        route->certificate = g_object_ref (certificate);
    }
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    add_secret (injector, secret);
  if (network->account != NULL)
    injector->account = account_new (g_steal_pointer (&network->account));
  /* An amendment has the default, and leaves the policy as it is. */
  if (network->keys != VMCTL_KEYS_NO_FOREIGN)
    injector->policy = network->keys;
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Injector *injector = data;
  g_autoptr (VmctlNetwork) request = vmctl_receive_value (fd, &vmctl_network_type, 0, NULL, NULL);
  g_autoptr (GError) error = NULL;

  if (request == NULL)
    exit (0);

  const char *pem = request->certificate;
  g_autoptr (GTlsCertificate) certificate =
      pem != NULL ? g_tls_certificate_new_from_pem (pem, -1, &error) : NULL;

  if (certificate != NULL)
    apply (injector, request, certificate);
  if (error != NULL)
    {
      g_prefix_error (&error, "GLib has no TLS: sudo apt-get install glib-networking\n");
      vmctl_send_error (fd, error);
    }
  else if (injector->account != NULL && request->closing)
    grants_close (injector->account);
  else
    vmctl_report_send (&(VmctlJailReport){ NULL });
  return G_SOURCE_CONTINUE;
}

static gboolean
on_connection (int fd, GIOCondition condition, gpointer injector)
{
  g_autoptr (VmctlMessage) message = vmctl_receive (fd, &vmctl_destination_type, 0, NULL, NULL);
  const VmctlDestination *to = message != NULL && message->n_fds == 1 ? message->value : NULL;
  Route *route = to != NULL ? find_route (injector, to->host, to->port, FALSE) : NULL;

  if (route != NULL)
    peer_accept (route, vmctl_message_steal_fd (message, 0));
  return message != NULL || !(condition & G_IO_HUP);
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
  /* libsoup 3.2 has no other switch for this. */
  g_setenv ("SOUP_FORCE_HTTP1", "1", TRUE);
  injector.routes = g_hash_table_new (g_str_hash, g_str_equal);
  injector.stand_ins = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  injector.issued = issued_new ();
  peers_init (&injector);
  g_unix_fd_add (VMCTL_JAIL_FIRST_FD, G_IO_IN, on_request, &injector);
  g_unix_fd_add (injector.gateway, G_IO_IN, on_connection, &injector);
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
  return 0;
}
