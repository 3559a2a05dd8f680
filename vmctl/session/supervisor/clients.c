/* Serves the session's socket, which only its user can reach. session/link.h has the protocol. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "history/record.h"
#include "session/supervisor/supervisor.h"
#include "session/trace.h"

#include <sys/socket.h>

typedef enum
{
  ROLE_NONE, /* Has not said yet, or only waits for the end. */
  ROLE_OWNER,
  ROLE_EXEC,
  ROLE_ATTACHED,
} Role;

typedef struct
{
  Supervisor *supervisor;
  int socket;
  GSource *watch;
  Role role;
  gboolean wants_trace;
  guint32 process;
} Client;

static void
free_client (gpointer data)
{
  Client *client = data;

  vmctl_clear_source (&client->watch);
  vmctl_close (&client->socket);
  g_free (client);
}

/* For a client that starts or stops the session; each mark once. */
static void
add_trace (Client *client, JsonObject *message)
{
  JsonArray *trace = json_array_new ();

  if (client->wants_trace)
    vmctl_trace_move (trace, client->supervisor->trace);
  json_object_set_array_member (message, "trace", trace);
}

static void
send_started (Client *client)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "started");

  json_object_set_string_member (message, "id", client->supervisor->id);
  json_object_set_boolean_member (message, "raw_terminal",
                                  vmctl_json_bool (client->supervisor->record, "raw_terminal"));
  add_trace (client, message);
  vmctl_message_send (client->socket, message, NULL, 0, NULL);
}

static void
send_exit (Client *client, int status, const char *failure, gboolean session_ended)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "exit");

  json_object_set_int_member (message, "status", status);
  vmctl_json_set_bytes (message, "failure", failure);
  json_object_set_boolean_member (message, "session_ended", session_ended);
  add_trace (client, message);
  vmctl_message_send (client->socket, message, NULL, 0, NULL);
}

void
clients_take_streams (VmctlMessage *request, int *streams)
{
  for (guint i = 0; i < 3; i++)
    streams[i] = vmctl_message_steal_fd (
        request, (guint) vmctl_json_int (request->body, "first_stream") + i);
}

static void
on_exec_done (int status, const GError *error, gpointer data)
{
  Client *client = data;

  /* The session is ending, and the client will hear of that. */
  if (vmctl_error_is (error, CONNECTION_CLOSED))
    return;
  send_exit (client, status, error != NULL ? error->message : NULL, FALSE);
  g_ptr_array_remove (client->supervisor->clients, client);
}

static void
start_exec (Client *client, VmctlMessage *request)
{
  int streams[3];

  clients_take_streams (request, streams);
  client->role = ROLE_EXEC;
  client->process =
      supervisor_exec (client->supervisor, request->body, streams, on_exec_done, client);
  send_started (client);
}

static void
resize (Client *client, JsonObject *request)
{
  gint64 rows = vmctl_json_int (request, "rows");
  gint64 columns = vmctl_json_int (request, "columns");

  if (rows <= 0 || columns <= 0)
    return;
  vmctl_channel_resize (client->supervisor->channel, client->process, (guint) rows,
                        (guint) columns);
  audit_resize (client->supervisor->audit, client->process, (guint) rows, (guint) columns);
}

static gboolean
attach (Client *client, VmctlMessage *request, GError **error)
{
  Supervisor *supervisor = client->supervisor;

  if (supervisor->console == NULL)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "the session was not started with --detach, so its command belongs to "
                       "another terminal\nOpen a shell beside it: vmctl session exec %s -- bash",
                       vmctl_json_string (supervisor->record, "name"));

  for (guint i = supervisor->clients->len; i-- > 0;)
    {
      Client *other = supervisor->clients->pdata[i];

      if (other->role == ROLE_ATTACHED)
        {
          send_exit (other, 0, "another terminal has attached to the session", FALSE);
          g_ptr_array_remove_index (supervisor->clients, i);
        }
    }
  client->role = ROLE_ATTACHED;
  client->process = supervisor->process;
  console_attach (supervisor->console, vmctl_message_steal_fd (request, 0),
                  vmctl_message_steal_fd (request, 1));
  resize (client, request->body);
  send_started (client);
  return TRUE;
}

static gboolean
carry_out (Supervisor *supervisor, VmctlMessage *request, GError **error)
{
  if (vmctl_message_is (request, "publish"))
    {
      network_publish (supervisor, request);
      return TRUE;
    }
  if (vmctl_message_is (request, "check"))
    {
      drift_check (supervisor);
      return TRUE;
    }
  if (vmctl_message_is (request, "screenshot") && request->n_fds == 1)
    return display_take_screenshot (supervisor, request->fds[0], error);
  if (vmctl_message_is (request, "unpublish"))
    return network_unpublish (supervisor, vmctl_json_int (request->body, "port"), error);
  if (vmctl_message_is (request, "amend") || vmctl_message_is (request, "sync"))
    return network_amend (supervisor, vmctl_json_object (request->body, "network"), error);
  return vmctl_fail (
      error, NOT_SUPPORTED,
      "the session does not know this request\nIt was started by another version of vmctl.");
}

static gboolean
serve (Client *client, VmctlMessage *request, GError **error)
{
  Supervisor *supervisor = client->supervisor;

  client->wants_trace |= vmctl_message_is (request, "stop");
  if (vmctl_message_is (request, "stop"))
    supervisor_end (supervisor, "stop", NULL);
  else if (client->role != ROLE_NONE && vmctl_message_is (request, "signal"))
    vmctl_channel_signal (supervisor->channel, client->process,
                          (int) vmctl_json_int (request->body, "signal"));
  else if (client->role != ROLE_NONE && vmctl_message_is (request, "resize"))
    resize (client, request->body);
  else if (supervisor->reason != NULL)
    return vmctl_fail (error, NOT_CONNECTED, "the session is ending");
  else if (client->role == ROLE_NONE && vmctl_message_is (request, "exec"))
    start_exec (client, request);
  else if (client->role == ROLE_NONE && vmctl_message_is (request, "attach"))
    return attach (client, request, error);
  else if (carry_out (supervisor, request, error)
           && supervisor_save_record (supervisor, supervisor->record, error))
    send_started (client);
  else
    return FALSE;
  return TRUE;
}

static void
drop (Client *client)
{
  Supervisor *supervisor = client->supervisor;

  if (client->role == ROLE_OWNER)
    supervisor_end (supervisor, "stop", NULL);
  else if (client->role == ROLE_ATTACHED)
    console_detach (supervisor->console);
  else if (client->role == ROLE_EXEC)
    {
      vmctl_channel_signal (supervisor->channel, client->process, SIGHUP);
      vmctl_channel_forget (supervisor->channel, client->process);
    }
  g_ptr_array_remove (supervisor->clients, client);
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Client *client = data;
  g_autoptr (VmctlMessage) request = vmctl_message_receive (fd, 0, NULL, NULL);
  g_autoptr (GError) error = NULL;

  if (request == NULL)
    drop (client);
  else if (!serve (client, request, &error))
    vmctl_message_send_error (fd, error);
  return G_SOURCE_CONTINUE;
}

static Client *
add_client (Supervisor *supervisor, int socket)
{
  Client *client = g_new0 (Client, 1);

  client->supervisor = supervisor;
  client->socket = socket;
  client->watch = vmctl_watch_fd (NULL, socket, G_IO_IN, on_request, client);
  g_ptr_array_add (supervisor->clients, client);
  return client;
}

static gboolean
on_connection (int fd, GIOCondition condition, gpointer supervisor)
{
  int socket = accept4 (fd, NULL, NULL, SOCK_CLOEXEC);

  if (socket >= 0)
    add_client (supervisor, socket);
  return G_SOURCE_CONTINUE;
}

gboolean
clients_listen (Supervisor *supervisor, GError **error)
{
  supervisor->clients = g_ptr_array_new_with_free_func (free_client);
  supervisor->listener = vmctl_message_listen (supervisor->dir, VMCTL_SESSION_SOCKET, error);
  return supervisor->listener >= 0;
}

/* Others have been able to connect for a while, but are served only now that the command runs. */
void
clients_add_owner (Supervisor *supervisor, int socket)
{
  Client *owner = add_client (supervisor, socket);

  owner->role = supervisor->console != NULL ? ROLE_NONE : ROLE_OWNER;
  owner->process = supervisor->process;
  owner->wants_trace = TRUE;
  send_started (owner);
  supervisor->listening =
      vmctl_watch_fd (NULL, supervisor->listener, G_IO_IN, on_connection, supervisor);
}

void
clients_close_door (Supervisor *supervisor)
{
  g_autofree char *path =
      supervisor->listener >= 0 ? vmctl_path (supervisor->dir, VMCTL_SESSION_SOCKET) : NULL;

  if (path != NULL)
    unlink (path);
  vmctl_clear_source (&supervisor->listening);
  vmctl_close (&supervisor->listener);
}

void
clients_dismiss (Supervisor *supervisor)
{
  for (guint i = 0; supervisor->clients != NULL && i < supervisor->clients->len; i++)
    {
      Client *client = supervisor->clients->pdata[i];
      const char *failure = supervisor->failure != NULL ? supervisor->failure->message : NULL;

      if (client->role == ROLE_EXEC && failure == NULL && supervisor->status != VMCTL_EXIT_TIMEOUT)
        failure = "the session ended before the command did";
      send_exit (client, supervisor->status, failure, TRUE);
    }
  g_clear_pointer (&supervisor->clients, g_ptr_array_unref);
}
