/* What a peer sends on an HTTP connection, after a byte that chooses the role and the pieces. A
 * server echoes each request. What it takes for one must be fit to be written out again. */
#include "fuzz.h"

#include "base/fd.h"
#include "net/http/codec.h"
#include "net/injector/scrubber.h"

#include <sys/socket.h>

static void
check_field (const char *name, const char *value, gpointer unused)
{
  g_assert (http_field_is_valid (name, value));
}

static void
echo (gpointer data)
{
  HttpStream *stream = data;
  gsize size = http_buffer_size (&stream->in.body);

  if (stream->in.head != NULL && stream->in.head->method != NULL
      && http_response_has_body (stream->in.head->method, stream->out.head->status))
    http_stream_send (stream, http_buffer_data (&stream->in.body), size);
  http_stream_consume (stream, size);
  if (stream->in.is_whole && !stream->out.is_whole)
    http_stream_end (stream, NULL);
  if (stream->in.is_whole || stream->connection == NULL)
    http_stream_release (stream);
}

static void
on_request (HttpStream *stream, gpointer unused)
{
  const HttpHead *asked = stream->in.head;
  g_autoptr (HttpHead) head = http_head_new ();

  g_assert (http_is_token (asked->method, strlen (asked->method)));
  g_assert (strpbrk (asked->target, " \t\r\n#") == NULL);
  soup_message_headers_foreach (asked->fields, check_field, NULL);
  head->upgrades = asked->upgrades;
  head->status = asked->upgrades ? SOUP_STATUS_SWITCHING_PROTOCOLS : SOUP_STATUS_OK;
  stream->on_change = echo;
  stream->owner = stream;
  http_stream_send_head (stream, head);
  echo (stream);
}

static void
on_unreadable (const char *problem, gpointer unused)
{
  g_assert (problem != NULL);
}

static void
on_close (HttpConnection *connection, gpointer is_open)
{
  *(gboolean *) is_open = FALSE;
}

static void
ask (int fd, gboolean is_http2, gboolean *is_open)
{
  static const HttpEvents events = { .on_close = on_close };
  g_autoptr (HttpHead) head = http_head_new ();

  head->method = g_strdup ("GET");
  head->authority = g_strdup ("a.test");
  head->target = g_strdup ("/");
  head->length = 0;
  head->upgrades = !is_http2;

  HttpStream *stream = http_connection_open_stream (
      http_connection_dial (http_link_new_client (fd, NULL, NULL, FALSE), is_http2, &events,
                            is_open),
      head);

  stream->on_change = echo;
  stream->owner = stream;
  http_stream_end (stream, NULL);
}

static void
settle (int fd)
{
  char block[4096];

  while (g_main_context_iteration (NULL, FALSE) || recv (fd, block, sizeof block, MSG_DONTWAIT) > 0)
    ;
}

static void
scrub (ScrubKind kind, const uint8_t *data, size_t size)
{
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);

  g_ptr_array_add (secrets, vmctl_secret_copy (&(VmctlSecret){ "K", "the-real-key", "stand-in" }));

  g_autoptr (Swap) swap = swap_new (secrets, "GET");
  g_autoptr (Scrubber) scrubber = scrubber_new (swap, kind);
  g_autoptr (GBytes) passed = scrubber_feed (scrubber, data, size);
  g_autoptr (GBytes) rest = scrubber_flush (scrubber, TRUE);

  g_assert (kind != SCRUB_ENVELOPES || g_bytes_get_size (passed) + g_bytes_get_size (rest) == size);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const HttpEvents events = { on_request, on_unreadable, on_close };
  gboolean is_open = TRUE;
  vmctl_autofd int peer = -1;
  int fd = -1;

  if (size < 2 || !vmctl_socket_pair (SOCK_STREAM, &peer, &fd, NULL))
    return 0;
  scrub (data[0] & 1 ? SCRUB_WEBSOCKET : SCRUB_ENVELOPES, data + 1, size - 1);
  if (data[0] & 2)
    ask (fd, data[0] & 1, &is_open);
  else
    http_connection_serve (http_link_new_server (fd, NULL), &events, &is_open);
  for (gsize at = 1, piece = data[0] / 2u + 8; at < size; at += piece)
    {
      settle (peer);
      send (peer, data + at, MIN (piece, size - at), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
  settle (peer);
  shutdown (peer, SHUT_WR);
  settle (peer);
  g_assert (!is_open && http_stream_count () == 0);
  return 0;
}
