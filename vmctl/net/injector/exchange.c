/* One request and its response. Both bodies pass at once, a block at a time, and only while the
 * other side has room, so memory stays bounded whichever side is slow. */
#include "base/program.h"
#include "net/injector/injector.h"
#include "net/injector/scrubber.h"
#include "net/reading.h"

#define MAX_ISSUING_BODY (4 << 20)
/* More than is taken for a stream that an HTTP/2 server refuses with the usual window of 64K. */
#define MAX_RESENT_BODY (256 << 10)
/* How long a response's last word waits for more. */
#define WORD_MS 100

typedef struct
{
  Call *call;
  HttpStream *server;
  /* All of the request's body that has been taken from the guest, while that is short. */
  GByteArray *taken;
  gboolean has_retried;

  Scrubber *scrubber;  /* NULL until the response has begun. */
  GByteArray *issuing; /* A body that may issue tokens, which the guest gets once they count. */
  guint word_timer;
  Tap *tap; /* NULL unless the request may be for a model. */
} Exchange;

static void
free_exchange (Exchange *exchange)
{
  g_hash_table_remove (exchange->call->route->injector->exchanges, exchange);
  tap_close (exchange->tap);
  g_clear_handle_id (&exchange->word_timer, g_source_remove);
  g_clear_pointer (&exchange->server, http_stream_release);
  g_clear_pointer (&exchange->taken, g_byte_array_unref);
  g_clear_pointer (&exchange->scrubber, scrubber_free);
  g_clear_pointer (&exchange->issuing, g_byte_array_unref);
  call_free (exchange->call);
  g_free (exchange);
}

/* Takes @objection, which may be NULL. Ends the exchange, and gives FALSE, if there is one. */
static gboolean
heed (Exchange *exchange, char *objection)
{
  if (objection == NULL)
    return TRUE;
  if (exchange->scrubber == NULL)
    call_refuse (exchange->call, SOUP_STATUS_FORBIDDEN, objection);
  else
    call_log (exchange->call, 0, "it was cut");
  g_free (objection);
  free_exchange (exchange);
  return FALSE;
}

/* Ends the exchange. What was cut short doesn't look whole, and what may begin a key stays held. */
static void
fail (Exchange *exchange, const char *reason)
{
  g_autofree char *text = g_strconcat ("the response broke off: ", reason, NULL);

  if (exchange->scrubber == NULL)
    call_fail (exchange->call, reason);
  else
    call_log (exchange->call, SOUP_STATUS_BAD_GATEWAY, text);
  free_exchange (exchange);
}

static void
take_from_guest (Exchange *exchange, gsize limit)
{
  Call *call = exchange->call;
  const char *data = http_buffer_data (&call->guest->in.body);
  gsize size = MIN (http_buffer_size (&call->guest->in.body), HTTP_BLOCK);

  strays_find_in_body (call, data, size);
  tap_take_request (exchange->tap, data, size);
  if (call->receipt != NULL)
    receipt_note_body (call->receipt, data, size);
  if (exchange->server != NULL)
    http_stream_send (exchange->server, data, size);
  if (exchange->taken != NULL
      && g_byte_array_append (exchange->taken, (const guint8 *) data, (guint) size)->len > limit)
    g_clear_pointer (&exchange->taken, g_byte_array_unref);
  http_stream_consume (call->guest, size);
}

static void
upload (Exchange *exchange)
{
  const HttpMessage *request = &exchange->call->guest->in;

  while (http_buffer_size (&request->body) > 0 && http_stream_has_room (exchange->server))
    take_from_guest (exchange, MAX_RESENT_BODY);
  if (request->is_whole && http_buffer_size (&request->body) == 0
      && !exchange->server->out.is_whole)
    {
      http_stream_end (exchange->server, fields_pass_request_trailers (request->trailers));
      tap_end_request (exchange->tap);
    }
}

static void pump (gpointer data);

/* FALSE if the exchange has ended. */
static gboolean
send_request (Exchange *exchange)
{
  exchange->server = upstream_open (exchange->call, exchange->has_retried, pump, exchange);
  if (exchange->server == NULL)
    {
      fail (exchange, "too many connections are being opened");
      return FALSE;
    }
  http_stream_send (exchange->server, exchange->taken->data, exchange->taken->len);
  return TRUE;
}

/* FALSE until the request has been sent, and if the exchange has ended. */
static gboolean
await_body (Exchange *exchange)
{
  Call *call = exchange->call;
  const HttpMessage *request = &call->guest->in;

  while (http_buffer_size (&request->body) > 0 && exchange->taken->len <= VMCTL_MAX_READING_BODY)
    take_from_guest (exchange, G_MAXSIZE);
  if (!request->is_whole && exchange->taken->len <= VMCTL_MAX_READING_BODY)
    return FALSE;

  g_autoptr (GBytes) body = g_bytes_new (exchange->taken->data, exchange->taken->len);

  return heed (exchange, rules_check_body (call, body)) && send_request (exchange);
}

/* A server may close an idle connection just as a request sets out on it. */
static gboolean
may_retry (const Exchange *exchange)
{
  const HttpStream *server = exchange->server;

  return server->failure != NULL && server->in.head == NULL && !exchange->has_retried
         && exchange->taken != NULL
         && (server->was_refused
             || (server->was_stale
                 && (vmctl_method_only_reads (exchange->call->asked->method)
                     || exchange->call->only_reads)));
}

/* A forge serves its users' files under other types, and a stream of events must not be held. */
static gboolean
may_issue (const Call *call, guint status, const char *type)
{
  return call->receipt != NULL && SOUP_STATUS_IS_SUCCESSFUL (status)
         && g_strv_contains (VMCTL_ARGV ("application/json", "application/vnd.git-lfs+json"), type)
         && receipt_wants_body (call->receipt);
}

static ScrubKind
find_scrub_kind (const HttpHead *reply, const char *type)
{
  if (reply->upgrades)
    return SCRUB_WEBSOCKET;
  return (g_str_has_prefix (type, "application/grpc") && strstr (type, "-text") == NULL)
                 || g_str_has_prefix (type, "application/connect+")
             ? SCRUB_ENVELOPES
             : SCRUB_PLAIN;
}

static const char *
get_coding (const HttpHead *head)
{
  return soup_message_headers_get_list (head->fields, "Content-Encoding");
}

static void
begin_response (Exchange *exchange)
{
  Call *call = exchange->call;
  Account *account = call->route->injector->account;
  const HttpHead *reply = exchange->server->in.head;
  const char *given_type = soup_message_headers_get_content_type (reply->fields, NULL);
  const char *type = given_type != NULL ? given_type : "";
  g_autoptr (HttpHead) head = http_head_new ();

  /* A server may end a token early. The guest's next refresh must then be a real one, even if the
   * guest has not heard of that token yet. */
  if (account != NULL && reply->status == SOUP_STATUS_UNAUTHORIZED)
    account->generation = MAX (account->generation, call->generation);
  tap_begin_reply (exchange->tap, reply->status, get_coding (reply));
  call_log (call, reply->status, NULL);
  exchange->scrubber = scrubber_new (call->swap, find_scrub_kind (reply, type));
  head->status = reply->status;
  head->phrase = reply->phrase != NULL ? swap_scrub_text (call->swap, reply->phrase) : NULL;
  head->upgrades = reply->upgrades;
  soup_message_headers_unref (head->fields);
  head->fields = fields_pass_response (call, reply->fields);
  if (reply->upgrades)
    soup_message_headers_append (head->fields, "Upgrade", "websocket");
  /* HTTP/1 has room for trailers only after a body of unknown length. */
  if (!http_response_has_body (call->asked->method, reply->status)
      || (swap_keeps_length (call->swap)
          && soup_message_headers_get_one (head->fields, "Trailer") == NULL))
    head->length = reply->length;
  if (may_issue (call, reply->status, type))
    exchange->issuing = g_byte_array_new ();
  g_clear_pointer (&exchange->taken, g_byte_array_unref);
  http_stream_send_head (call->guest, head);
}

/* Takes @block. FALSE if that is NULL. */
static gboolean
pass_on (const Exchange *exchange, GBytes *block)
{
  g_autoptr (GBytes) owned = block;

  if (owned != NULL)
    http_stream_send (exchange->call->guest, g_bytes_get_data (owned, NULL),
                      g_bytes_get_size (owned));
  return owned != NULL;
}

static void
release_issuing (Exchange *exchange)
{
  g_autoptr (GByteArray) body = g_steal_pointer (&exchange->issuing);

  if (body == NULL || body->len == 0)
    return;
  receipt_take_body (exchange->call->receipt, (const char *) body->data, body->len);
  pass_on (exchange, scrubber_feed (exchange->scrubber, body->data, body->len));
}

static gboolean
take_block (Exchange *exchange, const char *data, gsize size)
{
  tap_take_reply (exchange->tap, data, size);
  if (exchange->issuing == NULL)
    return pass_on (exchange, scrubber_feed (exchange->scrubber, data, size));
  if (g_byte_array_append (exchange->issuing, (const guint8 *) data, (guint) size)->len
      > MAX_ISSUING_BODY)
    release_issuing (exchange);
  return TRUE;
}

static void
on_word_late (gpointer data)
{
  Exchange *exchange = data;

  exchange->word_timer = 0;
  pass_on (exchange, scrubber_flush (exchange->scrubber, FALSE));
}

static void
download (Exchange *exchange)
{
  HttpStream *server = exchange->server;
  HttpBuffer *body = &server->in.body;

  while (http_buffer_size (body) > 0 && http_stream_has_room (exchange->call->guest))
    {
      gsize size = MIN (http_buffer_size (body), HTTP_BLOCK);

      g_clear_handle_id (&exchange->word_timer, g_source_remove);
      if (!take_block (exchange, http_buffer_data (body), size))
        {
          fail (exchange, "a frame of the WebSocket is malformed");
          return;
        }
      http_stream_consume (server, size);
    }
  if (http_buffer_size (body) > 0)
    g_clear_handle_id (&exchange->word_timer, g_source_remove);
  else if (server->in.is_whole)
    {
      release_issuing (exchange);
      pass_on (exchange, scrubber_flush (exchange->scrubber, TRUE));
      http_stream_end (exchange->call->guest,
                       fields_pass_response (exchange->call, server->in.trailers));
      free_exchange (exchange);
    }
  else if (server->failure != NULL)
    fail (exchange, server->failure);
  else if (exchange->word_timer == 0 && scrubber_is_holding (exchange->scrubber))
    exchange->word_timer = g_timeout_add_once (WORD_MS, on_word_late, exchange);
}

static void
pump (gpointer data)
{
  Exchange *exchange = data;

  if (exchange->call->guest->failure != NULL)
    {
      if (exchange->scrubber == NULL)
        call_log (exchange->call, 0, "the guest hung up");
      free_exchange (exchange);
      return;
    }
  if (exchange->server == NULL
      && !(exchange->call->needs_body ? await_body : send_request) (exchange))
    return;
  if (may_retry (exchange))
    {
      exchange->has_retried = TRUE;
      exchange->call->route->needs_http1 |= exchange->server->needs_http1;
      g_clear_pointer (&exchange->server, http_stream_release);
      if (!send_request (exchange))
        return;
    }
  upload (exchange);
  if (exchange->server->in.head != NULL && exchange->scrubber == NULL)
    begin_response (exchange);
  if (exchange->scrubber != NULL)
    download (exchange);
  else if (exchange->server->failure != NULL)
    fail (exchange, exchange->server->failure);
}

void
exchange_begin (Call *call)
{
  Exchange *exchange =
      g_memdup2 (&(Exchange){ call, .taken = g_byte_array_new () }, sizeof (Exchange));

  if (call->message->upgrades || g_str_equal (call->asked->method, SOUP_METHOD_POST))
    exchange->tap = tap_new (call->route->injector->talk,
                             &(TapTarget){ call->route->host, call->path, get_coding (call->asked),
                                           call->message->upgrades, call->swap });
  g_hash_table_add (call->route->injector->exchanges, exchange);
  call->guest->on_change = pump;
  call->guest->owner = exchange;
  pump (exchange);
}

void
exchanges_review (Injector *injector)
{
  g_autoptr (GList) exchanges = g_hash_table_get_keys (injector->exchanges);

  for (GList *link = exchanges; link != NULL; link = link->next)
    {
      Exchange *exchange = link->data;
      gboolean needed_body = exchange->call->needs_body;
      char *objection = rules_check (exchange->call);

      /* Its body has gone on unread, and only a POST that reads is allowed now. */
      if (objection == NULL && exchange->call->needs_body && !needed_body)
        objection = g_strdup ("the rules have changed");
      heed (exchange, objection);
    }
}

void
exchanges_close_taps (Injector *injector)
{
  g_autoptr (GList) exchanges = g_hash_table_get_keys (injector->exchanges);

  for (GList *link = exchanges; link != NULL; link = link->next)
    g_clear_pointer (&((Exchange *) link->data)->tap, tap_close);
}
