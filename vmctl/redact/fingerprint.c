/* Finds known secrets in a text: a rolling hash picks the places, and a digest confirms them. */
#include "redact/fingerprint.h"

#include "base/crypto.h"
#include "base/text.h"

#define SHORTEST 4
#define SALT_BYTES 8
#define HINT_SHIFT 48
#define DIGEST_DIGITS 8
#define REPLACEMENT "[redacted: secret]"

/* The multiplier is random, so that no guest can write a text in which every place needs a digest.
 */
static guint64
multiplier_of (const char *salt)
{
  return g_ascii_strtoull (salt, NULL, 16) | 1;
}

static guint64
roll_in (guint64 hash, char byte, guint64 multiplier)
{
  return (hash + (guchar) byte) * multiplier;
}

static char *
short_digest (const char *salt, const char *text, gsize length)
{
  g_autofree char *candidate = g_strndup (text, length);
  g_autofree char *digest = vmctl_digest_strings (salt, candidate, NULL);

  return g_strndup (digest, DIGEST_DIGITS);
}

static void
add_one (GPtrArray *fingerprints, const char *text)
{
  g_autofree char *salt = vmctl_random_hex (SALT_BYTES);
  g_autofree char *digest = short_digest (salt, text, strlen (text));
  guint64 multiplier = multiplier_of (salt);
  guint64 hash = 0;

  for (const char *c = text; *c != '\0'; c++)
    hash = roll_in (hash, *c, multiplier);
  g_ptr_array_add (fingerprints,
                   vmctl_fingerprint_copy (&(VmctlFingerprint){
                       salt, (gint64) strlen (text), (gint64) (hash >> HINT_SHIFT), digest }));
}

void
vmctl_fingerprints_add (GPtrArray *fingerprints, const char *secret)
{
  if (secret == NULL || strlen (secret) < SHORTEST)
    return;

  /* The secret is sought as the log spells it, and as a request's path does. */
  g_autofree char *in_json = vmctl_text_escape_bytes (secret);
  g_autofree char *in_url = g_uri_escape_string (secret, NULL, FALSE);

  add_one (fingerprints, in_json);
  if (!g_str_equal (in_url, in_json))
    add_one (fingerprints, in_url);
}

void
vmctl_fingerprint_find (const VmctlFingerprint *fingerprint, const char *text, gsize size,
                        GArray *spans)
{
  gsize length = (gsize) fingerprint->length;

  if (length < SHORTEST || length > size)
    return;

  guint64 multiplier = multiplier_of (fingerprint->salt);
  guint64 oldest_weight = multiplier;
  guint64 hash = 0;
  gsize covered = 0;

  for (gsize i = 0; i + 1 < length; i++)
    {
      hash = roll_in (hash, text[i], multiplier);
      oldest_weight *= multiplier;
    }
  for (gsize start = 0; start + length <= size; start++)
    {
      hash = roll_in (hash, text[start + length - 1], multiplier);
      if (hash >> HINT_SHIFT == (guint64) fingerprint->hint && start >= covered)
        {
          g_autofree char *digest = short_digest (fingerprint->salt, text + start, length);

          if (g_str_equal (digest, fingerprint->digest))
            {
              covered = start + length;
              g_array_append_vals (spans, &(VmctlSpan){ start, covered, REPLACEMENT }, 1);
            }
        }
      hash -= (guchar) text[start] * oldest_weight;
    }
}
