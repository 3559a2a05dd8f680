/* One request and its response. Both bodies pass a block at a time, and the next is read only when
 * the last is gone, so memory stays bounded whichever side is slow. */
#include "base/fd.h"
#include "base/program.h"
#include "net/injector/injector.h"

#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>

#define BLOCK 65536
#define MAX_ISSUING_BODY (4 << 20)
/* How long a response's last word waits for more. */
#define WORD_MS 100

typedef struct
{
  SoupServerMessage *request; /* NULL once the guest's side has finished. */
  Call *call;
  GCancellable *cancellable;
  GSource *hang_up;

  GOutputStream *upload;
  GInputStream *upload_source; /* The other end, which libsoup reads. */
  GBytes *uploading;
  gboolean request_read;

  /* What came of the request: a body, a WebSocket, or neither. */
  gboolean answered;
  GError *failure;
  GInputStream *body;
  Bridge *bridge;

  goffset remaining;   /* Of the body; negative where unknown. */
  GByteArray *issuing; /* A body that may issue tokens, which the guest gets once they count. */
  gboolean reading;
  gboolean body_ended;
  guint unwritten;
  guint word_timer;
} Exchange;

static void
clear_exchange (gpointer data)
{
  Exchange *exchange = data;

  if (exchange->bridge != NULL)
    bridge_join (exchange->bridge, NULL);
  /* Closing a response that is not whole would wait for the rest. */
  if (exchange->body != NULL)
    g_input_stream_close_async (exchange->body, G_PRIORITY_DEFAULT, exchange->cancellable, NULL,
                                NULL);
  g_clear_object (&exchange->body);
  g_clear_object (&exchange->upload);
  g_clear_object (&exchange->upload_source);
  g_clear_pointer (&exchange->uploading, g_bytes_unref);
  g_clear_pointer (&exchange->issuing, g_byte_array_unref);
  call_free (exchange->call);
  g_clear_error (&exchange->failure);
  g_object_unref (exchange->cancellable);
}

static void
release (Exchange *exchange)
{
  g_rc_box_release_full (exchange, clear_exchange);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Exchange, release)

static void
pass_on (Exchange *exchange, const void *data, gsize size, SwapHold hold)
{
  g_autoptr (GBytes) block = swap_scrub (exchange->call->swap, data, size, hold);

  /* An empty block would end the body. */
  if (g_bytes_get_size (block) == 0)
    return;
  exchange->unwritten++;
  soup_message_body_append_bytes (soup_server_message_get_response_body (exchange->request), block);
  soup_server_message_unpause (exchange->request);
}

static void
on_word_late (gpointer data)
{
  Exchange *exchange = data;

  exchange->word_timer = 0;
  pass_on (exchange, "", 0, SWAP_HOLD_KEY);
}

static void
release_issuing (Exchange *exchange)
{
  g_autoptr (GByteArray) body = g_steal_pointer (&exchange->issuing);

  if (body == NULL || body->len == 0)
    return;
  receipt_take_body (exchange->call->receipt, (const char *) body->data, body->len);
  pass_on (exchange, body->data, body->len, SWAP_HOLD_WORD);
}

static void
take_block (Exchange *exchange, const void *data, gsize size)
{
  if (exchange->issuing == NULL)
    pass_on (exchange, data, size, SWAP_HOLD_WORD);
  else if (g_byte_array_append (exchange->issuing, data, (guint) size)->len > MAX_ISSUING_BODY)
    release_issuing (exchange);
}

static void
end_body (Exchange *exchange, gboolean is_whole)
{
  release_issuing (exchange);
  /* What was cut short must not look whole, and may end in most of a key. */
  if (is_whole)
    pass_on (exchange, "", 0, SWAP_HOLD_NOTHING);
  else
    shutdown (exchange->call->peer->fd, SHUT_RDWR);
  exchange->body_ended = TRUE;
  soup_message_body_complete (soup_server_message_get_response_body (exchange->request));
  soup_server_message_unpause (exchange->request);
}

static void read_body (Exchange *exchange);

static void
on_block (GObject *body, GAsyncResult *result, gpointer data)
{
  g_autoptr (Exchange) exchange = data;
  g_autoptr (GBytes) block = g_input_stream_read_bytes_finish (G_INPUT_STREAM (body), result, NULL);
  gsize size = block != NULL ? g_bytes_get_size (block) : 0;

  exchange->reading = FALSE;
  exchange->remaining -= (goffset) size;
  g_clear_handle_id (&exchange->word_timer, g_source_remove);
  if (exchange->request == NULL)
    return;
  if (size > 0)
    take_block (exchange, g_bytes_get_data (block, NULL), size);
  if (size == 0 || exchange->remaining == 0)
    end_body (exchange, block != NULL && exchange->remaining <= 0);
  else
    read_body (exchange);
}

static void
read_body (Exchange *exchange)
{
  if (exchange->reading || exchange->body_ended || exchange->unwritten > 0)
    return;
  exchange->reading = TRUE;
  if (swap_is_holding (exchange->call->swap))
    exchange->word_timer = g_timeout_add_once (WORD_MS, on_word_late, exchange);
  g_input_stream_read_bytes_async (exchange->body, BLOCK, G_PRIORITY_DEFAULT, exchange->cancellable,
                                   on_block, g_rc_box_acquire (exchange));
}

static void
on_block_written (SoupServerMessage *request, gpointer data)
{
  Exchange *exchange = data;

  exchange->unwritten--;
  read_body (exchange);
}

/* A forge serves its users' files under other types, and a stream of events must not be held. */
static gboolean
may_issue (const Call *call)
{
  const char *type = soup_message_headers_get_content_type (
      soup_message_get_response_headers (call->message), NULL);

  return call->receipt != NULL
         && SOUP_STATUS_IS_SUCCESSFUL (soup_message_get_status (call->message)) && type != NULL
         && g_strv_contains (VMCTL_ARGV ("application/json", "application/vnd.git-lfs+json"), type)
         && receipt_wants_body (call->receipt);
}

static void
begin_body (Exchange *exchange)
{
  SoupMessageHeaders *theirs = soup_message_get_response_headers (exchange->call->message);
  SoupMessageHeaders *ours = soup_server_message_get_response_headers (exchange->request);
  guint status = soup_message_get_status (exchange->call->message);
  gboolean has_length = soup_message_headers_get_encoding (theirs) == SOUP_ENCODING_CONTENT_LENGTH;
  gboolean has_body = soup_message_get_method (exchange->call->message) != SOUP_METHOD_HEAD
                      && status != SOUP_STATUS_NO_CONTENT && status != SOUP_STATUS_NOT_MODIFIED;
  goffset length = has_length ? soup_message_headers_get_content_length (theirs) : -1;

  upstream_copy_head (exchange->call);
  if (has_length && (!has_body || swap_keeps_length (exchange->call->swap)))
    soup_message_headers_set_content_length (ours, length);
  else if (has_body && soup_server_message_get_http_version (exchange->request) == SOUP_HTTP_1_1)
    soup_message_headers_set_encoding (ours, SOUP_ENCODING_CHUNKED);
  else
    soup_message_headers_set_encoding (ours, SOUP_ENCODING_EOF);
  exchange->remaining = has_body ? length : 0;
  if (may_issue (exchange->call))
    exchange->issuing = g_byte_array_new ();
  soup_message_body_set_accumulate (soup_server_message_get_response_body (exchange->request),
                                    FALSE);
  g_signal_connect (exchange->request, "wrote-chunk", G_CALLBACK (on_block_written), exchange);
  if (exchange->remaining == 0)
    end_body (exchange, TRUE);
  else
    read_body (exchange);
}

static void
on_finished (SoupServerMessage *request, gpointer data)
{
  g_autoptr (Exchange) exchange = data;

  if (!exchange->answered || !exchange->request_read)
    call_log (exchange->call, 0, "the guest hung up");
  /* After a whole response, the server's connection serves the next request. */
  if (!exchange->body_ended)
    g_cancellable_cancel (exchange->cancellable);
  g_signal_handlers_disconnect_by_data (request, exchange);
  g_clear_handle_id (&exchange->word_timer, g_source_remove);
  vmctl_clear_source (&exchange->hang_up);
  exchange->request = NULL;
  g_object_unref (request);
}

static void
on_upgraded (SoupServerMessage *request, gpointer data)
{
  Exchange *exchange = data;
  g_autoptr (GUri) uri = g_uri_ref (soup_server_message_get_uri (request));
  g_autoptr (GIOStream) stream = soup_server_message_steal_connection (request);

  bridge_join (g_steal_pointer (&exchange->bridge),
               soup_websocket_connection_new (stream, uri, SOUP_WEBSOCKET_CONNECTION_SERVER, NULL,
                                              NULL, NULL));
  on_finished (request, exchange);
}

static void
upgrade (Exchange *exchange)
{
  upstream_copy_head (exchange->call);
  if (soup_websocket_server_process_handshake (exchange->request, NULL, NULL, NULL, NULL))
    g_signal_connect (exchange->request, "wrote-informational", G_CALLBACK (on_upgraded), exchange);
}

/* libsoup's server writes nothing before it has read the whole request. */
static void
respond_when_ready (Exchange *exchange)
{
  if (exchange->request == NULL || !exchange->request_read || !exchange->answered)
    return;

  /* libsoup keeps the status and headers of a refused upgrade, but not its body. */
  gboolean has_reply = exchange->failure == NULL
                       || g_error_matches (exchange->failure, SOUP_WEBSOCKET_ERROR,
                                           SOUP_WEBSOCKET_ERROR_NOT_WEBSOCKET);
  guint status = soup_message_get_status (exchange->call->message);
  Account *account = exchange->call->peer->route->injector->account;

  /* A server may end a token early. The guest's next refresh must then be a real one, even if the
   * guest has not heard of that token yet. */
  if (account != NULL && status == SOUP_STATUS_UNAUTHORIZED)
    account->generation = MAX (account->generation, exchange->call->generation);
  if (has_reply)
    call_log (exchange->call, status, NULL);
  if (!has_reply)
    call_refuse (exchange->call, SOUP_STATUS_BAD_GATEWAY, exchange->failure->message);
  else if (exchange->bridge != NULL)
    upgrade (exchange);
  else if (exchange->body != NULL)
    begin_body (exchange);
  else
    upstream_copy_head (exchange->call);
  soup_server_message_unpause (exchange->request);
}

static void
on_response (GObject *session, GAsyncResult *result, gpointer data)
{
  g_autoptr (Exchange) exchange = data;

  exchange->body = soup_session_send_finish (SOUP_SESSION (session), result, &exchange->failure);
  exchange->answered = TRUE;
  /* The rest of an upload that nobody reads any more then fails, instead of waiting. */
  if (exchange->upload_source != NULL)
    g_input_stream_close (exchange->upload_source, NULL, NULL);
  respond_when_ready (exchange);
}

static void
on_websocket (GObject *session, GAsyncResult *result, gpointer data)
{
  g_autoptr (Exchange) exchange = data;
  SoupWebsocketConnection *server =
      soup_session_websocket_connect_finish (SOUP_SESSION (session), result, &exchange->failure);

  if (server != NULL)
    exchange->bridge = bridge_new (server, exchange->call->swap);
  exchange->answered = TRUE;
  respond_when_ready (exchange);
}

static void
on_uploaded (GObject *upload, GAsyncResult *result, gpointer data)
{
  g_autoptr (Exchange) exchange = data;

  g_clear_pointer (&exchange->uploading, g_bytes_unref);
  if (exchange->request != NULL)
    soup_server_message_unpause (exchange->request);
}

static void
on_request_block (SoupServerMessage *request, GBytes *block, gpointer data)
{
  Exchange *exchange = data;

  if (exchange->call->receipt != NULL)
    receipt_note_body (exchange->call->receipt, g_bytes_get_data (block, NULL),
                       g_bytes_get_size (block));
  if (exchange->upload == NULL || exchange->answered)
    return;
  exchange->uploading = g_bytes_ref (block);
  soup_server_message_pause (request);
  g_output_stream_write_all_async (exchange->upload, g_bytes_get_data (block, NULL),
                                   g_bytes_get_size (block), G_PRIORITY_DEFAULT,
                                   exchange->cancellable, on_uploaded, g_rc_box_acquire (exchange));
}

/* A paused request doesn't notice a hang-up, and a model would go on answering nobody. */
static gboolean
on_hang_up (int fd, GIOCondition condition, gpointer data)
{
  g_cancellable_cancel (((Exchange *) data)->cancellable);
  return G_SOURCE_REMOVE;
}

static void
on_request_read (SoupServerMessage *request, gpointer data)
{
  Exchange *exchange = data;

  exchange->request_read = TRUE;
  g_clear_object (&exchange->upload);
  exchange->hang_up =
      vmctl_watch_fd (NULL, exchange->call->peer->fd, POLLRDHUP, on_hang_up, exchange);
  soup_server_message_pause (request);
  respond_when_ready (exchange);
}

static gboolean
open_upload (Exchange *exchange)
{
  SoupMessageHeaders *headers = soup_server_message_get_request_headers (exchange->request);
  SoupEncoding encoding = soup_message_headers_get_encoding (headers);
  goffset length =
      encoding == SOUP_ENCODING_CHUNKED ? -1 : soup_message_headers_get_content_length (headers);
  int ends[2];

  if (length == 0 && encoding == SOUP_ENCODING_CONTENT_LENGTH)
    soup_message_headers_set_content_length (
        soup_message_get_request_headers (exchange->call->message), 0);
  if (length == 0)
    return TRUE;
  if (!vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &ends[0], &ends[1], NULL))
    return FALSE;
  exchange->upload_source = g_unix_input_stream_new (ends[0], TRUE);
  exchange->upload = g_unix_output_stream_new (ends[1], TRUE);
  /* With no type, the header that was copied stays. */
  soup_message_set_request_body (exchange->call->message, NULL, exchange->upload_source, length);
  return TRUE;
}

void
exchange_begin (Call *call)
{
  g_autoptr (Exchange) exchange = g_rc_box_new0 (Exchange);
  SoupServerMessage *request = call->request;
  SoupSession *session = upstream_session (call->peer->route);

  *exchange = (Exchange){ request, call, .cancellable = g_cancellable_new () };
  if (session == NULL || !open_upload (exchange))
    {
      call_refuse (call, SOUP_STATUS_BAD_GATEWAY, "out of descriptors, or the host trusts no CA");
      return;
    }
  g_signal_connect (g_object_ref (request), "finished", G_CALLBACK (on_finished),
                    g_rc_box_acquire (exchange));
  g_signal_connect (request, "got-chunk", G_CALLBACK (on_request_block), exchange);
  g_signal_connect (request, "got-body", G_CALLBACK (on_request_read), exchange);
  if (exchange->upload == NULL
      && soup_message_headers_header_equals (soup_server_message_get_request_headers (request),
                                             "Upgrade", "websocket"))
    soup_session_websocket_connect_async (session, exchange->call->message, NULL, NULL,
                                          G_PRIORITY_DEFAULT, exchange->cancellable, on_websocket,
                                          g_rc_box_acquire (exchange));
  else
    soup_session_send_async (session, exchange->call->message, G_PRIORITY_DEFAULT,
                             exchange->cancellable, on_response, g_rc_box_acquire (exchange));
}
