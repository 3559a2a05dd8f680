/* Takes keys out of a response's body as it passes. A message's end is never held back, since the
 * guest may have to answer it before more comes. */
#include "net/injector/scrubber.h"

#define ENVELOPE_SIZE 5

/* The first two bytes of a WebSocket's frame. */
#define FINAL 0x80
#define RESERVED 0x70
#define CONTROL 0x08
#define OPCODE 0x0f
#define MASKED 0x80
#define LONGEST_SHORT 125
#define TWO_BYTES_FOLLOW 126
#define EIGHT_BYTES_FOLLOW 127
/* A longer message is passed on in fragments. */
#define MAX_GATHERED (256 << 10)

struct Scrubber
{
  Swap *swap;
  ScrubKind kind;
  guint8 header[10];
  gsize header_size;
  guint64 left; /* Of the frame's payload, once its header is whole. */

  guint8 opcode; /* Of the next fragment that is passed on. */
  GByteArray *message;
  GString *control;
};

Scrubber *
scrubber_new (Swap *swap, ScrubKind kind)
{
  /* The fields within a message have lengths too. */
  if (kind == SCRUB_ENVELOPES)
    swap_keep_lengths (swap);
  return g_memdup2 (&(Scrubber){ swap, swap_has_keys (swap) ? kind : SCRUB_PLAIN,
                                 .message = g_byte_array_new (), .control = g_string_new (NULL) },
                    sizeof (Scrubber));
}

void
scrubber_free (Scrubber *scrubber)
{
  g_byte_array_unref (scrubber->message);
  g_string_free (scrubber->control, TRUE);
  g_free (scrubber);
}

/* Takes @bytes. */
static void
append (GByteArray *out, GBytes *bytes)
{
  if (g_bytes_get_size (bytes) > 0)
    g_byte_array_append (out, g_bytes_get_data (bytes, NULL), (guint) g_bytes_get_size (bytes));
  g_bytes_unref (bytes);
}

static gsize
get_header_size (const Scrubber *scrubber)
{
  guint8 length = scrubber->header_size >= 2 ? scrubber->header[1] : 0;

  if (scrubber->kind == SCRUB_ENVELOPES)
    return ENVELOPE_SIZE;
  return length == EIGHT_BYTES_FOLLOW ? 10 : length == TWO_BYTES_FOLLOW ? 4 : 2;
}

/* FALSE if the header is malformed. */
static gboolean
begin_frame (Scrubber *scrubber)
{
  const guint8 *header = scrubber->header;
  gsize start = scrubber->kind == SCRUB_WEBSOCKET && scrubber->header_size > 2 ? 2 : 1;

  for (gsize i = start; i < scrubber->header_size; i++)
    scrubber->left = scrubber->left << 8 | header[i];
  if (scrubber->kind == SCRUB_ENVELOPES)
    return TRUE;
  if ((header[0] & CONTROL) == 0 && (header[0] & OPCODE) != 0)
    scrubber->opcode = header[0] & OPCODE;
  return (header[0] & RESERVED) == 0 && (header[1] & MASKED) == 0
         && ((header[0] & CONTROL) == 0 || scrubber->left <= LONGEST_SHORT);
}

/* Takes @payload. */
static void
append_frame (GByteArray *out, guint8 first, GBytes *payload)
{
  gsize size = g_bytes_get_size (payload);
  guint count = size > G_MAXUINT16 ? 8 : size > LONGEST_SHORT ? 2 : 0;
  guint8 start[] = { first, count == 8   ? EIGHT_BYTES_FOLLOW
                            : count == 2 ? TWO_BYTES_FOLLOW
                                         : (guint8) size };
  guint64 length = GUINT64_TO_BE (size);

  g_byte_array_append (out, start, sizeof start);
  g_byte_array_append (out, (const guint8 *) &length + sizeof length - count, count);
  append (out, payload);
}

static void
take_websocket_payload (Scrubber *scrubber, const guint8 *data, gsize size, GByteArray *out)
{
  guint8 first = scrubber->header[0];
  gboolean ends_message = scrubber->left == 0 && (first & FINAL) != 0;

  if (first & CONTROL)
    {
      g_string_append_len (scrubber->control, (const char *) data, (gssize) size);
      if (scrubber->left > 0)
        return;
      swap_scrub_whole (scrubber->swap, scrubber->control);
      append_frame (
          out, first,
          g_bytes_new (scrubber->control->str, MIN (scrubber->control->len, LONGEST_SHORT)));
      g_string_truncate (scrubber->control, 0);
      return;
    }
  append (scrubber->message, swap_scrub (scrubber->swap, data, size,
                                         ends_message ? SWAP_HOLD_NOTHING : SWAP_HOLD_WORD));
  if (!ends_message && scrubber->message->len < MAX_GATHERED)
    return;
  append_frame (out, scrubber->opcode | (ends_message ? FINAL : 0),
                g_byte_array_free_to_bytes (scrubber->message));
  scrubber->message = g_byte_array_new ();
  scrubber->opcode = 0;
}

GBytes *
scrubber_feed (Scrubber *scrubber, const void *data, gsize size)
{
  if (scrubber->kind == SCRUB_PLAIN)
    return swap_scrub (scrubber->swap, data, size, SWAP_HOLD_WORD);

  g_autoptr (GByteArray) out = g_byte_array_new ();

  for (const guint8 *next = data, *end = next + size; next < end;)
    {
      if (scrubber->header_size < get_header_size (scrubber))
        {
          scrubber->header[scrubber->header_size++] = *next++;
          if (scrubber->header_size == get_header_size (scrubber) && !begin_frame (scrubber))
            return NULL;
        }

      gboolean has_header = scrubber->header_size == get_header_size (scrubber);
      gsize count = MIN (scrubber->left, (gsize) (end - next));
      gboolean is_over = has_header && count == scrubber->left;

      scrubber->left -= count;
      if (scrubber->kind == SCRUB_WEBSOCKET && has_header)
        take_websocket_payload (scrubber, next, count, out);
      next += count;
      if (is_over)
        scrubber->header_size = 0;
    }
  /* All is scrubbed as one, in case the body only claims to have envelopes. */
  if (scrubber->kind == SCRUB_ENVELOPES)
    return swap_scrub (scrubber->swap, data, size,
                       scrubber->header_size == 0 ? SWAP_HOLD_NOTHING : SWAP_HOLD_WORD);
  return g_byte_array_free_to_bytes (g_steal_pointer (&out));
}

gboolean
scrubber_is_holding (const Scrubber *scrubber)
{
  return scrubber->kind == SCRUB_PLAIN && swap_is_holding (scrubber->swap);
}

GBytes *
scrubber_flush (Scrubber *scrubber, gboolean has_ended)
{
  /* Part of a WebSocket's message is of no use to the guest. */
  return scrubber->kind == SCRUB_WEBSOCKET
             ? g_bytes_new (NULL, 0)
             : swap_scrub (scrubber->swap, "", 0, has_ended ? SWAP_HOLD_NOTHING : SWAP_HOLD_KEY);
}
