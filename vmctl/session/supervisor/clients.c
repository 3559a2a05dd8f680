/* Serves the session's socket. */
#include "session/supervisor/clients.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "history/record.h"
#include "session/link.h"

#include <sys/socket.h>

struct Clients
{
  Ledger *ledger;
  GPtrArray *trace;
  CarryOutFunc carry_out;
  gpointer data;
  GPtrArray *all;
  int listener;
  GSource *watch;
  Commands *commands;
  VmctlChannel *channel;
};

typedef enum
{
  ROLE_NONE, /* The client has no command yet, or only waits for the session's end. */
  ROLE_OWNER,
  ROLE_EXEC,
  ROLE_ATTACHED,
} Role;

typedef struct
{
  Clients *clients;
  int socket;
  GSource *watch;
  Role role;
  gboolean wants_trace; /* The client started the session, or is stopping it. */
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

static void
send_answer (Client *client, VmctlAnswer answer)
{
  const VmctlSessionStart *start = &client->clients->ledger->record.start;

  answer.id = start->id;
  answer.raw_terminal = start->settings.raw_terminal;
  answer.trace = client->wants_trace ? client->clients->trace : NULL;
  vmctl_send (client->socket, &vmctl_answer_type, &answer, NULL, 0, NULL);
  if (client->wants_trace)
    g_ptr_array_set_size (answer.trace, 0);
}

static void
on_exec_done (int status, const GError *error, gpointer data)
{
  Client *client = data;

  /* The session is ending, and the client will hear of that. */
  if (vmctl_error_is (error, CONNECTION_CLOSED))
    return;
  send_answer (client,
               (VmctlAnswer){ .status = status, .failure = error != NULL ? error->message : NULL });
  g_ptr_array_remove (client->clients->all, client);
}

static gboolean
attach (Client *client, VmctlMessage *message, GError **error)
{
  Clients *clients = client->clients;
  const OwnCommand *own = commands_get_own (clients->commands);

  if (own->console == NULL)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "the session was not started with --detach, so its command belongs to "
                       "another terminal\nOpen a shell beside it: vmctl session exec %s -- bash",
                       clients->ledger->record.start.settings.name);

  for (guint i = clients->all->len; i-- > 0;)
    {
      Client *other = clients->all->pdata[i];

      if (other->role == ROLE_ATTACHED)
        {
          send_answer (other,
                       (VmctlAnswer){ .failure = "another terminal has attached to the session" });
          g_ptr_array_remove_index (clients->all, i);
        }
    }
  client->role = ROLE_ATTACHED;
  client->process = own->process;
  console_attach (own->console, vmctl_message_steal_fd (message, 0),
                  vmctl_message_steal_fd (message, 1));
  commands_resize (clients->commands, client->process, message->value);
  return TRUE;
}

/* For the orders that get an answer. */
static gboolean
obey (Client *client, VmctlMessage *message, GError **error)
{
  Clients *clients = client->clients;
  Ledger *ledger = clients->ledger;
  const VmctlOrder *order = message->value;

  if (ledger->reason != VMCTL_END_NONE)
    return vmctl_fail (error, NOT_CONNECTED, "the session is ending");
  if (client->role == ROLE_NONE && order->op == VMCTL_ORDER_ATTACH)
    return attach (client, message, error);
  if (client->role != ROLE_NONE || order->op != VMCTL_ORDER_EXEC)
    return clients->carry_out (message, clients->data, error)
           && ((order->op == VMCTL_ORDER_SYNC && ledger->save_timer == 0)
               || ledger_save (ledger, error));
  if (order->ssh)
    ledger_log (ledger, VMCTL_EVENT_SSH, .detail = order->detail);
  client->role = ROLE_EXEC;
  client->process = commands_exec (clients->commands, message, on_exec_done, client);
  return TRUE;
}

static void
drop (Client *client)
{
  Clients *clients = client->clients;

  if (client->role == ROLE_OWNER)
    ledger_end (clients->ledger, VMCTL_END_STOP, NULL);
  else if (client->role == ROLE_ATTACHED)
    console_detach (commands_get_own (clients->commands)->console);
  else if (client->role == ROLE_EXEC)
    {
      vmctl_channel_signal (clients->channel, client->process, SIGHUP);
      vmctl_channel_forget (clients->channel, client->process);
    }
  g_ptr_array_remove (clients->all, client);
}

static gboolean
on_order (int fd, GIOCondition condition, gpointer data)
{
  Client *client = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlMessage) message = vmctl_receive (fd, &vmctl_order_type, 0, NULL, &error);
  const VmctlOrder *order = message != NULL ? message->value : NULL;

  if (vmctl_error_is (error, INVALID_DATA))
    {
      vmctl_error_append (&error, "The session may have been started by another version of vmctl.");
      vmctl_send_error (fd, error);
    }
  else if (order == NULL)
    drop (client);
  else if (order->op == VMCTL_ORDER_STOP)
    {
      client->wants_trace = TRUE;
      ledger_end (client->clients->ledger, VMCTL_END_STOP, NULL);
    }
  else if (client->role != ROLE_NONE && order->op == VMCTL_ORDER_SIGNAL)
    vmctl_channel_signal (client->clients->channel, client->process, order->signal);
  else if (client->role != ROLE_NONE && order->op == VMCTL_ORDER_RESIZE)
    commands_resize (client->clients->commands, client->process, order);
  else if (obey (client, message, &error))
    send_answer (client, (VmctlAnswer){ 0 });
  else
    vmctl_send_error (fd, error);
  return G_SOURCE_CONTINUE;
}

static Client *
add_client (Clients *clients, int socket)
{
  Client *client = g_memdup2 (&(Client){ clients, socket }, sizeof (Client));

  client->watch = vmctl_watch_fd (NULL, socket, G_IO_IN, on_order, client);
  g_ptr_array_add (clients->all, client);
  return client;
}

static gboolean
on_connection (int fd, GIOCondition condition, gpointer clients)
{
  int socket = accept4 (fd, NULL, NULL, SOCK_CLOEXEC);

  if (socket >= 0)
    add_client (clients, socket);
  return G_SOURCE_CONTINUE;
}

Clients *
clients_listen (Ledger *ledger, GPtrArray *trace, CarryOutFunc carry_out, gpointer data,
                GError **error)
{
  int listener = vmctl_message_listen (ledger->dir, VMCTL_SESSION_SOCKET, error);

  if (listener < 0)
    return NULL;
  return g_memdup2 (&(Clients){ ledger, trace, carry_out, data,
                                g_ptr_array_new_with_free_func (free_client), listener },
                    sizeof (Clients));
}

void
clients_serve (Clients *clients, int owner, Commands *commands, VmctlChannel *channel)
{
  Client *client = add_client (clients, owner);

  clients->commands = commands;
  clients->channel = channel;
  client->role = commands_get_own (commands)->console != NULL ? ROLE_NONE : ROLE_OWNER;
  client->process = commands_get_own (commands)->process;
  client->wants_trace = TRUE;
  send_answer (client, (VmctlAnswer){ 0 });
  clients->watch = vmctl_watch_fd (NULL, clients->listener, G_IO_IN, on_connection, clients);
}

void
clients_stop_listening (Clients *clients)
{
  g_autofree char *path = vmctl_path (clients->ledger->dir, VMCTL_SESSION_SOCKET);

  unlink (path);
  vmctl_clear_source (&clients->watch);
  vmctl_close (&clients->listener);
}

void
clients_dismiss (Clients *clients)
{
  const Ledger *ledger = clients->ledger;

  VMCTL_FOREACH (Client, client, clients->all)
    {
      const char *failure = ledger->failure != NULL ? ledger->failure->message : NULL;

      if (client->role == ROLE_EXEC && failure == NULL && ledger->status != VMCTL_EXIT_TIMEOUT)
        failure = "the session ended before the command did";
      send_answer (
          client,
          (VmctlAnswer){ .status = ledger->status, .failure = failure, .session_ended = TRUE });
    }
  g_ptr_array_set_size (clients->all, 0);
}
