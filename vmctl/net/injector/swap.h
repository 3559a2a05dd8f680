/* Puts keys into the headers of one request, and takes them out of its response. */
#pragma once

#include <glib.h>

/* Which requests get a secret. */
typedef enum
{
  SECRET_FOR_ALL,
  SECRET_FOR_READING,     /* GET and HEAD. */
  SECRET_FOR_CREDENTIALS, /* All, but only in a header that is for credentials. */
  SECRET_FOR_NONE,        /* It is only kept out of responses. */
} SecretUse;

typedef struct
{
  char *name;
  char *value;
  char *stand_in;
  SecretUse use;
} Secret;

/* An empty array of them, and a way to add a copy of one. */
GPtrArray *secrets_new (void);
void secrets_add (GPtrArray *secrets, const char *name, const char *value, const char *stand_in,
                  SecretUse use);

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

/* Keeps a reference to @secrets. */
Swap *swap_new (GPtrArray *secrets, const char *method);
Swap *swap_ref (Swap *swap);
void swap_unref (Swap *swap);

/* The value to send for a request's header. */
char *swap_header (Swap *swap, const char *name, const char *value);
/* The names of the secrets that went in. */
const char *const *swap_get_used (const Swap *swap);

/* Both replace keys by their stand-ins. The second takes a body's next bytes, and gives what may be
 * passed on. */
char *swap_scrub_text (const Swap *swap, const char *text);
GBytes *swap_scrub (Swap *swap, const void *data, gsize size, SwapHold hold);
gboolean swap_is_holding (const Swap *swap);
/* Whether scrubbing leaves every length as it is. */
gboolean swap_keeps_length (const Swap *swap);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Swap, swap_unref)
