/* Puts keys into the headers of one request, and takes them out of its response. */
#pragma once

#include "model/credential.h"

typedef struct Swap Swap;

/* How much of a response's end is held back, since a key may go on in what comes next. */
typedef enum
{
  /* The last word, which doesn't depend on the key, so a guest learns nothing from where a block
   * ends, as it would by having guesses echoed. */
  SWAP_HOLD_WORD,
  SWAP_HOLD_KEY, /* Only what begins a key. */
  SWAP_HOLD_NOTHING,
} SwapHold;

/* Keeps a reference to @secrets, a list of VmctlSecret. */
Swap *swap_new (GPtrArray *secrets, const char *method);
/* Says that the request is a POST to @target, which may be a secret's audit. Call it once. */
void swap_note_post (Swap *swap, const char *target);
Swap *swap_ref (Swap *swap);
void swap_unref (Swap *swap);

/* The value to send for a request's header. */
char *swap_header (Swap *swap, const char *name, const char *value);
/* The names of the secrets that went in. */
const char *const *swap_get_used (const Swap *swap);

/* These replace keys by their stand-ins. swap_scrub() takes a body's next bytes, and gives what may
 * be passed on. */
char *swap_scrub_text (const Swap *swap, const char *text);
void swap_scrub_whole (const Swap *swap, GString *text);
GBytes *swap_scrub (Swap *swap, const void *data, gsize size, SwapHold hold);
gboolean swap_is_holding (const Swap *swap);
/* Whether scrubbing leaves every length as it is. */
gboolean swap_keeps_length (const Swap *swap);
/* Makes it so, by cutting or padding the stand-ins that come back. */
void swap_keep_lengths (Swap *swap);
/* Whether there is anything to scrub. */
gboolean swap_has_keys (const Swap *swap);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Swap, swap_unref)
