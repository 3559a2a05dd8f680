/* The way to a real server, and what its requests and responses keep of their headers. */
#include "base/fd.h"
#include "ipc/message.h"
#include "net/gateway.h"
#include "net/injector/injector.h"
#include "net/rule.h"

#include <glib-unix.h>
#include <sys/socket.h>

#define MAX_CONNECTIONS 1024
#define IDLE_SECONDS 30

/* The headers that are about one connection, or about how a body is framed on it. */
#define OWN_HEADERS                                                                                \
  "connection, keep-alive, proxy-connection, te, trailer, transfer-encoding, upgrade, "            \
  "content-length, sec-websocket-extensions, "

/* libsoup connects to a socket in the jail, and the gateway carries the connection on. */
static gboolean
on_dial (int listener, GIOCondition condition, gpointer data)
{
  const Route *route = data;
  vmctl_autofd int fd = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (fd >= 0)
    vmctl_send (route->injector->gateway, &vmctl_destination_type,
                &(VmctlDestination){ route->host, route->port }, &fd, 1, NULL);
  return G_SOURCE_CONTINUE;
}

static GSocketAddress *
listen_for (Route *route)
{
  g_autofree char *name = g_strdup_printf ("%p", (void *) route);
  g_autoptr (GSocketAddress) address =
      g_unix_socket_address_new_with_type (name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
  g_autoptr (GSocket) listener = g_socket_new (G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, 0, NULL);

  if (listener == NULL)
    return NULL;
  g_socket_set_listen_backlog (listener, MAX_CONNECTIONS);
  if (!g_socket_bind (listener, address, FALSE, NULL) || !g_socket_listen (listener, NULL))
    return NULL;
  g_unix_fd_add (vmctl_dup (g_socket_get_fd (listener)), G_IO_IN, on_dial, route);
  return g_steal_pointer (&address);
}

/* A model may think for many minutes, and an agent may ask it many things at once. */
SoupSession *
upstream_session (Route *route)
{
  Injector *injector = route->injector;

  if (route->session != NULL)
    return route->session;
  if (injector->authorities == NULL)
    injector->authorities = g_tls_file_database_new (VMCTL_INJECTOR_CAS, NULL);

  g_autoptr (GSocketAddress) address = injector->authorities != NULL ? listen_for (route) : NULL;

  if (address == NULL)
    return NULL;
  route->session = soup_session_new_with_options (
      "remote-connectable", address, "proxy-resolver", NULL, "tls-database", injector->authorities,
      "timeout", 0, "idle-timeout", IDLE_SECONDS, "max-conns", MAX_CONNECTIONS,
      "max-conns-per-host", MAX_CONNECTIONS, NULL);
  soup_session_remove_feature_by_type (route->session, SOUP_TYPE_CONTENT_DECODER);
  soup_session_remove_feature_by_type (route->session, SOUP_TYPE_AUTH_MANAGER);
  soup_session_remove_feature_by_type (route->session, SOUP_TYPE_WEBSOCKET_EXTENSION_MANAGER);
  return route->session;
}

/* libsoup would take the socket's address for the server's name, which no certificate has. */
static void
on_network_event (SoupMessage *message, GSocketClientEvent event, GIOStream *connection,
                  gpointer data)
{
  const Route *route = data;

  if (event != G_SOCKET_CLIENT_TLS_HANDSHAKING)
    return;

  g_autoptr (GSocketConnectable) identity = g_network_address_new (
      g_str_equal (route->host, VMCTL_HOST_LOOPBACK) ? "localhost" : route->host, route->port);

  g_tls_client_connection_set_server_identity (G_TLS_CLIENT_CONNECTION (connection), identity);
}

SoupMessage *
upstream_message (SoupServerMessage *request, SoupMessageHeaders *given, Swap *swap)
{
  const Peer *peer = peer_of (request);
  GUri *asked = soup_server_message_get_uri (request);
  g_autoptr (GUri) uri =
      g_uri_build (SOUP_HTTP_URI_FLAGS, peer->tls ? "https" : "http", NULL, peer->route->host,
                   peer->route->port, g_uri_get_path (asked), g_uri_get_query (asked), NULL);
  SoupMessage *message = soup_message_new_from_uri (soup_server_message_get_method (request), uri);
  SoupMessageHeaders *headers = soup_message_get_request_headers (message);
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  g_signal_connect (message, "network-event", G_CALLBACK (on_network_event), peer->route);
  soup_message_headers_iter_init (&iter, given);
  while (soup_message_headers_iter_next (&iter, &name, &value))
    if (!soup_header_contains (
            OWN_HEADERS "host, expect, http2-settings, sec-websocket-key, sec-websocket-version",
            name))
      {
        g_autofree char *swapped = swap_header (swap, name, value);

        soup_message_headers_append (headers, name, swapped);
      }
  /* In a compressed response, an echo of the key would pass unseen. */
  soup_message_headers_replace (headers, "Accept-Encoding", "identity");
  return message;
}

void
upstream_copy_head (const Call *call)
{
  SoupMessage *reply = call->message;
  SoupServerMessage *request = call->request;
  const Swap *swap = call->swap;
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (request);
  const char *phrase = soup_message_get_reason_phrase (reply);
  g_autofree char *shown_phrase = swap_scrub_text (swap, phrase != NULL ? phrase : "");
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  soup_server_message_set_status (request, soup_message_get_status (reply), shown_phrase);
  soup_message_headers_clear (headers);
  soup_message_headers_iter_init (&iter, soup_message_get_response_headers (reply));
  while (soup_message_headers_iter_next (&iter, &name, &value))
    if (!soup_header_contains (OWN_HEADERS "alt-svc, sec-websocket-accept", name))
      {
        g_autofree char *shown_name = swap_scrub_text (swap, name);
        g_autofree char *shown = swap_scrub_text (swap, value);

        soup_message_headers_append (headers, shown_name, shown);
        if (call->receipt != NULL)
          receipt_take_header (call->receipt, shown_name, shown);
      }
}
