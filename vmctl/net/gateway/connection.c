/* One connection of the guest's: decided, resolved, dialled, and then relayed. */
#include "base/fd.h"
#include "ipc/message.h"
#include "net/gateway/inspector.h"
#include "net/gateway/outside.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#define BLOCK 65536
/* How long a client on port 80 or 443 may be silent before the server is taken to speak first. */
#define SILENCE_MS 2000

/* One direction. Nothing more is read until the pending bytes are sent, which bounds the memory. */
typedef struct
{
  GByteArray *pending;
  gboolean ended;
  gboolean closed;
  guint64 bytes;
} Flow;

typedef struct
{
  Outside *outside;
  gsize id; /* The guest's side chooses ids of 32 bits, and the injector gets higher ones. */
  char *host;
  guint16 port;
  char *rule;
  const char *proxy;
  GList *addresses;
  GCancellable *cancellable;
  Inspector *inspector;
  gboolean answered;
  gboolean diverted;
  gboolean dialled;
  gboolean counted;
  guint silence;
  int guest;
  int server;
  GSource *watches[2];
  GIOCondition watched[2];
  Flow up;
  Flow down;
} Connection;

/* An attempt counts once it is through, or has failed. */
static void
report (Connection *connection, VmctlDecision verdict, const char *reason, const char *fix)
{
  VmctlEvent event = { VMCTL_EVENT_NET,
                       .host = connection->host,
                       .port = connection->port,
                       .protocol = "tcp",
                       .verdict = verdict,
                       .rule = connection->rule,
                       .reason = reason,
                       .fix = fix,
                       .count = !connection->counted || reason != NULL,
                       .bytes_sent = connection->up.bytes,
                       .bytes_received = connection->down.bytes };

  vmctl_tally_add (connection->outside->tally, &event);
  connection->counted = TRUE;
  connection->up.bytes = connection->down.bytes = 0;
}

static void
account (gpointer id, gpointer value, gpointer data)
{
  Connection *connection = value;

  if (connection->up.bytes + connection->down.bytes > 0)
    report (connection, VMCTL_ALLOW, NULL, NULL);
}

static void
free_connection (gpointer data)
{
  Connection *connection = data;

  if (!connection->answered)
    outside_answer (connection->outside, (guint32) connection->id, FALSE, NULL);
  g_cancellable_cancel (connection->cancellable);
  g_clear_handle_id (&connection->silence, g_source_remove);
  vmctl_clear_source (&connection->watches[0]);
  vmctl_clear_source (&connection->watches[1]);
  vmctl_close (&connection->guest);
  vmctl_close (&connection->server);
  g_clear_pointer (&connection->inspector, inspector_free);
  g_resolver_free_addresses (connection->addresses);
  g_byte_array_unref (connection->up.pending);
  g_byte_array_unref (connection->down.pending);
  g_object_unref (connection->cancellable);
  g_free (connection->host);
  g_free (connection->rule);
  g_free (connection);
}

static gboolean
is_injectors (const Connection *connection)
{
  return connection->id > G_MAXUINT32;
}

/* The injector would see only a closed socket, and has a request to answer. */
static void
tell_injector (const Connection *connection, const char *reason, const char *fix)
{
  g_autofree char *failure = fix != NULL
                                 ? g_strdup_printf ("%s; the rule %s would allow that", reason, fix)
                                 : g_strdup (reason);

  vmctl_send (connection->outside->injector, &vmctl_destination_type,
              &(VmctlDestination){ connection->host, connection->port, .failure = failure }, NULL,
              0, NULL);
}

static void
end (Connection *connection, VmctlDecision verdict, const char *reason, const char *fix)
{
  if (reason != NULL && is_injectors (connection))
    tell_injector (connection, reason, fix);
  account (NULL, connection, NULL);
  if (!connection->counted || reason != NULL)
    report (connection, verdict, reason, fix);
  g_hash_table_remove (connection->outside->connections, GSIZE_TO_POINTER (connection->id));
}

static void
set_rule (Connection *connection, const char *rule)
{
  g_free (connection->rule);
  connection->rule = g_strdup (rule);
}

static void
accept_guest (Connection *connection)
{
  if (!connection->answered)
    outside_answer (connection->outside, (guint32) connection->id, TRUE, NULL);
  connection->answered = TRUE;
}

static gboolean on_ready (int fd, GIOCondition condition, gpointer connection);

static void
watch (Connection *connection, int index, int fd, const Flow *from, const Flow *to)
{
  GIOCondition wanted = (!from->ended && from->pending->len == 0 ? G_IO_IN : 0)
                        | (to->pending->len > 0 ? G_IO_OUT : 0);

  if (fd < 0 || wanted == connection->watched[index])
    return;
  vmctl_clear_source (&connection->watches[index]);
  connection->watched[index] = wanted;
  if (wanted != 0)
    connection->watches[index] = vmctl_watch_fd (NULL, fd, wanted, on_ready, connection);
}

static void
fill (Flow *flow, int from, Inspector *inspector, GError **error)
{
  guint8 block[BLOCK];

  if (from < 0 || flow->ended || flow->pending->len > 0)
    return;

  ssize_t count = recv (from, block, sizeof block, MSG_DONTWAIT);

  if (count <= 0)
    flow->ended = count == 0 || (errno != EAGAIN && errno != EINTR);
  else if (inspector != NULL && !inspector_is_done (inspector))
    inspector_feed (inspector, block, (gsize) count, flow->pending, error);
  else
    g_byte_array_append (flow->pending, block, (guint) count);
}

/* If the receiver has gone, @from is shut for reading, so that the sender finds out. */
static void
drain (Outside *outside, Flow *flow, int from, int to)
{
  if (to < 0 || flow->closed)
    return;

  gsize size = MIN (flow->pending->len, outside->quota - outside->spent);
  ssize_t count = size > 0 ? send (to, flow->pending->data, size, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;

  if (count > 0)
    {
      flow->bytes += (guint64) count;
      outside_spend (outside, (guint64) count);
      g_byte_array_remove_range (flow->pending, 0, (guint) count);
    }
  else if (count < 0 && errno != EAGAIN && errno != EINTR)
    {
      g_byte_array_set_size (flow->pending, 0);
      flow->ended = TRUE;
      shutdown (from, SHUT_RD);
    }
  flow->closed = flow->ended && flow->pending->len == 0;
  if (flow->closed)
    shutdown (to, SHUT_WR);
}

static void dial (Connection *connection);

static void
relay (Connection *connection)
{
  g_autoptr (GError) forged = NULL;

  fill (&connection->up, connection->guest, connection->inspector, &forged);
  if (forged != NULL)
    {
      set_rule (connection, NULL);
      end (connection, VMCTL_DENY, forged->message, NULL);
      return;
    }
  if (!connection->dialled && connection->up.pending->len > 0)
    dial (connection);
  drain (connection->outside, &connection->up, connection->guest, connection->server);
  fill (&connection->down, connection->guest >= 0 ? connection->server : -1, NULL, NULL);
  drain (connection->outside, &connection->down, connection->server, connection->guest);

  if ((connection->up.closed && connection->down.closed)
      || (connection->up.ended && !connection->dialled))
    {
      end (connection, VMCTL_ALLOW, NULL, NULL);
      return;
    }
  if (!connection->counted && connection->up.bytes + connection->down.bytes > 0)
    report (connection, VMCTL_ALLOW, NULL, NULL);
  watch (connection, 0, connection->guest, &connection->up, &connection->down);
  watch (connection, 1, connection->guest >= 0 ? connection->server : -1, &connection->down,
         &connection->up);
}

static gboolean
on_ready (int fd, GIOCondition condition, gpointer connection)
{
  relay (connection);
  return G_SOURCE_CONTINUE;
}

static void
on_dialled (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GSocketConnection) stream = g_task_propagate_pointer (G_TASK (result), &error);
  Connection *connection = data;
  const int on = 1;

  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    return;
  connection->server =
      stream != NULL ? vmctl_dup (g_socket_get_fd (g_socket_connection_get_socket (stream))) : -1;
  if (connection->server < 0)
    {
      end (connection, VMCTL_ALLOW, error != NULL ? error->message : "out of descriptors", NULL);
      return;
    }
  /* The guest has gathered its bytes already, and its keep-alives end at the gateway. */
  setsockopt (connection->server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt (connection->server, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  accept_guest (connection);
  relay (connection);
}

static void
dial (Connection *connection)
{
  connection->dialled = TRUE;
  g_clear_handle_id (&connection->silence, g_source_remove);
  if (connection->proxy == NULL)
    dialer_connect (connection->addresses, connection->port, connection->cancellable, on_dialled,
                    connection);
  else
    dialer_connect_by_proxy (connection->outside->dialer, connection->proxy,
                             inspector_speaks_to_proxy (connection->inspector) ? NULL
                                                                               : connection->host,
                             connection->port, connection->cancellable, on_dialled, connection);
}

static void
on_silence (gpointer data)
{
  Connection *connection = data;

  connection->silence = 0;
  dial (connection);
}

/* Drops the addresses that are refused. Ends the connection and gives FALSE if none is left, or
 * with @is_strict if any is refused, since the server may then be at any of them. */
static gboolean
vet_addresses (Connection *connection, gboolean is_strict)
{
  for (GList *link = connection->addresses, *next = NULL; link != NULL; link = next)
    {
      VmctlAddress address = vmctl_address_from_inet (link->data);
      VmctlVerdict verdict = vmctl_policy_decide_resolved (
          connection->outside->policy, connection->host, connection->port, &address);

      next = link->next;
      if (verdict.allowed)
        continue;
      g_object_unref (link->data);
      connection->addresses = g_list_delete_link (connection->addresses, link);
      if (connection->addresses != NULL && !is_strict)
        continue;

      g_autofree char *text = vmctl_address_print (&address);
      g_autofree char *reason = g_strdup_printf ("it is at %s, which %s", text,
                                                 verdict.is_mandated ? VMCTL_MANDATE_NAME " forbids"
                                                 : verdict.rule != NULL ? "is denied"
                                                                        : "is not public");
      g_autofree char *fix =
          verdict.rule == NULL ? vmctl_policy_suggest_address (
              connection->outside->policy, connection->host, connection->port, &address)
                               : NULL;

      account (NULL, connection, NULL);
      set_rule (connection, verdict.rule);
      end (connection, VMCTL_DENY, reason, fix);
      return FALSE;
    }
  return TRUE;
}

/* On the web's ports the client speaks first, so the server isn't contacted until its greeting has
 * been checked. On the others the guest learns from the handshake whether anything listens. */
static void
on_resolved (GObject *source, GAsyncResult *result, gpointer data)
{
  GList *addresses = g_task_propagate_pointer (G_TASK (result), NULL);
  Connection *connection = data;

  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    return;
  connection->addresses = addresses;
  if (addresses == NULL && connection->proxy == NULL)
    {
      end (connection, VMCTL_ALLOW, "the name does not resolve", NULL);
      return;
    }
  if (!vet_addresses (connection, connection->proxy != NULL))
    return;

  g_autofree char *proxy_headers = connection->proxy != NULL && connection->port == VMCTL_HTTP_PORT
                                       ? dialer_proxy_headers (connection->proxy)
                                       : NULL;

  connection->inspector = inspector_new (connection->host, proxy_headers);
  if (!VMCTL_IS_WEB_PORT (connection->port))
    {
      dial (connection);
      return;
    }
  accept_guest (connection);
  /* A tunnel opened now would get a request that was rewritten for the proxy, with its password. */
  if (proxy_headers == NULL)
    connection->silence = g_timeout_add_once (SILENCE_MS, on_silence, connection);
  if (connection->guest >= 0)
    relay (connection);
}

/* Ends the connection and gives FALSE if the policy or the quota forbids it. */
static gboolean
vet_host (Connection *connection, const char *reason)
{
  VmctlVerdict verdict =
      vmctl_policy_decide (connection->outside->policy, connection->host, connection->port);
  g_autofree char *fix = verdict.rule == NULL ? vmctl_policy_suggest_connection (
                             connection->outside->policy, connection->host, connection->port)
                                              : NULL;

  account (NULL, connection, NULL);
  gboolean is_spent = verdict.allowed && connection->outside->spent == connection->outside->quota;

  if (verdict.is_mandated)
    reason = reason != NULL ? "it was cut, since " VMCTL_MANDATE_FORBIDS : VMCTL_MANDATE_FORBIDS;
  set_rule (connection, is_spent ? NULL : verdict.rule);
  if (!verdict.allowed || is_spent)
    end (connection, VMCTL_DENY, is_spent ? "the network quota is used up" : reason, fix);
  return verdict.allowed && !is_spent;
}

void
connections_init (Outside *outside)
{
  outside->connections = g_hash_table_new_full (NULL, NULL, NULL, free_connection);
}

void
connections_open (Outside *outside, gsize id, const char *host, guint16 port, int injected)
{
  Connection *connection = g_new0 (Connection, 1);

  *connection = (Connection){ outside,
                              id,
                              g_strdup (host),
                              port,
                              .cancellable = g_cancellable_new (),
                              .guest = injected,
                              .server = -1,
                              .up.pending = g_byte_array_new (),
                              .down.pending = g_byte_array_new () };
  /* The guest's own attempt was answered and counted when it was handed to the injector. */
  connection->answered = connection->counted = injected >= 0;
  connection->diverted = injected < 0 && diversion_applies (outside, host, port);
  g_hash_table_insert (outside->connections, GSIZE_TO_POINTER (id), connection);
  if (!vet_host (connection, NULL))
    return;
  if (g_hash_table_size (outside->connections) > VMCTL_MAX_CONNECTIONS)
    end (connection, VMCTL_DENY, "too many connections are open", NULL);
  else if (connection->diverted)
    accept_guest (connection);
  else
    {
      connection->proxy = dialer_find_proxy (outside->dialer, connection->host, connection->port);
      dialer_resolve (outside->dialer, connection->host, connection->proxy != NULL,
                      connection->cancellable, on_resolved, connection);
    }
}

/* In a burst, connections wait here until the injector has room for them. */
static gboolean
hand_over (int injector, GIOCondition condition, gpointer data)
{
  Connection *connection = data;

  if (vmctl_send (injector, &vmctl_destination_type,
                  &(VmctlDestination){ connection->host, connection->port }, &connection->guest, 1,
                  NULL))
    end (connection, VMCTL_ALLOW, NULL, NULL);
  return G_SOURCE_CONTINUE;
}

void
connections_establish (Outside *outside, guint32 id, int stream)
{
  Connection *connection = g_hash_table_lookup (outside->connections, GUINT_TO_POINTER (id));

  if (connection == NULL || !connection->answered || connection->guest >= 0)
    {
      vmctl_close (&stream);
      return;
    }
  connection->guest = stream;
  if (stream < 0)
    end (connection, VMCTL_ALLOW, NULL, NULL);
  else if (connection->diverted)
    connection->watches[0] =
        vmctl_watch_fd (NULL, outside->injector, G_IO_OUT, hand_over, connection);
  else
    relay (connection);
}

void
connections_review (Outside *outside)
{
  g_autoptr (GList) connections = g_hash_table_get_values (outside->connections);

  for (GList *link = connections; link != NULL; link = link->next)
    {
      Connection *connection = link->data;

      if (!vet_host (connection, "it was cut") || !vet_addresses (connection, TRUE))
        continue;
      if (!connection->diverted && !is_injectors (connection)
          && diversion_applies (outside, connection->host, connection->port))
        end (connection, VMCTL_ALLOW, "it was cut, since requests to that host are checked now",
             NULL);
    }
}

gboolean
connections_account (gpointer outside)
{
  g_hash_table_foreach (((Outside *) outside)->connections, account, NULL);
  return G_SOURCE_CONTINUE;
}
