/* Takes keys out of a response's body as it passes, and keeps whole the frames that it may be in.
 */
#pragma once

#include "net/injector/swap.h"

typedef enum
{
  SCRUB_PLAIN,
  SCRUB_ENVELOPES, /* Each message comes after a flag and its length, as in gRPC. */
  SCRUB_WEBSOCKET,
} ScrubKind;

typedef struct Scrubber Scrubber;

/* @swap outlives the scrubber. */
Scrubber *scrubber_new (Swap *swap, ScrubKind kind);
void scrubber_free (Scrubber *scrubber);

/* Takes the body's next bytes, and gives what may be passed on. NULL if the frames are malformed.
 */
GBytes *scrubber_feed (Scrubber *scrubber, const void *data, gsize size);
/* Whether bytes are held back that should not wait long for more. */
gboolean scrubber_is_holding (const Scrubber *scrubber);
/* Gives those. Unless the body @has_ended, what begins a key is still held. */
GBytes *scrubber_flush (Scrubber *scrubber, gboolean has_ended);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scrubber, scrubber_free)
