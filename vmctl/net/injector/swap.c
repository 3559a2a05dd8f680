/* Puts keys into the headers of one request, and takes them out of its response. */
#include "net/injector/swap.h"

#include "net/injector/finder.h"
#include "net/rule.h"

#define BASIC "Basic "
/* A shorter key can't be told from ordinary text. */
#define SHORTEST_SCRUBBED 8
#define MAX_ECHOES 64

struct Swap
{
  GPtrArray *secrets;
  gboolean only_reads;
  char *posted_to;   /* NULL unless the request is a POST. */
  GPtrArray *echoes; /* Of VmctlSecret: each value that the guest must not get, as it is sent. */
  gsize longest;
  gboolean in_words[256];
  GString *held;
  GPtrArray *used;
};

static void
add_echo (Swap *swap, const char *real, const char *shown)
{
  g_ptr_array_add (swap->echoes,
                   vmctl_secret_copy (&(VmctlSecret){ .value = real, .stand_in = shown }));
  swap->longest = MAX (swap->longest, strlen (real));
  for (; *real != '\0'; real++)
    swap->in_words[(guchar) *real] = TRUE;
}

Swap *
swap_new (GPtrArray *secrets, const char *method)
{
  Swap *swap = g_rc_box_new0 (Swap);

  swap->secrets = g_ptr_array_ref (secrets);
  swap->only_reads = vmctl_method_only_reads (method);
  swap->echoes = vmctl_list_new (&vmctl_secret_type);
  swap->held = g_string_new (NULL);
  swap->used = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (const char *c = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_+/=."; *c != '\0'; c++)
    swap->in_words[(guchar) *c] = TRUE;
  VMCTL_FOREACH (VmctlSecret, secret, secrets)
    if (strlen (secret->value) >= SHORTEST_SCRUBBED)
      add_echo (swap, secret->value, secret->stand_in);
  return swap;
}

static void
clear_swap (gpointer data)
{
  Swap *swap = data;

  g_ptr_array_unref (swap->echoes);
  g_string_free (swap->held, TRUE);
  g_ptr_array_unref (swap->used);
  g_ptr_array_unref (swap->secrets);
  g_free (swap->posted_to);
}

Swap *
swap_ref (Swap *swap)
{
  return g_rc_box_acquire (swap);
}

void
swap_unref (Swap *swap)
{
  g_rc_box_release_full (swap, clear_swap);
}

/* Unlike g_string_replace(), this goes on past a zero byte. */
static gboolean
replace (GString *text, const char *old, const char *new)
{
  const char *found = NULL;
  gsize at = 0;

  while ((found = memmem (text->str + at, text->len - at, old, strlen (old))) != NULL)
    {
      gssize position = found - text->str;

      if (strlen (old) == strlen (new))
        g_string_overwrite (text, (gsize) position, new);
      else
        g_string_insert (g_string_erase (text, position, (gssize) strlen (old)), position, new);
      at = (gsize) position + strlen (new);
    }
  return at > 0;
}

static gboolean
has_stand_in (const Swap *swap, const char *text)
{
  VMCTL_FOREACH (VmctlSecret, secret, swap->secrets)
    if (strstr (text, secret->stand_in) != NULL)
      return TRUE;
  return FALSE;
}

void
swap_note_post (Swap *swap, const char *target)
{
  swap->posted_to = g_strdup (target);
}

static gboolean
is_audit (const Swap *swap, const VmctlSecret *secret)
{
  return swap->posted_to != NULL && secret->audits != NULL
         && g_strv_contains ((const char *const *) secret->audits, swap->posted_to);
}

static gboolean
may_use (const Swap *swap, const VmctlSecret *secret, const char *header)
{
  return secret->use == VMCTL_SECRET_FOR_ALL
         || (secret->use == VMCTL_SECRET_FOR_READING
             && (swap->only_reads || is_audit (swap, secret)))
         || (secret->use == VMCTL_SECRET_FOR_CREDENTIALS && credentials_is_header (header));
}

static gboolean
put_keys_in (Swap *swap, const char *header, GString *text)
{
  gboolean changed = FALSE;

  VMCTL_FOREACH (VmctlSecret, secret, swap->secrets)
    {
      if (strstr (text->str, secret->stand_in) == NULL || !may_use (swap, secret, header))
        continue;
      changed |= replace (text, secret->stand_in, secret->value);
      if (!g_ptr_array_find (swap->used, secret->name, NULL))
        g_ptr_array_add (swap->used, (gpointer) secret->name);
    }
  return changed;
}

static char *
swap_basic (Swap *swap, const char *name, const char *token)
{
  gsize size = 0;
  g_autofree char *decoded = (char *) g_base64_decode (token, &size);
  g_autoptr (GString) login = g_string_new_len (decoded, (gssize) size);

  if (swap->echoes->len >= swap->secrets->len + MAX_ECHOES || !put_keys_in (swap, name, login))
    return g_strconcat (BASIC, token, NULL);

  g_autofree char *real = g_base64_encode ((const guchar *) login->str, login->len);

  add_echo (swap, real, token);
  return g_strconcat (BASIC, real, NULL);
}

char *
swap_header (Swap *swap, const char *name, const char *value)
{
  if (g_ascii_strcasecmp (name, "authorization") == 0
      && g_ascii_strncasecmp (value, BASIC, strlen (BASIC)) == 0 && !has_stand_in (swap, value))
    return swap_basic (swap, name, value + strlen (BASIC));

  GString *text = g_string_new (value);

  put_keys_in (swap, name, text);
  return g_string_free (text, FALSE);
}

const char *const *
swap_get_used (const Swap *swap)
{
  return (const char *const *) swap->used->pdata;
}

void
swap_scrub_whole (const Swap *swap, GString *text)
{
  VMCTL_FOREACH (VmctlSecret, echo, swap->echoes)
    replace (text, echo->value, echo->stand_in);
}

char *
swap_scrub_text (const Swap *swap, const char *text)
{
  GString *copy = g_string_new (text);

  swap_scrub_whole (swap, copy);
  return g_string_free (copy, FALSE);
}

static gboolean
begins_a_key (const Swap *swap, const char *bytes, gsize size)
{
  VMCTL_FOREACH (VmctlSecret, echo, swap->echoes)
    if (strncmp (echo->value, bytes, size) == 0)
      return TRUE;
  return FALSE;
}

GBytes *
swap_scrub (Swap *swap, const void *data, gsize size, SwapHold hold)
{
  GString *text = g_string_append_len (swap->held, data, (gssize) size);
  gsize kept = 0;

  swap_scrub_whole (swap, text);
  while (hold != SWAP_HOLD_NOTHING && kept < text->len && kept + 1 < swap->longest
         && swap->in_words[(guchar) text->str[text->len - kept - 1]])
    kept++;
  while (hold == SWAP_HOLD_KEY && kept > 0
         && !begins_a_key (swap, text->str + text->len - kept, kept))
    kept--;
  swap->held = g_string_new_len (text->str + text->len - kept, (gssize) kept);
  return g_string_free_to_bytes (g_string_truncate (text, text->len - kept));
}

gboolean
swap_is_holding (const Swap *swap)
{
  return swap->held->len > 0;
}

gboolean
swap_keeps_length (const Swap *swap)
{
  VMCTL_FOREACH (VmctlSecret, echo, swap->echoes)
    if (strlen (echo->value) != strlen (echo->stand_in))
      return FALSE;
  return TRUE;
}

void
swap_keep_lengths (Swap *swap)
{
  VMCTL_FOREACH (VmctlSecret, echo, swap->echoes)
    {
      char *fitted = g_strnfill (strlen (echo->value), '0');

      memcpy (fitted, echo->stand_in, MIN (strlen (echo->stand_in), strlen (fitted)));
      g_free ((char *) echo->stand_in);
      echo->stand_in = fitted;
    }
}

gboolean
swap_has_keys (const Swap *swap)
{
  return swap->echoes->len > 0;
}
