/* The guest's connections: ends their TLS, and hands them to libsoup's server. */
#include "base/fd.h"
#include "base/program.h"
#include "net/injector/injector.h"

#include <glib-unix.h>
#include <sys/socket.h>

#define MAX_PEERS 1024
#define TLS_HANDSHAKE_RECORD 22
#define PEER_KEY "vmctl-peer"

const Peer *
peer_of (SoupServerMessage *request)
{
  return g_object_get_data (G_OBJECT (soup_server_message_get_local_address (request)), PEER_KEY);
}

static void
on_headers (SoupServer *server, SoupServerMessage *request, const char *path, GHashTable *query,
            gpointer data)
{
  Call *call = call_admit (request);

  if (call != NULL && account_is_grant (call->peer->route->injector->account, request))
    grant_begin (call);
  else if (call != NULL)
    exchange_begin (call);
}

/* By then the exchange has paused the request, until its response is there. */
static void
on_body (SoupServer *server, SoupServerMessage *request, const char *path, GHashTable *query,
         gpointer data)
{
}

void
peers_init (Injector *injector)
{
  injector->server = soup_server_new ("raw-paths", TRUE, NULL);
  soup_server_add_early_handler (injector->server, NULL, on_headers, NULL, NULL);
  soup_server_add_handler (injector->server, NULL, on_body, NULL, NULL);
  /* A server that doesn't listen keeps no connection alive. Only this jail can reach the port. */
  soup_server_listen_local (injector->server, 0, SOUP_SERVER_LISTEN_IPV4_ONLY, NULL);
}

static void
free_peer (gpointer data)
{
  Peer *peer = data;

  peer->route->injector->peers--;
  g_free (peer);
}

/* The address is all that libsoup lets a request know of its connection. */
static void
serve (Peer *peer, GIOStream *stream)
{
  g_autoptr (GSocketAddress) address =
      g_inet_socket_address_new_from_string ("127.0.0.1", peer->route->port);

  g_object_set_data_full (G_OBJECT (address), PEER_KEY, peer, free_peer);
  soup_server_accept_iostream (peer->route->injector->server, stream, address, address, NULL);
}

static void
on_handshake (GObject *tls, GAsyncResult *result, gpointer data)
{
  Peer *peer = data;

  if (g_tls_connection_handshake_finish (G_TLS_CONNECTION (tls), result, NULL))
    {
      serve (peer, G_IO_STREAM (tls));
      return;
    }
  injector_log (
      peer->route,
      &(VmctlEvent){ VMCTL_EVENT_HTTP, .reason = "the guest gave up the TLS handshake; it may not "
                                                 "trust the session's CA, or want HTTP/2" });
  free_peer (peer);
}

static gboolean
on_first_byte (int fd, GIOCondition condition, gpointer data)
{
  Peer *peer = data;
  guint8 first = 0;
  g_autoptr (GSocket) socket =
      recv (fd, &first, 1, MSG_PEEK | MSG_DONTWAIT) == 1 ? g_socket_new_from_fd (fd, NULL) : NULL;

  if (socket == NULL)
    {
      close (fd);
      free_peer (peer);
      return G_SOURCE_REMOVE;
    }

  g_autoptr (GIOStream) plain =
      G_IO_STREAM (g_socket_connection_factory_create_connection (socket));
  g_autoptr (GIOStream) tls =
      first == TLS_HANDSHAKE_RECORD
          ? g_tls_server_connection_new (plain, peer->route->certificate, NULL)
          : NULL;

  peer->tls = tls != NULL;
  if (tls == NULL)
    {
      serve (peer, plain);
      return G_SOURCE_REMOVE;
    }
  g_tls_connection_set_advertised_protocols (G_TLS_CONNECTION (tls), VMCTL_ARGV ("http/1.1"));
  g_tls_connection_set_require_close_notify (G_TLS_CONNECTION (tls), FALSE);
  g_tls_connection_handshake_async (G_TLS_CONNECTION (tls), G_PRIORITY_DEFAULT, NULL, on_handshake,
                                    peer);
  return G_SOURCE_REMOVE;
}

void
peer_accept (Route *route, int fd)
{
  if (route->injector->peers >= MAX_PEERS)
    {
      close (fd);
      return;
    }
  route->injector->peers++;
  g_unix_fd_add (fd, G_IO_IN, on_first_byte, g_memdup2 (&(Peer){ route, fd }, sizeof (Peer)));
}
