/* HTTP/1: one stream at a time. Each message is written anew from its parts, so the next reader
 * can't take it for anything else. After an upgrade, the two bodies are the connection's bytes. */
#include "net/http/codec.h"
#include "net/http/reader.h"

typedef struct
{
  HttpReader reader;
  gboolean awaits_upgrade; /* The request is over only if its response is no upgrade. */
  gboolean is_tunnel;
  gboolean is_chunked;
  gint64 unsent; /* Of a body whose length was given. */
} Http1;

static gpointer
new_state (HttpConnection *connection)
{
  return g_new0 (Http1, 1);
}

static void
free_state (HttpConnection *connection)
{
  Http1 *state = connection->codec_state;

  http_reader_clear (&state->reader);
  g_free (state);
}

static void
write_field (const char *name, const char *value, gpointer out)
{
  if (http_field_is_valid (name, value))
    http_buffer_print (out, "%s: %s\r\n", name, value);
}

/* Gives whether a body follows. */
static gboolean
write_first_lines (HttpConnection *connection, const HttpStream *stream)
{
  const HttpHead *head = stream->out.head;
  HttpBuffer *out = &connection->link->out;

  if (!http_connection_is_server (connection))
    {
      http_buffer_print (out, "%s %s HTTP/1.1\r\nHost: %s\r\n", head->method, head->target,
                         head->authority);
      return TRUE;
    }

  gboolean has_phrase =
      head->phrase != NULL && http_is_field_value (head->phrase, strlen (head->phrase));

  http_buffer_print (out, "HTTP/1.1 %u %s\r\n", head->status,
                     has_phrase ? head->phrase : soup_status_get_phrase (head->status));
  return http_response_has_body (stream->in.head->method, head->status);
}

static void
write_head (HttpConnection *connection, HttpStream *stream)
{
  Http1 *state = connection->codec_state;
  const HttpHead *head = stream->out.head;
  HttpBuffer *out = &connection->link->out;
  gboolean is_server = http_connection_is_server (connection);
  gboolean has_body = write_first_lines (connection, stream);

  if (is_server)
    {
      state->is_tunnel = state->awaits_upgrade && head->upgrades;
      stream->in.is_whole |= state->awaits_upgrade && !head->upgrades;
    }
  state->awaits_upgrade = !is_server && head->upgrades;
  state->is_chunked = has_body && head->length < 0 && !(is_server && stream->in.head->is_old);
  state->unsent = state->is_tunnel ? HTTP_UNKNOWN_LENGTH : has_body ? head->length : 0;
  /* A client that is answered early may never send the rest of its request. */
  connection->is_spent |= head->is_last || (is_server && !stream->in.is_whole);

  soup_message_headers_foreach (head->fields, write_field, out);
  if (state->is_chunked)
    http_buffer_print (out, "Transfer-Encoding: chunked\r\n");
  else if (http_head_states_length (head, is_server))
    http_buffer_print (out, "Content-Length: %" G_GINT64_FORMAT "\r\n", head->length);
  if (head->upgrades || connection->is_spent)
    http_buffer_print (out, "Connection: %s\r\n", head->upgrades ? "Upgrade" : "close");
  http_buffer_print (out, "\r\n");
  stream->head_sent = TRUE;
}

static void
write_body (HttpConnection *connection, HttpStream *stream)
{
  Http1 *state = connection->codec_state;
  HttpBuffer *out = &connection->link->out;
  gsize size = http_buffer_size (&stream->out.body);

  if (size == 0 || http_buffer_is_full (out))
    return;
  if (state->unsent >= 0 && size > (guint64) state->unsent)
    {
      http_connection_fail (connection, "a body is longer than its head says");
      return;
    }
  if (state->is_chunked)
    http_buffer_print (out, "%zx\r\n", size);
  http_buffer_add (out, http_buffer_data (&stream->out.body), size);
  if (state->is_chunked)
    http_buffer_print (out, "\r\n");
  state->unsent -= state->unsent >= 0 ? (gint64) size : 0;
  http_buffer_drop (&stream->out.body, size);
  stream->is_changed = TRUE;
}

static void
write_end (HttpConnection *connection, HttpStream *stream)
{
  const Http1 *state = connection->codec_state;
  HttpBuffer *out = &connection->link->out;

  if (state->unsent > 0)
    http_connection_fail (connection, "a body is shorter than its head says");
  if (state->is_chunked)
    {
      http_buffer_print (out, "0\r\n");
      if (stream->out.trailers != NULL)
        soup_message_headers_foreach (stream->out.trailers, write_field, out);
      http_buffer_print (out, "\r\n");
    }
  stream->end_sent = TRUE;
}

static void
write_message (HttpConnection *connection, HttpStream *stream)
{
  const Http1 *state = connection->codec_state;
  HttpLink *link = connection->link;

  if (http_connection_is_server (connection) && http_stream_take_continue (stream))
    http_buffer_print (&link->out, "HTTP/1.1 100 Continue\r\n\r\n");
  if (stream->out.head != NULL && !stream->head_sent)
    write_head (connection, stream);
  if (!stream->head_sent || state->awaits_upgrade)
    return;
  if (!stream->end_sent)
    write_body (connection, stream);
  if (!stream->end_sent && stream->out.is_whole && http_buffer_size (&stream->out.body) == 0)
    write_end (connection, stream);
  if (stream->end_sent && state->is_tunnel && http_buffer_size (&link->out) == 0)
    http_link_shut (link);
}

static void
refuse (HttpConnection *connection, HttpStream *stream)
{
  const char *problem = ((Http1 *) connection->codec_state)->reader.problem;
  gboolean is_server = http_connection_is_server (connection);
  g_autofree char *text = g_strdup_printf (
      is_server ? "vmctl refused the request: %s\n" : "its response can't be read: %s", problem);

  if (is_server)
    connection->events->on_unreadable (problem, connection->data);
  if (!is_server || (stream != NULL && stream->head_sent))
    {
      http_connection_fail (connection, text);
      return;
    }
  if (stream != NULL)
    http_stream_finish (stream, problem);
  http_buffer_print (&connection->link->out,
                     "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: "
                     "%zu\r\nConnection: close\r\n\r\n%s",
                     strlen (text), text);
  connection->is_done = TRUE;
}

static void
take_response_head (HttpConnection *connection, HttpStream *stream)
{
  Http1 *state = connection->codec_state;
  guint status = state->reader.head->status;

  if (status == SOUP_STATUS_SWITCHING_PROTOCOLS && !state->awaits_upgrade)
    http_connection_fail (connection, "it changed to another protocol, unasked");
  if (SOUP_STATUS_IS_INFORMATIONAL (status) && status != SOUP_STATUS_SWITCHING_PROTOCOLS)
    return;
  if (connection->failure != NULL)
    return;
  stream->in.head = g_steal_pointer (&state->reader.head);
  state->is_tunnel = stream->in.head->upgrades = status == SOUP_STATUS_SWITCHING_PROTOCOLS;
  state->unsent = state->is_tunnel ? HTTP_UNKNOWN_LENGTH : state->unsent;
  stream->end_sent |= state->awaits_upgrade && !state->is_tunnel;
  state->awaits_upgrade = FALSE;
}

static void
take_piece (HttpConnection *connection, HttpRead piece, const char *data, gsize size)
{
  Http1 *state = connection->codec_state;
  HttpStream *stream = g_queue_peek_head (&connection->streams);
  gboolean is_server = http_connection_is_server (connection);

  if (piece == HTTP_READ_HEAD && is_server)
    {
      stream = http_connection_add_stream (connection);
      stream->in.head = g_steal_pointer (&state->reader.head);
      /* Nothing but a WebSocket can be followed past an upgrade, so no other is taken up. */
      stream->in.head->upgrades &=
          stream->in.head->length == 0
          && soup_message_headers_header_equals (stream->in.head->fields, "Upgrade", "websocket");
    }
  else if (piece == HTTP_READ_HEAD)
    take_response_head (connection, stream);
  else if (piece == HTTP_READ_DATA)
    http_stream_deliver (stream, data, size);
  else if (piece == HTTP_READ_END && stream->in.head != NULL)
    {
      stream->in.trailers = g_steal_pointer (&state->reader.trailers);
      state->awaits_upgrade = is_server && stream->in.head->upgrades;
      stream->in.is_whole = !state->awaits_upgrade;
    }
  if (stream == NULL || stream->in.head == NULL)
    return;
  stream->is_changed = TRUE;
  connection->is_spent |= stream->in.head->is_last || state->is_tunnel;
}

static gboolean
may_read (const HttpConnection *connection, const HttpStream *stream)
{
  const Http1 *state = connection->codec_state;
  gboolean is_server = http_connection_is_server (connection);

  if (connection->failure != NULL || connection->is_done)
    return FALSE;
  /* A client that reads no responses gets no further request read. */
  if (stream == NULL)
    return is_server && !http_buffer_is_full (&connection->link->out);
  return !stream->in.is_whole && !http_buffer_is_full (&stream->in.body)
         && (is_server ? !state->awaits_upgrade : stream->head_sent);
}

/* TRUE if all that has come is read, and more is wanted. */
static gboolean
read_messages (HttpConnection *connection)
{
  Http1 *state = connection->codec_state;
  HttpBuffer *in = &connection->link->in;

  for (HttpStream *stream;
       may_read (connection, stream = g_queue_peek_head (&connection->streams));)
    {
      const char *data = http_buffer_data (in);
      gsize used = http_buffer_size (in);
      HttpRead piece = used > 0 ? HTTP_READ_DATA : HTTP_READ_MORE;

      if (!http_connection_is_server (connection))
        state->reader.answered_method = stream->out.head->method;
      if (!state->is_tunnel)
        piece = http_reader_next (&state->reader, data, used, &used);
      if (piece == HTTP_READ_MORE)
        return TRUE;
      if (piece == HTTP_READ_BAD)
        refuse (connection, stream);
      else
        take_piece (connection, piece, data, used);
      http_buffer_drop (in, used);
    }
  return FALSE;
}

static void
take_end_of_input (HttpConnection *connection, HttpStream *stream, gboolean is_starved)
{
  const Http1 *state = connection->codec_state;
  gboolean is_server = http_connection_is_server (connection);

  if (stream == NULL)
    connection->is_done = TRUE;
  else if (is_starved && (state->is_tunnel || state->reader.place == HTTP_IN_ENDLESS_BODY))
    stream->in.is_whole = stream->is_changed = TRUE;
  /* A client that closes its half has given up, and a model would go on answering nobody. */
  else if (is_starved
           || (is_server && !state->is_tunnel && !stream->out.is_whole
               && (stream->in.is_whole || state->awaits_upgrade)))
    {
      stream->was_stale = connection->begun > 1 && stream->in.head == NULL;
      http_connection_fail (connection, "it closed the connection");
    }
}

static void
finish_stream (HttpConnection *connection, HttpStream *stream)
{
  const Http1 *state = connection->codec_state;
  gboolean is_server = http_connection_is_server (connection);
  gboolean is_over = is_server ? stream->end_sent && (stream->in.is_whole || state->is_tunnel)
                               : stream->in.is_whole;

  if (is_over)
    {
      connection->is_done = connection->is_spent || !stream->end_sent;
      http_stream_finish (stream, NULL);
    }
  else if (stream->is_released
           && (!is_server
               || (!stream->out.is_whole && http_buffer_size (&stream->out.body) == 0
                   && http_buffer_size (&connection->link->out) == 0)))
    http_connection_fail (connection, "it was cut off");
}

static void
advance (HttpConnection *connection)
{
  gboolean is_server = http_connection_is_server (connection);
  HttpStream *stream = g_queue_peek_head (&connection->streams);
  gboolean has_spoken = http_buffer_size (&connection->link->in) > 0;

  /* What a server sends between requests would be taken for the next one's response. */
  if (!is_server && (stream == NULL || !stream->head_sent)
      && (has_spoken || connection->link->ended))
    {
      http_connection_fail (connection, has_spoken
                                            ? "it speaks before it is asked, so this is not HTTP"
                                            : "it closed the connection");
      return;
    }
  if (stream != NULL)
    write_message (connection, stream);

  gboolean is_starved = read_messages (connection);

  if (connection->link->ended)
    take_end_of_input (connection, g_queue_peek_head (&connection->streams), is_starved);
  if (connection->streams.length > 0)
    finish_stream (connection, g_queue_peek_head (&connection->streams));
}

static guint
get_capacity (const HttpConnection *connection)
{
  return http_buffer_size (&connection->link->in) == 0;
}

const HttpCodec http1_codec = { new_state, free_state, advance, get_capacity };
