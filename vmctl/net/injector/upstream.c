/* The connections to real servers. Each is a socket whose other end the gateway carries on. */
#include "base/fd.h"
#include "ipc/message.h"
#include "net/gateway.h"
#include "net/injector/injector.h"

#include <sys/socket.h>

typedef struct
{
  Route *route;
  HttpConnection *connection;
} Upstream;

static char *
explain_failure (const Upstream *upstream)
{
  const HttpLink *link = upstream->connection->link;
  g_autofree char *error = http_link_describe_error (link);

  if (error != NULL && gnutls_certificate_client_get_request_status (link->tls))
    return g_strdup ("it asks for a client's certificate, which can't pass through inspection");
  if (link->tls_error == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
    return g_strconcat ("this computer doesn't trust its certificate. ", error, NULL);
  if (error != NULL)
    return g_strconcat ("its TLS failed: ", error, NULL);
  return g_strdup (upstream->route->dial_failure);
}

static void
on_close (HttpConnection *connection, gpointer data)
{
  Upstream *upstream = data;
  char *reason = explain_failure (upstream);

  if (reason != NULL)
    {
      g_free (connection->failure);
      connection->failure = reason;
    }
  g_ptr_array_remove_fast (upstream->route->upstreams, upstream);
  route_unref (upstream->route);
  g_free (upstream);
}

/* With no CA at all, each handshake fails, and says why. */
static gnutls_certificate_credentials_t
get_trusted (Injector *injector)
{
  if (injector->trusted == NULL
      && gnutls_certificate_allocate_credentials (&injector->trusted) >= 0)
    gnutls_certificate_set_x509_trust_file (injector->trusted, VMCTL_INJECTOR_CAS,
                                            GNUTLS_X509_FMT_PEM);
  g_assert (injector->trusted != NULL);
  return injector->trusted;
}

static gboolean
may_use_http2 (const Call *call)
{
  return !call->message->upgrades && !call->route->needs_http1;
}

/* Without TLS there is no asking which version the server speaks, so the guest's choice stands. */
static HttpConnection *
dial (const Call *call)
{
  static const HttpEvents events = { .on_close = on_close };
  Route *route = call->route;
  vmctl_autofd int ours = -1;
  vmctl_autofd int theirs = -1;

  /* The gateway never waits for anything, so in a burst it soon has room again. */
  g_poll (&(GPollFD){ route->injector->gateway, G_IO_OUT }, 1, -1);
  if (!vmctl_socket_pair (SOCK_STREAM, &ours, &theirs, NULL)
      || !vmctl_send (route->injector->gateway, &vmctl_destination_type,
                      &(VmctlDestination){ route->host, route->port }, &theirs, 1, NULL))
    return NULL;

  Upstream *upstream = g_memdup2 (&(Upstream){ route_ref (route) }, sizeof (Upstream));
  HttpLink *link = http_link_new_client (
      g_steal_fd (&ours), call->tls ? get_trusted (route->injector) : NULL,
      g_str_equal (route->host, VMCTL_HOST_LOOPBACK) ? "localhost" : route->host,
      may_use_http2 (call));

  g_clear_pointer (&route->dial_failure, g_free);
  upstream->connection =
      http_connection_dial (link, !call->tls && call->is_http2, &events, upstream);
  g_ptr_array_add (route->upstreams, upstream);
  return upstream->connection;
}

static gboolean
suits (const HttpConnection *connection, const Call *call)
{
  gboolean is_http2 = http_connection_is_http2 (connection);

  return http_connection_has_room (connection) && (connection->link->tls != NULL) == call->tls
         && (call->tls ? !is_http2 || may_use_http2 (call) : is_http2 == call->is_http2);
}

HttpStream *
upstream_open (const Call *call, gboolean needs_new_connection, void (*on_change) (gpointer owner),
               gpointer owner)
{
  HttpConnection *best = NULL;

  VMCTL_FOREACH (Upstream, upstream, call->route->upstreams)
    if (!needs_new_connection && suits (upstream->connection, call)
        && (best == NULL || upstream->connection->streams.length < best->streams.length))
      best = upstream->connection;
  if (best == NULL && (best = dial (call)) == NULL)
    return NULL;

  HttpStream *stream = http_connection_open_stream (best, call->message);

  stream->on_change = on_change;
  stream->owner = owner;
  return stream;
}
