/* Gives the JSON messages in a body. */
#include "net/injector/talk/body.h"

#include "net/injector/talk/coding.h"

#include <string.h>

/* The makers' APIs take no larger request. */
#define MAX_MESSAGE (32u << 20)
#define MAX_HELD (128u << 20)
/* Each may take 16M. */
#define MAX_DECODERS 16
#define TOO_LARGE "it is too large"

#define WEBSOCKET_FINAL 0x80
#define WEBSOCKET_CONTROL 0x08
#define WEBSOCKET_MASKED 0x80
#define WEBSOCKET_MASK_SIZE 4

/* A frame of AWS's has its own size, that of its headers and a checksum; then the headers, the
 * payload and another checksum. */
#define AWS_PRELUDE 12u
#define AWS_CHECKSUM 4u

typedef void (*Splitter) (Body *body, const guint8 *data, gsize size);

struct Body
{
  BodyKind kind;
  BodyStock *stock;
  BodyFunc func;
  gpointer data;
  Decoder *decoder;    /* NULL unless the body is compressed. */
  const char *failure; /* Why no more of the body can be read. */
  Splitter split;
  GByteArray *message;
  gboolean overflows; /* The message is dropped, up to its end. */

  gsize line; /* Where the current line of an event begins in the message. */
  gboolean is_in_line;

  guint8 header[14];
  gsize header_size;
  guint64 left;   /* Of the frame, once its header is whole. */
  guint64 passed; /* Of the frame's payload. */
};

static void
drop_message (Body *body)
{
  body->stock->bytes -= body->message->len;
  g_byte_array_unref (body->message);
  body->message = g_byte_array_new ();
  body->line = 0;
}

static void
gather (Body *body, const guint8 *data, gsize size)
{
  body->overflows |=
      body->message->len + size > MAX_MESSAGE || body->stock->bytes + size > MAX_HELD;
  if (body->overflows)
    {
      drop_message (body);
      return;
    }
  g_byte_array_append (body->message, data, (guint) size);
  body->stock->bytes += size;
}

/* Hands over @message, which is some part of what has been gathered, and starts anew. */
static void
deliver (Body *body, Slice message)
{
  if (body->overflows || slice_size (message) > 0)
    body->func (message, body->overflows ? TOO_LARGE : NULL, body->data);
  body->overflows = FALSE;
  drop_message (body);
}

static Slice
get_gathered (const Body *body)
{
  return slice_of (body->message->data, body->message->len);
}

/* An event's "data" lines are kept without that word, and an empty line ends the event. */
static void
end_line (Body *body)
{
  gsize size = body->message->len - body->line;
  gboolean is_data = size >= 5 && memcmp (body->message->data + body->line, "data:", 5) == 0;
  gsize dropped = is_data ? 5 : size;

  if (dropped > 0)
    g_byte_array_remove_range (body->message, (guint) body->line, (guint) dropped);
  body->stock->bytes -= dropped;
  body->line = body->message->len;
  if (!body->is_in_line)
    deliver (body, get_gathered (body));
  body->is_in_line = FALSE;
}

static void
split_events (Body *body, const guint8 *data, gsize size)
{
  while (size > 0)
    {
      const guint8 *newline = memchr (data, '\n', size);
      gsize count = newline != NULL ? (gsize) (newline - data) + 1 : size;

      body->is_in_line |= *data != '\r' && *data != '\n';
      gather (body, data, count);
      if (newline != NULL)
        end_line (body);
      data += count;
      size -= count;
    }
}

static guint64
read_number (const guint8 *bytes, gsize size)
{
  guint64 number = 0;

  for (gsize i = 0; i < size; i++)
    number = number << 8 | bytes[i];
  return number;
}

/* Bedrock wraps each event of the model's own as {"bytes": BASE64}. */
static void
deliver_aws_frame (Body *body)
{
  guint64 headers = read_number (body->header + 4, 4);
  Slice payload =
      headers + AWS_CHECKSUM < body->message->len
          ? slice_of (body->message->data + headers, body->message->len - headers - AWS_CHECKSUM)
          : (Slice){ 0 };
  g_autofree char *wrapped = slice_dup (slice_get (payload, "bytes"), MAX_MESSAGE);
  gsize size = 0;
  g_autofree guchar *inner = g_base64_decode (wrapped, &size);

  deliver (body, size > 0 ? slice_of (inner, size) : payload);
}

static gsize
get_length_size (const Body *body)
{
  guint length = body->header_size >= 2 ? body->header[1] & 0x7fu : 0;

  return length == 127 ? 8 : length == 126 ? 2 : 0;
}

static gboolean
has_header (const Body *body)
{
  gboolean is_masked = body->header_size >= 2 && (body->header[1] & WEBSOCKET_MASKED) != 0;

  if (body->kind != BODY_WEBSOCKET)
    return body->header_size == AWS_PRELUDE;
  return body->header_size == 2 + get_length_size (body) + (is_masked ? WEBSOCKET_MASK_SIZE : 0);
}

static guint64
get_payload_size (const Body *body)
{
  if (body->kind != BODY_WEBSOCKET)
    return MAX (read_number (body->header, 4), AWS_PRELUDE) - AWS_PRELUDE;
  return get_length_size (body) > 0 ? read_number (body->header + 2, get_length_size (body))
                                    : body->header[1] & 0x7fu;
}

static void
take_websocket_payload (Body *body, const guint8 *data, gsize size)
{
  gsize start = body->message->len;

  if (body->header[0] & WEBSOCKET_CONTROL)
    return;
  gather (body, data, size);
  if (body->header[1] & WEBSOCKET_MASKED)
    {
      const guint8 *mask = body->header + body->header_size - WEBSOCKET_MASK_SIZE;

      for (gsize i = start; i < body->message->len; i++)
        body->message->data[i] ^= mask[body->passed++ % WEBSOCKET_MASK_SIZE];
    }
  if (body->left == 0 && (body->header[0] & WEBSOCKET_FINAL) != 0)
    deliver (body, get_gathered (body));
}

static void
split_frames (Body *body, const guint8 *data, gsize size)
{
  for (const guint8 *end = data + size; data < end;)
    {
      if (!has_header (body))
        {
          body->header[body->header_size++] = *data++;
          if (!has_header (body))
            continue;
          body->left = get_payload_size (body);
          body->passed = 0;
        }

      gsize count = MIN (body->left, (gsize) (end - data));

      body->left -= count;
      (body->kind == BODY_WEBSOCKET ? take_websocket_payload : gather) (body, data, count);
      data += count;
      if (body->left == 0 && body->kind != BODY_WEBSOCKET)
        deliver_aws_frame (body);
      if (body->left == 0)
        body->header_size = 0;
    }
}

/* Some servers name no type for a stream, and some gateways the wrong one. Others send space while
 * the model thinks. */
static void
choose_splitter (Body *body, const guint8 *data, gsize size)
{
  Slice text = slice_of (data, size);
  char first = slice_kind (text);

  if (slice_size (text) == 0)
    return;
  body->split = first == '{' || first == '[' ? gather : first == 0 ? split_frames : split_events;
  body->split (body, (const guint8 *) text.start, slice_size (text));
}

/* What is too large to hold is not worth unpacking either. */
static gboolean
take_plain (const guint8 *data, gsize size, gpointer user_data)
{
  Body *body = user_data;

  body->split (body, data, size);
  return !body->overflows;
}

Body *
body_new (BodyKind kind, const char *coding, BodyStock *stock, BodyFunc func, gpointer data)
{
  static const Splitter splitters[] = {
    [BODY_WHOLE] = gather,
    [BODY_REPLY] = choose_splitter,
    [BODY_WEBSOCKET] = split_frames,
  };
  Body body = { kind, stock, func, data, .split = splitters[kind], .message = g_byte_array_new () };

  if (coding != NULL && g_ascii_strcasecmp (coding, "identity") != 0)
    {
      if (stock->decoders == MAX_DECODERS)
        body.failure = "too many were under way";
      else if ((body.decoder = decoder_new (coding)) == NULL)
        body.failure = "its compression is unknown";
      else
        stock->decoders++;
    }
  return g_memdup2 (&body, sizeof body);
}

void
body_free (Body *body)
{
  body->stock->bytes -= body->message->len;
  g_byte_array_unref (body->message);
  body->stock->decoders -= body->decoder != NULL;
  g_clear_pointer (&body->decoder, decoder_free);
  g_free (body);
}

void
body_feed (Body *body, const void *data, gsize size)
{
  if (body->failure != NULL || size == 0)
    return;
  if (body->decoder == NULL)
    take_plain (data, size, body);
  else if (!decoder_feed (body->decoder, data, size, take_plain, body))
    body->failure = body->overflows ? TOO_LARGE : "it can't be decompressed";
}

void
body_end (Body *body)
{
  if (body->failure != NULL || body->overflows)
    body->func ((Slice){ 0 }, body->failure != NULL ? body->failure : TOO_LARGE, body->data);
  else if (body->kind == BODY_WHOLE)
    body->func (get_gathered (body), NULL, body->data);
  else if (body->split == split_events)
    split_events (body, (const guint8 *) "\n\n", 2);
  else if (body->split == gather)
    {
      Slice all = get_gathered (body);
      Slice rest = slice_kind (all) == '[' ? slice_enter (all) : all;

      for (Slice message; slice_next (&rest, &message);)
        body->func (message, NULL, body->data);
    }
}
