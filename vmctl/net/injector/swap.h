/* Puts keys into the headers of one request, and takes them out of its response. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name;
  char *value;
  char *stand_in;
  gboolean read_only; /* Given only to GET and HEAD. */
} Secret;

typedef struct Swap Swap;

/* How much of a response's end is held back, since a key may go on in what comes next. */
typedef enum
{
  /* Its last word. That doesn't depend on the key, so a guest learns nothing from where a block
   * ends, as it would by having guesses echoed. */
  SWAP_HOLD_WORD,
  SWAP_HOLD_KEY, /* Only what begins a key. */
  SWAP_HOLD_NOTHING,
} SwapHold;

/* @secrets outlive the swap. */
Swap *swap_new (const GPtrArray *secrets, const char *method);
Swap *swap_ref (Swap *swap);
void swap_unref (Swap *swap);

/* The value to send for a request's header. */
char *swap_header (Swap *swap, const char *name, const char *value);
/* Only looks for credentials: a URL is never changed. @query may be NULL. */
void swap_check_query (Swap *swap, const char *query);
/* The names of the secrets that went in. */
const char *const *swap_get_used (const Swap *swap);
/* What carried a credential that is no stand-in, or NULL. */
const char *swap_get_foreign (const Swap *swap);

/* Both replace keys by their stand-ins. The second takes a body's next bytes, and gives what may be
 * passed on. */
char *swap_scrub_text (const Swap *swap, const char *text);
GBytes *swap_scrub (Swap *swap, const void *data, gsize size, SwapHold hold);
gboolean swap_is_holding (const Swap *swap);
/* Whether scrubbing leaves every length as it is. */
gboolean swap_keeps_length (const Swap *swap);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Swap, swap_unref)
