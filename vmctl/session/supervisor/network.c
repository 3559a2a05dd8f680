/* A session's network: its policy, its published ports, and what is logged of both. */
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "net/denials.h"
#include "net/secret.h"
#include "session/supervisor/supervisor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

typedef struct
{
  Supervisor *supervisor;
  int listener;
  GSource *watch;
  guint16 host_port;
  guint16 port;
} Port;

static void
free_port (gpointer data)
{
  Port *port = data;

  vmctl_clear_source (&port->watch);
  vmctl_close (&port->listener);
  g_free (port);
}

static void
log_entry (JsonObject *entry, gpointer data)
{
  Supervisor *supervisor = data;

  if (supervisor->log == NULL)
    return;
  vmctl_log_write (supervisor->log, vmctl_json_string (entry, "type"), entry);
  vmctl_denials_note (supervisor->denials, entry);
  if (vmctl_json_string (entry, "limit") != NULL)
    supervisor_warn (supervisor,
                     "the session used up its --net-quota, and could reach nothing from then on");
  if (vmctl_json_string (entry, "flag") != NULL)
    supervisor_warn (supervisor,
                     "a request to %s carried %s%s; `vmctl session log --type http` lists them",
                     vmctl_json_string (entry, "host"), vmctl_json_string (entry, "flag"),
                     vmctl_json_bool (entry, "refused") ? ", and was refused" : "");
  login_note (supervisor, entry);
}

void
network_init (Supervisor *supervisor)
{
  supervisor->ports = g_ptr_array_new_with_free_func (free_port);
  supervisor->denials = json_array_new ();
  supervisor->inbound = vmctl_tally_new (log_entry, supervisor, TRUE);
}

static gboolean
on_connection (int listener, GIOCondition condition, gpointer data)
{
  const Port *port = data;
  int fd = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (fd < 0)
    return G_SOURCE_CONTINUE;
  setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int));

  gboolean passed = vmctl_channel_connect (port->supervisor->channel, port->port, fd);

  vmctl_tally_add (port->supervisor->inbound,
                   &(VmctlEvent){ "inbound", "localhost", port->port, "tcp", passed,
                                  .reason = passed ? NULL : "too many connections are open" },
                   1, 0, 0);
  return G_SOURCE_CONTINUE;
}

static JsonObject *
describe_port (const Port *port)
{
  JsonObject *object = json_object_new ();

  json_object_set_int_member (object, "host", port->host_port);
  json_object_set_int_member (object, "guest", port->port);
  return object;
}

void
network_describe (Supervisor *supervisor, JsonObject *record)
{
  JsonArray *ports = json_array_new ();

  for (guint i = 0; i < supervisor->ports->len; i++)
    json_array_add_object_element (ports, describe_port (supervisor->ports->pdata[i]));
  json_object_set_array_member (record, "ports", ports);
  json_object_set_array_member (record, "denied", json_array_ref (supervisor->denials));
}

static void
log_port (const Port *port, const char *type)
{
  g_autoptr (JsonObject) entry = json_object_new ();

  json_object_set_int_member (entry, "host_port", port->host_port);
  json_object_set_int_member (entry, "port", port->port);
  vmctl_log_write (port->supervisor->log, type, entry);
}

static void
open_port (gpointer data, gpointer unused)
{
  Port *port = data;

  port->watch = vmctl_watch_fd (NULL, port->listener, G_IO_IN, on_connection, port);
  log_port (port, "publish");
}

void
network_publish (Supervisor *supervisor, VmctlMessage *request)
{
  Port *port = g_new0 (Port, 1);
  struct sockaddr_in address = { 0 };

  port->supervisor = supervisor;
  port->listener = vmctl_message_steal_fd (request, 0);
  getsockname (port->listener, (struct sockaddr *) &address, &(socklen_t){ sizeof address });
  port->host_port = ntohs (address.sin_port);
  port->port = (guint16) vmctl_json_int (request->body, "port");
  g_ptr_array_add (supervisor->ports, port);
  if (supervisor->log != NULL)
    open_port (port, NULL);
}

/* The number is the host's port or, failing that, the guest's. */
gboolean
network_unpublish (Supervisor *supervisor, gint64 number, GError **error)
{
  guint before = supervisor->ports->len;

  for (int pass = 0; pass < 2 && supervisor->ports->len == before; pass++)
    for (guint i = before; i-- > 0;)
      {
        const Port *port = supervisor->ports->pdata[i];

        if ((pass == 0 ? port->host_port : port->port) == number)
          {
            log_port (port, "unpublish");
            g_ptr_array_remove_index (supervisor->ports, i);
          }
      }
  return supervisor->ports->len < before
         || vmctl_fail (error, NOT_FOUND,
                        "port %" G_GINT64_FORMAT
                        " is not published\n`vmctl session show` lists those that are.",
                        number);
}

static void
log_policy (Supervisor *supervisor, JsonObject *network)
{
  g_autoptr (JsonObject) entry = json_object_new ();

  json_object_set_member (entry, "rules", json_object_dup_member (network, "rules"));
  vmctl_log_write (supervisor->log, "policy", entry);

  JsonArray *secrets = vmctl_json_array (network, "secrets");

  for (guint i = 0; i < json_array_get_length (secrets); i++)
    {
      g_autoptr (JsonObject) secret =
          vmctl_secret_describe (json_array_get_object_element (secrets, i));

      vmctl_log_write (supervisor->log, "secret", secret);
    }
}

gboolean
network_start (Supervisor *supervisor, JsonObject *network, GError **error)
{
  if (supervisor->capture >= 0 && ftruncate (supervisor->capture, 0) < 0)
    return vmctl_fail_errno (error, "can't empty the capture file");
  log_policy (supervisor, network);
  vmctl_machine_log_network (supervisor->machine, log_entry, supervisor);
  g_ptr_array_foreach (supervisor->ports, open_port, NULL);
  return vmctl_machine_set_network (supervisor->machine, network, supervisor->capture, error);
}

gboolean
network_amend (Supervisor *supervisor, JsonObject *network, GError **error)
{
  if (network != NULL)
    log_policy (supervisor, network);
  vmctl_tally_flush (supervisor->inbound);
  return vmctl_machine_set_network (supervisor->machine, network, -1, error);
}

void
network_finish (Supervisor *supervisor)
{
  g_autoptr (JsonObject) closing = json_object_new ();

  json_object_set_boolean_member (closing, "closing", TRUE);
  vmctl_tally_flush (supervisor->inbound);
  vmctl_machine_set_network (supervisor->machine, closing, -1, NULL);
}

void
network_close_ports (Supervisor *supervisor)
{
  for (guint i = 0; i < supervisor->ports->len; i++)
    {
      Port *port = supervisor->ports->pdata[i];

      vmctl_clear_source (&port->watch);
      vmctl_close (&port->listener);
    }
}
