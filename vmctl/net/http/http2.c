/* HTTP/2, by libnghttp2, which also checks that each message is well formed. A stream's window
 * opens only as its owner consumes, so a reader that stalls holds up only its own stream. */
#include "net/http/codec.h"

#include <nghttp2/nghttp2.h>

#define MAX_CONCURRENT 100
#define WINDOW (256 << 10)
/* A distant server needs a wide window to be fast, and only a few long responses at once get it. */
#define WIDE_WINDOW (4 << 20)
#define MAX_WIDE 16
#define MAX_UNSENT_FRAMES 500
#define CONNECTION_WINDOW (1 << 30)

typedef struct
{
  nghttp2_session *session;
  /* The block of fields that is being read. No two are, at one time. */
  HttpHead *head;
  GString *cookies;
  gsize head_size;
} Http2;

static GPtrArray *wide_streams;

static HttpStream *
find_stream (nghttp2_session *session, gint32 id)
{
  return nghttp2_session_get_stream_user_data (session, id);
}

static int
on_fields_begin (nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
  HttpConnection *connection = data;
  Http2 *state = connection->codec_state;

  g_clear_pointer (&state->head, http_head_unref);
  state->head = http_head_new ();
  state->head_size = 0;
  g_string_truncate (state->cookies, 0);
  if (frame->headers.cat != NGHTTP2_HCAT_REQUEST)
    return 0;
  if (http_stream_count () >= HTTP_MAX_STREAMS)
    {
      nghttp2_submit_rst_stream (session, 0, frame->hd.stream_id, NGHTTP2_REFUSED_STREAM);
      return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }

  HttpStream *stream = http_connection_add_stream (connection);

  stream->id = frame->hd.stream_id;
  return nghttp2_session_set_stream_user_data (session, stream->id, stream);
}

static int
refuse (const HttpConnection *connection, const char *problem)
{
  if (http_connection_is_server (connection))
    connection->events->on_unreadable (problem, connection->data);
  return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* libnghttp2 ends both texts with a 0, and lets no pseudo-field come twice. */
static int
on_field (nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_bytes,
          size_t name_size, const uint8_t *value_bytes, size_t value_size, uint8_t flags,
          void *data)
{
  Http2 *state = ((HttpConnection *) data)->codec_state;
  HttpHead *head = state->head;
  const char *name = (const char *) name_bytes;
  const char *value = (const char *) value_bytes;

  state->head_size += name_size + value_size + HTTP_FIELD_OVERHEAD;
  if (state->head_size > HTTP_MAX_HEAD)
    return refuse (data, "its headers are too long");
  if (!http_is_field_value (value, value_size)
      || (*name == ':' ? strpbrk (value, " \t#") != NULL : !http_is_token (name, name_size)))
    return refuse (data, "one of its headers is malformed");
  if (g_str_equal (name, ":method"))
    head->method = g_strdup (value);
  else if (g_str_equal (name, ":authority"))
    head->authority = g_strdup (value);
  else if (g_str_equal (name, ":path"))
    head->target = g_strdup (value);
  else if (g_str_equal (name, ":status"))
    head->status = (guint) g_ascii_strtoull (value, NULL, 10);
  else if (g_str_equal (name, "cookie"))
    g_string_append_printf (state->cookies, "%s%s", state->cookies->len > 0 ? "; " : "", value);
  else if (*name != ':')
    soup_message_headers_append (head->fields, name, value);
  return 0;
}

static int
on_invalid_field (nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                  size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                  void *data)
{
  /* A real server's is only left out. */
  return http_connection_is_server (data) ? refuse (data, "one of its headers is malformed") : 0;
}

/* A scheme other than HTTP's would excuse any path. */
static gboolean
complete_request (HttpHead *head, gboolean is_whole)
{
  if (head->target == NULL)
    head->target = g_strdup ("");
  if (is_whole)
    head->length = 0;
  return head->method != NULL && http_is_token (head->method, strlen (head->method))
         && (*head->target == '/' || g_str_equal (head->target, "*")
             || g_str_equal (head->method, "CONNECT"));
}

/* FALSE if they are malformed. */
static gboolean
take_fields (HttpStream *stream, gboolean is_whole)
{
  Http2 *state = stream->connection->codec_state;
  g_autoptr (HttpHead) head = g_steal_pointer (&state->head);

  if (state->cookies->len > 0)
    soup_message_headers_append (head->fields, "cookie", state->cookies->str);
  if (stream->in.head != NULL)
    stream->in.trailers = soup_message_headers_ref (head->fields);
  else if (!http_head_read_length (head)
           || (http_connection_is_server (stream->connection)
               && !complete_request (head, is_whole)))
    return FALSE;
  else if (!SOUP_STATUS_IS_INFORMATIONAL (head->status))
    stream->in.head = g_steal_pointer (&head);
  return TRUE;
}

static int
on_frame (nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
  HttpConnection *connection = data;
  HttpStream *stream = find_stream (session, frame->hd.stream_id);
  gboolean is_whole = (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;

  connection->is_spent |= frame->hd.type == NGHTTP2_GOAWAY;
  if (stream == NULL || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
    return 0;
  if (frame->hd.type == NGHTTP2_HEADERS && !take_fields (stream, is_whole))
    {
      refuse (connection, "one of its headers is malformed");
      return nghttp2_submit_rst_stream (session, 0, stream->id, NGHTTP2_PROTOCOL_ERROR);
    }
  stream->in.is_whole = is_whole && stream->in.head != NULL;
  stream->is_changed = TRUE;
  return 0;
}

static int
on_data (nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes, size_t size,
         void *data)
{
  HttpStream *stream = find_stream (session, id);

  if (stream != NULL)
    http_stream_deliver (stream, bytes, size);
  return nghttp2_session_consume_connection (session, size);
}

static int
on_frame_sent (nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
  HttpStream *stream = find_stream (session, frame->hd.stream_id);

  if (stream != NULL && (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA))
    stream->end_sent |= (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
  /* curl ends a body short of its length once it has its answer, such as a refusal. */
  if (stream != NULL && stream->head_sent)
    return 0;
  if ((frame->hd.type == NGHTTP2_RST_STREAM
       && frame->rst_stream.error_code == NGHTTP2_PROTOCOL_ERROR)
      || (frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.error_code != NGHTTP2_NO_ERROR))
    refuse (data, "it breaks the rules of HTTP/2");
  return 0;
}

static int
on_stream_close (nghttp2_session *session, int32_t id, uint32_t code, void *data)
{
  HttpStream *stream = find_stream (session, id);
  g_autofree char *failure =
      g_strdup_printf ("the stream was reset with %s", nghttp2_http2_strerror (code));

  if (stream == NULL)
    return 0;
  g_ptr_array_remove (wide_streams, stream);
  stream->needs_http1 = code == NGHTTP2_HTTP_1_1_REQUIRED;
  stream->was_refused = code == NGHTTP2_REFUSED_STREAM || stream->needs_http1;
  http_stream_finish (stream, failure);
  return 0;
}

static gpointer
new_state (HttpConnection *connection)
{
  static const nghttp2_settings_entry settings[] = {
    { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_CONCURRENT },
    { NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW },
    { NGHTTP2_SETTINGS_ENABLE_PUSH, 0 },
  };
  Http2 *state = g_memdup2 (&(Http2){ .cookies = g_string_new (NULL) }, sizeof (Http2));
  gboolean is_server = http_connection_is_server (connection);
  nghttp2_session_callbacks *callbacks = NULL;
  nghttp2_option *options = NULL;
  int status = nghttp2_session_callbacks_new (&callbacks) | nghttp2_option_new (&options);

  g_assert (status == 0);
  nghttp2_session_callbacks_set_on_begin_headers_callback (callbacks, on_fields_begin);
  nghttp2_session_callbacks_set_on_header_callback (callbacks, on_field);
  nghttp2_session_callbacks_set_on_invalid_header_callback (callbacks, on_invalid_field);
  nghttp2_session_callbacks_set_on_frame_recv_callback (callbacks, on_frame);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback (callbacks, on_data);
  nghttp2_session_callbacks_set_on_frame_send_callback (callbacks, on_frame_sent);
  nghttp2_session_callbacks_set_on_stream_close_callback (callbacks, on_stream_close);
  nghttp2_option_set_no_auto_window_update (options, 1);
  nghttp2_option_set_no_closed_streams (options, 1);
  nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation (options, 1);
  nghttp2_option_set_peer_max_concurrent_streams (options, MAX_CONCURRENT);
  nghttp2_option_set_max_send_header_block_length (options, 2 * (gsize) HTTP_MAX_HEAD);
  status = (is_server ? nghttp2_session_server_new2 : nghttp2_session_client_new2) (
      &state->session, callbacks, connection, options);
  g_assert (status == 0);
  nghttp2_session_callbacks_del (callbacks);
  nghttp2_option_del (options);
  /* Only a client speaks of pushes. */
  nghttp2_submit_settings (state->session, 0, settings,
                           G_N_ELEMENTS (settings) - (is_server ? 1 : 0));
  nghttp2_session_set_local_window_size (state->session, 0, 0, CONNECTION_WINDOW);
  if (wide_streams == NULL)
    wide_streams = g_ptr_array_new ();
  return state;
}

static void
free_state (HttpConnection *connection)
{
  Http2 *state = connection->codec_state;

  for (GList *link = connection->streams.head; link != NULL; link = link->next)
    {
      HttpStream *stream = link->data;

      g_ptr_array_remove (wide_streams, stream);
      stream->was_stale = connection->begun > 1 && stream->in.head == NULL;
    }
  nghttp2_session_del (state->session);
  g_clear_pointer (&state->head, http_head_unref);
  g_string_free (state->cookies, TRUE);
  g_free (state);
}

/* No field is indexed, so that what is sent says nothing of a key in an earlier request. */
static void
add_field (const char *name, const char *value, gpointer list)
{
  nghttp2_nv field = { (uint8_t *) name, (uint8_t *) value, strlen (name), strlen (value),
                       NGHTTP2_NV_FLAG_NO_INDEX };

  if (http_field_is_valid (name + (*name == ':'), value))
    g_array_append_val (list, field);
}

static ssize_t
read_body (nghttp2_session *session, int32_t id, uint8_t *block, size_t room, uint32_t *flags,
           nghttp2_data_source *source, void *data)
{
  HttpStream *stream = source->ptr;
  HttpBuffer *body = &stream->out.body;
  gsize size = MIN (room, http_buffer_size (body));

  memcpy (block, http_buffer_data (body), size);
  http_buffer_drop (body, size);
  stream->is_changed |= size > 0;
  if (size == 0 && !stream->out.is_whole)
    return stream->is_released ? NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE : NGHTTP2_ERR_DEFERRED;
  if (!stream->out.is_whole || http_buffer_size (body) > 0)
    return (ssize_t) size;

  g_autoptr (GArray) trailers = g_array_new (FALSE, FALSE, sizeof (nghttp2_nv));

  if (stream->out.trailers != NULL)
    soup_message_headers_foreach (stream->out.trailers, add_field, trailers);
  *flags = NGHTTP2_DATA_FLAG_EOF | (trailers->len > 0 ? NGHTTP2_DATA_FLAG_NO_END_STREAM : 0);
  if (trailers->len > 0)
    nghttp2_submit_trailer (session, id, (const nghttp2_nv *) trailers->data, trailers->len);
  return (ssize_t) size;
}

/* A message that is only a head goes as one frame, which is how gRPC reports most errors. */
static void
submit_head (HttpConnection *connection, HttpStream *stream)
{
  nghttp2_session *session = ((Http2 *) connection->codec_state)->session;
  const HttpHead *head = stream->out.head;
  gboolean is_server = http_connection_is_server (connection);
  gboolean is_bare = stream->out.is_whole && http_buffer_size (&stream->out.body) == 0
                     && stream->out.trailers == NULL;
  nghttp2_data_provider body = { { .ptr = stream }, read_body };
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (nghttp2_nv));
  g_autofree char *status = g_strdup_printf ("%u", head->status);
  g_autofree char *length = g_strdup_printf ("%" G_GINT64_FORMAT, head->length);

  if (is_server)
    add_field (":status", status, list);
  else
    {
      add_field (":method", head->method, list);
      add_field (":scheme", connection->link->tls != NULL ? "https" : "http", list);
      add_field (":authority", head->authority, list);
      add_field (":path", head->target, list);
    }
  soup_message_headers_foreach (head->fields, add_field, list);
  if (http_head_states_length (head, is_server))
    add_field ("content-length", length, list);
  stream->head_sent = TRUE;

  const nghttp2_nv *fields = (const nghttp2_nv *) list->data;

  if (is_server)
    nghttp2_submit_response (session, stream->id, fields, list->len, is_bare ? NULL : &body);
  else
    stream->id =
        nghttp2_submit_request (session, NULL, fields, list->len, is_bare ? NULL : &body, stream);
  if (stream->id < 0)
    http_connection_fail (connection, nghttp2_strerror (stream->id));
}

static void
open_window (const HttpConnection *connection, HttpStream *stream)
{
  nghttp2_session *session = ((Http2 *) connection->codec_state)->session;

  nghttp2_session_consume_stream (session, stream->id, stream->consumed);
  stream->consumed = 0;
  if (http_connection_is_server (connection) || stream->received < WINDOW
      || wide_streams->len >= MAX_WIDE || g_ptr_array_find (wide_streams, stream, NULL))
    return;
  g_ptr_array_add (wide_streams, stream);
  nghttp2_session_set_local_window_size (session, 0, stream->id, WIDE_WINDOW);
}

/* curl ends its upload short of its length when it sees an error, and libnghttp2 then resets the
 * stream. So such an answer goes in one piece, if it fits. */
static gboolean
waits_for_whole_answer (const HttpStream *stream)
{
  return stream->out.head->status >= SOUP_STATUS_MULTIPLE_CHOICES && stream->in.head->length > 0
         && !stream->in.is_whole && !stream->out.is_whole && !stream->is_released
         && http_stream_has_room (stream);
}

/* Tells libnghttp2 what the owner of @stream has done. */
static void
follow_owner (HttpConnection *connection, HttpStream *stream)
{
  static const nghttp2_nv go_on = { (uint8_t *) ":status", (uint8_t *) "100", 7, 3 };
  nghttp2_session *session = ((Http2 *) connection->codec_state)->session;
  gboolean is_server = http_connection_is_server (connection);

  if (stream->is_released && stream->id == 0)
    http_stream_finish (stream, NULL);
  else if (stream->is_released && (!is_server || stream->out.head == NULL))
    {
      if (!stream->reset_sent)
        nghttp2_submit_rst_stream (session, 0, stream->id, NGHTTP2_CANCEL);
      stream->reset_sent = TRUE;
    }
  else if (is_server && http_stream_take_continue (stream))
    nghttp2_submit_headers (session, 0, stream->id, NULL, &go_on, 1, NULL);
  else if (stream->out.head != NULL && !stream->head_sent && !waits_for_whole_answer (stream))
    submit_head (connection, stream);
  else if (stream->head_sent && !stream->end_sent
           && (http_buffer_size (&stream->out.body) > 0 || stream->out.is_whole
               || stream->is_released))
    nghttp2_session_resume_data (session, stream->id);
}

static void
receive (HttpConnection *connection)
{
  nghttp2_session *session = ((Http2 *) connection->codec_state)->session;
  HttpLink *link = connection->link;

  /* A client that reads nothing must not pile up answers. */
  if (nghttp2_session_get_outbound_queue_size (session) > MAX_UNSENT_FRAMES)
    return;

  ssize_t used = nghttp2_session_mem_recv (session, (const uint8_t *) http_buffer_data (&link->in),
                                           http_buffer_size (&link->in));

  http_buffer_clear (&link->in);
  if (used < 0)
    refuse (connection, "it breaks the rules of HTTP/2");
  if (used < 0 || link->ended)
    http_connection_fail (connection,
                          used < 0 ? nghttp2_strerror ((int) used) : "it closed the connection");
}

static void
advance (HttpConnection *connection)
{
  nghttp2_session *session = ((Http2 *) connection->codec_state)->session;
  HttpBuffer *out = &connection->link->out;
  const uint8_t *frames = NULL;
  ssize_t size = 0;

  receive (connection);
  if (connection->failure != NULL)
    return;
  for (GList *link = connection->streams.head, *next = NULL; link != NULL; link = next)
    {
      HttpStream *stream = link->data;

      next = link->next;
      if (stream->consumed > 0)
        open_window (connection, stream);
      follow_owner (connection, stream);
    }
  while (!http_buffer_is_full (out) && (size = nghttp2_session_mem_send (session, &frames)) > 0)
    http_buffer_add (out, frames, (gsize) size);
  if (size < 0)
    http_connection_fail (connection, nghttp2_strerror ((int) size));
  connection->is_done =
      !nghttp2_session_want_read (session) && !nghttp2_session_want_write (session);
}

static guint
get_capacity (const HttpConnection *connection)
{
  nghttp2_session *session = ((Http2 *) connection->codec_state)->session;

  return nghttp2_session_check_request_allowed (session)
             ? MIN (MAX_CONCURRENT, nghttp2_session_get_remote_settings (
                                        session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS))
             : 0;
}

const HttpCodec http2_codec = { new_state, free_state, advance, get_capacity };
