/* An HTTP connection of either version, and its streams. */
#include "net/http/codec.h"

#define HTTP2_START "PRI "
/* How long a client's connection may be idle, or wait for its handshake. */
#define IDLE_SECONDS 30
#define HANDSHAKE_SECONDS 120

/* Streams whose owners have yet to hear that their connection has finished with them. */
static GQueue finished;
static guint stream_count;

static void
wake (HttpConnection *connection)
{
  if (connection != NULL)
    g_source_set_ready_time (&connection->source, 0);
}

gboolean
http_connection_is_server (const HttpConnection *connection)
{
  return connection->events->on_request != NULL;
}

gboolean
http_connection_is_http2 (const HttpConnection *connection)
{
  return connection->codec == &http2_codec;
}

void
http_connection_fail (HttpConnection *connection, const char *reason)
{
  if (connection->failure == NULL)
    connection->failure = g_strdup (reason);
  wake (connection);
}

static void
clear_message (HttpMessage *message)
{
  g_clear_pointer (&message->head, http_head_unref);
  http_buffer_clear (&message->body);
  g_clear_pointer (&message->trailers, soup_message_headers_unref);
}

static void
free_stream (HttpStream *stream)
{
  g_queue_remove (&finished, stream);
  clear_message (&stream->in);
  clear_message (&stream->out);
  g_free (stream->failure);
  g_free (stream);
  stream_count--;
}

HttpStream *
http_connection_add_stream (HttpConnection *connection)
{
  HttpStream *stream = g_memdup2 (&(HttpStream){ .connection = connection }, sizeof (HttpStream));

  stream_count++;
  connection->begun++;
  g_queue_push_tail (&connection->streams, stream);
  return stream;
}

void
http_stream_finish (HttpStream *stream, const char *failure)
{
  HttpConnection *connection = g_steal_pointer (&stream->connection);

  g_queue_remove (&connection->streams, stream);
  wake (connection);
  if (!(http_connection_is_server (connection) ? stream->end_sent : stream->in.is_whole))
    stream->failure = g_strdup (failure);
  stream->was_refused |= !stream->head_sent && connection->begun > 1;
  if (stream->owner == NULL)
    free_stream (stream);
  else
    g_queue_push_tail (&finished, stream);
}

void
http_stream_deliver (HttpStream *stream, const void *data, gsize size)
{
  stream->received += size;
  stream->is_changed = TRUE;
  if (stream->is_released)
    stream->consumed += size;
  else
    http_buffer_add (&stream->in.body, data, size);
}

gboolean
http_stream_take_continue (HttpStream *stream)
{
  if (stream->continue_sent || stream->owner == NULL || stream->out.head != NULL
      || stream->in.is_whole)
    return FALSE;
  stream->continue_sent = TRUE;
  return !stream->in.head->is_old
         && soup_message_headers_header_equals (stream->in.head->fields, "Expect", "100-continue");
}

gboolean
http_field_is_valid (const char *name, const char *value)
{
  return http_is_token (name, strlen (name)) && http_is_field_value (value, strlen (value));
}

static void
set_codec (HttpConnection *connection, const HttpCodec *codec)
{
  connection->codec = codec;
  connection->codec_state = codec->new_state (connection);
}

static void
choose_codec (HttpConnection *connection)
{
  const HttpLink *link = connection->link;
  gsize size = MIN (http_buffer_size (&link->in), strlen (HTTP2_START));

  if (!http_connection_is_server (connection))
    set_codec (connection, http_link_chose_http2 (link) ? &http2_codec : &http1_codec);
  else if (memcmp (http_buffer_data (&link->in), HTTP2_START, size) != 0)
    set_codec (connection, &http1_codec);
  else if (size == strlen (HTTP2_START))
    set_codec (connection, &http2_codec);
  else if (link->ended)
    http_connection_fail (connection, "it sent no request");
}

/* A server waits for its client to close, since unread bytes would reset the connection and might
 * take the last response with them. */
static void
wind_down (HttpConnection *connection)
{
  HttpLink *link = connection->link;

  http_buffer_clear (&link->in);
  if (http_buffer_size (&link->out) > 0)
    return;
  http_link_shut (link);
  if (link->ended || !http_connection_is_server (connection))
    http_connection_fail (connection, "the connection was closed");
}

static void
advance (HttpConnection *connection)
{
  HttpLink *link = connection->link;
  guint64 moved = link->moved;

  http_link_receive (link);
  if (link->state == HTTP_LINK_FAILED)
    http_connection_fail (connection, "the TLS handshake failed");
  if (link->state != HTTP_LINK_OPEN)
    return;
  if (connection->codec == NULL)
    choose_codec (connection);
  if (connection->codec != NULL && !connection->is_done)
    connection->codec->advance (connection);
  http_link_send (link);
  if (connection->is_done)
    wind_down (connection);
  /* What has moved may have made room for more. */
  if (link->moved != moved)
    wake (connection);
}

/* An owner may release any stream, or open one. Neither takes a stream out of a connection. */
static void
tell_owners (HttpConnection *connection)
{
  for (GList *link = connection->streams.head; link != NULL; link = link->next)
    {
      HttpStream *stream = link->data;

      if (!stream->is_changed || stream->is_released)
        continue;
      stream->is_changed = FALSE;
      if (stream->owner != NULL)
        stream->on_change (stream->owner);
      else if (stream->in.head != NULL)
        {
          connection->events->on_request (stream, connection->data);
          wake (connection);
        }
    }
  while (finished.length > 0)
    {
      HttpStream *stream = g_queue_pop_head (&finished);

      stream->on_change (stream->owner);
    }
}

static void
on_idle (gpointer data)
{
  HttpConnection *connection = data;

  connection->idle_timer = 0;
  http_connection_fail (connection, "the server did not answer");
}

static void
wait_for_more (HttpConnection *connection)
{
  GIOCondition wanted = http_link_get_wait (connection->link);
  gboolean is_open = connection->link->state == HTTP_LINK_OPEN;

  /* A descriptor that is polled for nothing would still report a hang-up, again and again. */
  if (wanted == 0 && connection->fd_tag != NULL)
    g_source_remove_unix_fd (&connection->source, g_steal_pointer (&connection->fd_tag));
  else if (connection->fd_tag != NULL)
    g_source_modify_unix_fd (&connection->source, connection->fd_tag, wanted);
  else if (wanted != 0)
    connection->fd_tag = g_source_add_unix_fd (&connection->source, connection->link->fd, wanted);

  if (http_connection_is_server (connection) || (is_open && connection->streams.length > 0))
    g_clear_handle_id (&connection->idle_timer, g_source_remove);
  else if (connection->idle_timer == 0)
    connection->idle_timer = g_timeout_add_once (
        (is_open ? IDLE_SECONDS : HANDSHAKE_SECONDS) * 1000, on_idle, connection);
}

static gboolean
dispatch (GSource *source, GSourceFunc unused, gpointer data)
{
  HttpConnection *connection = (HttpConnection *) source;

  g_source_set_ready_time (source, -1);
  /* A new failure waits for the next round, since the reason for it may not have been read yet. */
  if (connection->failure == NULL)
    {
      advance (connection);
      if (connection->failure != NULL)
        return G_SOURCE_CONTINUE;
      tell_owners (connection);
      wait_for_more (connection);
      return G_SOURCE_CONTINUE;
    }
  connection->events->on_close (connection, connection->data);
  if (connection->codec != NULL)
    connection->codec->free_state (connection);
  while (connection->streams.length > 0)
    http_stream_finish (connection->streams.head->data, connection->failure);
  tell_owners (connection);
  return G_SOURCE_REMOVE;
}

static void
finalize (GSource *source)
{
  HttpConnection *connection = (HttpConnection *) source;

  g_clear_handle_id (&connection->idle_timer, g_source_remove);
  http_link_free (connection->link);
  g_free (connection->failure);
}

HttpConnection *
http_connection_serve (HttpLink *link, const HttpEvents *events, gpointer data)
{
  static GSourceFuncs functions = { .dispatch = dispatch, .finalize = finalize };
  HttpConnection *connection = (HttpConnection *) g_source_new (&functions, sizeof *connection);

  connection->link = link;
  connection->events = events;
  connection->data = data;
  wake (connection);
  g_source_attach (&connection->source, NULL);
  g_source_unref (&connection->source);
  return connection;
}

HttpConnection *
http_connection_dial (HttpLink *link, gboolean assumes_http2, const HttpEvents *events,
                      gpointer data)
{
  HttpConnection *connection = http_connection_serve (link, events, data);

  if (assumes_http2)
    set_codec (connection, &http2_codec);
  return connection;
}

gboolean
http_connection_has_room (const HttpConnection *connection)
{
  return connection->codec != NULL && connection->failure == NULL && !connection->is_spent
         && !connection->is_done && !connection->link->ended
         && connection->streams.length < connection->codec->get_capacity (connection);
}

HttpStream *
http_connection_open_stream (HttpConnection *connection, HttpHead *request)
{
  HttpStream *stream = http_connection_add_stream (connection);

  http_stream_send_head (stream, request);
  return stream;
}

guint
http_stream_count (void)
{
  return stream_count;
}

void
http_stream_send_head (HttpStream *stream, HttpHead *head)
{
  stream->out.head = http_head_ref (head);
  wake (stream->connection);
}

gboolean
http_stream_has_room (const HttpStream *stream)
{
  return stream->connection != NULL && !http_buffer_is_full (&stream->out.body);
}

void
http_stream_send (HttpStream *stream, const void *data, gsize size)
{
  http_buffer_add (&stream->out.body, data, size);
  wake (stream->connection);
}

void
http_stream_end (HttpStream *stream, SoupMessageHeaders *trailers)
{
  stream->out.trailers = trailers;
  stream->out.is_whole = TRUE;
  wake (stream->connection);
}

void
http_stream_consume (HttpStream *stream, gsize size)
{
  http_buffer_drop (&stream->in.body, size);
  stream->consumed += size;
  wake (stream->connection);
}

void
http_stream_release (HttpStream *stream)
{
  stream->is_released = TRUE;
  stream->owner = NULL;
  http_stream_consume (stream, http_buffer_size (&stream->in.body));
  if (stream->connection == NULL)
    free_stream (stream);
}
