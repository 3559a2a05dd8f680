/* vmctl-injector: takes secrets from the machine, and connections from the gateway. */
#include "base/fd.h"
#include "base/json.h"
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
injector_log (const Route *route, JsonObject *entry)
{
  g_autoptr (JsonObject) whole = vmctl_json_new ("type", "http");

  json_object_set_string_member (whole, "host", route->host);
  json_object_set_int_member (whole, "port", route->port);
  vmctl_json_update (whole, entry);
  if (!vmctl_message_send_patiently (route->injector->control, whole))
    exit (1);
}

static Route *
find_route (Injector *injector, JsonObject *destination, gboolean make)
{
  const char *host = vmctl_json_string (destination, "host");
  guint16 port = (guint16) vmctl_json_int (destination, "port");
  g_autofree char *key = vmctl_host_with_port (host, port);
  Route *route = g_hash_table_lookup (injector->routes, key);

  if (route == NULL && make)
    {
      route =
          g_memdup2 (&(Route){ injector, g_strdup (host), port, secrets_new () }, sizeof (Route));
      g_hash_table_insert (injector->routes, g_steal_pointer (&key), route);
    }
  return route;
}

static void
add_route (Injector *injector, JsonObject *destination, GTlsCertificate *certificate)
{
  Route *route = find_route (injector, destination, TRUE);

  route->has_guest_login |= vmctl_json_bool (destination, "guest_login");
  /* A program that is running may have read the trusted CAs already, so the first one stays. */
  if (route->certificate == NULL)
    route->certificate = g_object_ref (certificate);
}

static void
add_secret (Injector *injector, JsonObject *object)
{
  JsonArray *destinations = vmctl_json_array (object, "destinations");
  g_autofree char *name = vmctl_json_dup_bytes (object, "name");
  g_autofree char *value = vmctl_json_dup_bytes (object, "value");
  char *stand_in = vmctl_json_dup_bytes (object, "stand_in");

  g_ptr_array_add (injector->stand_ins, stand_in);
  for (guint i = 0; i < json_array_get_length (destinations); i++)
    secrets_add (
        find_route (injector, json_array_get_object_element (destinations, i), TRUE)->secrets, name,
        value, stand_in,
        vmctl_json_bool (object, "read_only") ? SECRET_FOR_READING : SECRET_FOR_ALL);
}

static void
apply (Injector *injector, JsonObject *request, GTlsCertificate *certificate)
{
  JsonArray *watched = vmctl_json_array (request, "watched");
  JsonArray *secrets = vmctl_json_array (request, "secrets");

  for (guint i = 0; i < json_array_get_length (watched); i++)
    add_route (injector, json_array_get_object_element (watched, i), certificate);
  for (guint i = 0; i < json_array_get_length (secrets); i++)
    add_secret (injector, json_array_get_object_element (secrets, i));
  if (vmctl_json_object (request, "login") != NULL)
    injector->account = account_new (vmctl_json_object (request, "login"));
  if (vmctl_json_bool (request, "own_only"))
    injector->policy = POLICY_OWN_KEY_ONLY;
  else if (vmctl_json_bool (request, "allow_foreign"))
    injector->policy = POLICY_ALLOW;
}

static void
say_done (gpointer injector)
{
  g_autoptr (JsonObject) done = vmctl_json_new ("op", "done");

  if (!vmctl_message_send_patiently (((Injector *) injector)->control, done))
    exit (1);
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Injector *injector = data;
  g_autoptr (VmctlMessage) request = vmctl_message_receive (fd, 0, NULL, NULL);
  g_autoptr (GError) error = NULL;

  if (request == NULL)
    exit (0);

  const char *pem = vmctl_json_string (request->body, "certificate");
  g_autoptr (GTlsCertificate) certificate =
      pem != NULL ? g_tls_certificate_new_from_pem (pem, -1, &error) : NULL;

  if (certificate != NULL)
    apply (injector, request->body, certificate);
  if (error != NULL)
    {
      g_prefix_error (&error, "GLib has no TLS: sudo apt-get install glib-networking\n");
      vmctl_message_send_error (fd, error);
    }
  else if (injector->account != NULL && vmctl_json_bool (request->body, "closing"))
    grants_close (injector->account, say_done, injector);
  else
    say_done (injector);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_connection (int fd, GIOCondition condition, gpointer injector)
{
  g_autoptr (VmctlMessage) message = vmctl_message_receive (fd, 0, NULL, NULL);
  Route *route =
      message != NULL && message->n_fds == 1 ? find_route (injector, message->body, FALSE) : NULL;

  if (route != NULL)
    peer_accept (route, vmctl_message_steal_fd (message, 0));
  return message != NULL || !(condition & G_IO_HUP);
}

int
main (void)
{
  Injector injector = { .control = VMCTL_JAIL_FIRST_FD, .gateway = VMCTL_JAIL_FIRST_FD + 1 };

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
  g_unix_fd_add (injector.control, G_IO_IN, on_request, &injector);
  g_unix_fd_add (injector.gateway, G_IO_IN, on_connection, &injector);
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
  return 0;
}
