/* The streamable HTTP transport, on the loopback. A client with a handshake gets an id, and owns
 * what it starts; those of the current revision can't be told apart, and are one owner. */
#include "mcp/mcp.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"

#include <libsoup/soup.h>

#define STATELESS "stateless"
#define MAX_CLIENTS 1000
#define KEEP_ALIVE_SECONDS 15

typedef struct
{
  Server *server;
  SoupServer *soup;
  char *authorization; /* The token's digest, so that a comparison's time tells nothing. */
  GQueue clients;      /* Their ids, the most recently heard first. */
} Http;

/* A response that stays open: for a call, or for as long as a client is there. */
typedef struct
{
  Http *http;
  SoupServerMessage *message;
  GCancellable *pending;
  char *client; /* Set only for a client's own stream. */
  GSource *watch;
  guint keep_alive;
} Stream;

static const char *
header (SoupServerMessage *message, const char *name)
{
  return soup_message_headers_get_one (soup_server_message_get_request_headers (message), name);
}

static void
set_header (SoupServerMessage *message, const char *name, const char *value)
{
  soup_message_headers_replace (soup_server_message_get_response_headers (message), name, value);
}

/* Takes @response. */
static void
respond (SoupServerMessage *message, guint status, JsonObject *response)
{
  g_autoptr (JsonObject) owned = response;
  char *text = vmctl_json_print (owned, VMCTL_JSON_LINE);

  soup_server_message_set_status (message, status, NULL);
  soup_server_message_set_response (message, "application/json", SOUP_MEMORY_TAKE, text,
                                    strlen (text));
}

static void
refuse (SoupServerMessage *message, guint status, const char *text)
{
  respond (message, status, protocol_new_error (NULL, VMCTL_RPC_INVALID_REQUEST, text));
}

static void
send_event (const Stream *stream, const char *text)
{
  soup_message_body_append (soup_server_message_get_response_body (stream->message),
                            SOUP_MEMORY_COPY, text, strlen (text));
  soup_server_message_unpause (stream->message);
}

static gboolean
keep_alive (gpointer stream)
{
  send_event (stream, ":\n\n");
  return G_SOURCE_CONTINUE;
}

/* libsoup has let go of the message, which can take nothing more. */
static void
on_finished (Stream *stream)
{
  g_signal_handlers_disconnect_by_data (stream->message, stream);
  g_clear_object (&stream->message);
  g_clear_handle_id (&stream->keep_alive, g_source_remove);
  vmctl_clear_source (&stream->watch);
}

static void
close_stream (JsonObject *response, gpointer data)
{
  g_autofree Stream *stream = data;
  g_autofree char *json = response != NULL ? vmctl_json_print (response, VMCTL_JSON_LINE) : NULL;
  g_autofree char *event = json != NULL ? g_strconcat ("data: ", json, "\n\n", NULL) : NULL;

  if (stream->message != NULL)
    {
      send_event (stream, event != NULL ? event : ":\n\n");
      soup_message_body_complete (soup_server_message_get_response_body (stream->message));
      on_finished (stream);
    }
  g_free (stream->client);
}

static void
give_up (Stream *stream)
{
  vmctl_clear_source (&stream->watch);
  if (stream->pending != NULL)
    g_cancellable_cancel (stream->pending);
  else
    {
      protocol_dismiss (stream->http->server, stream->client);
      close_stream (NULL, stream);
    }
}

static void
on_lost (Stream *stream)
{
  on_finished (stream);
  give_up (stream);
}

/* libsoup would notice a hang-up only at its next write. A client sends nothing while it waits for
 * its response, so any event on the socket means that it has gone. */
static gboolean
on_hung_up (int fd, GIOCondition condition, gpointer stream)
{
  give_up (stream);
  return G_SOURCE_REMOVE;
}

static void
open_stream (Stream *stream, SoupServerMessage *message)
{
  stream->message = g_object_ref (message);
  stream->watch = vmctl_watch_fd (NULL, g_socket_get_fd (soup_server_message_get_socket (message)),
                                  G_IO_IN | G_IO_HUP, on_hung_up, stream);
  stream->keep_alive = g_timeout_add_seconds (KEEP_ALIVE_SECONDS, keep_alive, stream);
  g_signal_connect_swapped (message, "finished", G_CALLBACK (on_lost), stream);
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_message_headers_set_encoding (soup_server_message_get_response_headers (message),
                                     SOUP_ENCODING_CHUNKED);
  set_header (message, "Content-Type", "text/event-stream");
  set_header (message, "Cache-Control", "no-store");
  soup_message_body_append (soup_server_message_get_response_body (message), SOUP_MEMORY_STATIC,
                            ":\n\n", 3);
}

static void
forget_client (Http *http, GList *link)
{
  protocol_dismiss (http->server, link->data);
  g_free (link->data);
  g_queue_delete_link (&http->clients, link);
}

static const char *
admit_client (Http *http, SoupServerMessage *message)
{
  if (http->clients.length >= MAX_CLIENTS)
    forget_client (http, http->clients.tail);
  g_queue_push_head (&http->clients, vmctl_random_hex (16));
  set_header (message, "Mcp-Session-Id", http->clients.head->data);
  return http->clients.head->data;
}

/* Gives the id of the client that sent @message, and moves it to the head of the queue. If the
 * client is unknown, it refuses the message and gives NULL. */
static const char *
find_client (Http *http, SoupServerMessage *message)
{
  const char *id = header (message, "Mcp-Session-Id");
  GList *link = id != NULL ? g_queue_find_custom (&http->clients, id, (GCompareFunc) strcmp) : NULL;

  if (link == NULL)
    {
      refuse (message, id != NULL ? SOUP_STATUS_NOT_FOUND : SOUP_STATUS_BAD_REQUEST,
              "Mcp-Session-Id is missing or unknown; begin with initialize");
      return NULL;
    }
  g_queue_unlink (&http->clients, link);
  g_queue_push_head_link (&http->clients, link);
  return link->data;
}

static JsonObject *
check_headers (SoupServerMessage *message, const Request *request)
{
  const char *version = header (message, "MCP-Protocol-Version");

  if (request->version == NULL && (version == NULL || protocol_has_handshake (version)))
    return NULL;
  if (request->version == NULL && !g_str_equal (version, MCP_VERSION))
    return protocol_refuse_version (request, version);
  if (request->id != NULL
      && (g_strcmp0 (version, request->version) != 0
          || g_strcmp0 (header (message, "Mcp-Method"), request->method) != 0
          || (g_str_equal (request->method, "tools/call")
              && g_strcmp0 (header (message, "Mcp-Name"), request->tool) != 0)))
    return protocol_new_error (
        request, MCP_HEADER_MISMATCH,
        "MCP-Protocol-Version, Mcp-Method or Mcp-Name is not as in the body");
  return NULL;
}

static guint
status_for (const Request *request, JsonObject *response)
{
  gint64 code = protocol_get_error_code (response);

  /* To a client with a handshake, 404 would mean that it has been forgotten. */
  if (code == 0 || request->version == NULL)
    return SOUP_STATUS_OK;
  return code == VMCTL_RPC_NO_SUCH_METHOD ? SOUP_STATUS_NOT_FOUND : SOUP_STATUS_BAD_REQUEST;
}

static void
take_post (Http *http, SoupServerMessage *message, const GByteArray *body)
{
  g_auto (Request) request = { NULL };
  JsonObject *response = protocol_parse ((const char *) body->data, body->len, &request);

  if (response != NULL || (response = check_headers (message, &request)) != NULL)
    {
      respond (message, SOUP_STATUS_BAD_REQUEST, response);
      return;
    }

  gboolean is_stateless = request.version != NULL
                          || g_strcmp0 (header (message, "MCP-Protocol-Version"), MCP_VERSION) == 0;
  const char *owner = is_stateless                                 ? STATELESS
                      : g_str_equal (request.method, "initialize") ? admit_client (http, message)
                                                                   : find_client (http, message);
  g_autofree Stream *stream = g_memdup2 (&(Stream){ http }, sizeof (Stream));

  if (owner == NULL)
    return;

  /* Stateless clients share one owner, so a notification could cancel another client's call.
   * They cancel by hanging up instead. */
  if (!is_stateless || request.id != NULL)
    response =
        protocol_answer (http->server, owner, &request, close_stream, stream, &stream->pending);
  if (stream->pending != NULL)
    open_stream (g_steal_pointer (&stream), message);
  else if (response != NULL)
    respond (message, status_for (&request, response), response);
  else
    soup_server_message_set_status (message, SOUP_STATUS_ACCEPTED, NULL);
}

static void
on_request (SoupServer *soup, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer data)
{
  Http *http = data;
  const char *method = soup_server_message_get_method (message);
  const GByteArray *body = g_object_get_data (G_OBJECT (message), "body");

  if (body->len > MCP_MAX_MESSAGE)
    refuse (message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE, MCP_TOO_LARGE);
  else if (!g_str_equal (path, "/mcp"))
    refuse (message, SOUP_STATUS_NOT_FOUND, "the endpoint is /mcp");
  else if (method == SOUP_METHOD_POST)
    take_post (http, message, body);
  else if ((method != SOUP_METHOD_GET && method != SOUP_METHOD_DELETE)
           || header (message, "Mcp-Session-Id") == NULL)
    refuse (message, SOUP_STATUS_METHOD_NOT_ALLOWED, "send each message as a POST");
  else if (find_client (http, message) == NULL)
    return;
  else if (method == SOUP_METHOD_GET)
    open_stream (g_memdup2 (&(Stream){ http, .client = g_strdup (http->clients.head->data) },
                            sizeof (Stream)),
                 message);
  else
    {
      forget_client (http, http->clients.head);
      soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
    }
}

static void
on_chunk (GByteArray *body, GBytes *chunk)
{
  if (body->len <= MCP_MAX_MESSAGE)
    g_byte_array_append (body, g_bytes_get_data (chunk, NULL), (guint) g_bytes_get_size (chunk));
}

/* The token is checked before the body is read, so that a stranger's body takes no memory. */
static void
on_headers (SoupServer *soup, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer data)
{
  const char *origin = header (message, "Origin");
  const char *given = header (message, "Authorization");
  g_autofree char *digest = given != NULL && g_ascii_strncasecmp (given, "Bearer ", 7) == 0
                                ? g_compute_checksum_for_string (G_CHECKSUM_SHA256, given + 7, -1)
                                : NULL;

  if (origin != NULL
      && !g_regex_match_simple ("^https?://(localhost|127\\.0\\.0\\.1|\\[::1])(:[0-9]+)?\\z",
                                origin, G_REGEX_RAW, 0))
    refuse (message, SOUP_STATUS_FORBIDDEN, "a web page from elsewhere may not call this server");
  else if (g_strcmp0 (digest, ((Http *) data)->authorization) != 0)
    {
      set_header (message, "WWW-Authenticate", "Bearer");
      refuse (message, SOUP_STATUS_UNAUTHORIZED, "the bearer token is missing or wrong");
    }
  else
    {
      GByteArray *body = g_byte_array_new ();

      g_object_set_data_full (G_OBJECT (message), "body", body,
                              (GDestroyNotify) g_byte_array_unref);
      g_signal_connect_swapped (message, "got-chunk", G_CALLBACK (on_chunk), body);
    }
}

static void
on_request_started (SoupServer *soup, SoupServerMessage *message)
{
  soup_message_body_set_accumulate (soup_server_message_get_request_body (message), FALSE);
}

guint16
http_serve (Server *server, guint16 port, const char *token, GError **error)
{
  static Http http;
  g_autoptr (GError) failure = NULL;

  http = (Http){ server, soup_server_new (NULL, NULL),
                 g_compute_checksum_for_string (G_CHECKSUM_SHA256, token, -1) };
  g_signal_connect (http.soup, "request-started", G_CALLBACK (on_request_started), NULL);
  soup_server_add_early_handler (http.soup, NULL, on_headers, &http, NULL);
  soup_server_add_handler (http.soup, NULL, on_request, &http, NULL);
  if (!soup_server_listen_local (http.soup, port, SOUP_SERVER_LISTEN_IPV4_ONLY, &failure))
    return vmctl_fail (error, FAILED, "--http: %s\nChoose another port; 0 picks a free one.",
                       failure->message);

  g_autoslist (GUri) addresses = soup_server_get_uris (http.soup);

  return (guint16) g_uri_get_port (addresses->data);
}
