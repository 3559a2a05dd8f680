/* Finds known secrets in a text: a rolling hash picks the places, and a digest confirms them. */
#include "redact/fingerprint.h"

#include "base/crypto.h"
#include "base/text.h"

#define SHORTEST 4
#define SALT_BYTES 8
#define HINT_SHIFT 48
#define DIGEST_DIGITS 8
#define REPLACEMENT "[redacted: secret]"

/* Random, so that no guest can write a text in which every place needs a digest. */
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
add_one (JsonArray *fingerprints, const char *text)
{
  g_autofree char *salt = vmctl_random_hex (SALT_BYTES);
  g_autofree char *digest = short_digest (salt, text, strlen (text));
  JsonObject *fingerprint = vmctl_json_new ("salt", salt);
  guint64 multiplier = multiplier_of (salt);
  guint64 hash = 0;

  for (const char *c = text; *c != '\0'; c++)
    hash = roll_in (hash, *c, multiplier);
  json_object_set_int_member (fingerprint, "length", (gint64) strlen (text));
  json_object_set_int_member (fingerprint, "hint", (gint64) (hash >> HINT_SHIFT));
  json_object_set_string_member (fingerprint, "digest", digest);
  json_array_add_object_element (fingerprints, fingerprint);
}

void
vmctl_fingerprints_add (JsonArray *fingerprints, const char *secret)
{
  if (secret == NULL || strlen (secret) < SHORTEST)
    return;

  /* As the log spells it, and as a request's path does. */
  g_autofree char *in_json = vmctl_text_escape_bytes (secret);
  g_autofree char *in_url = g_uri_escape_string (secret, NULL, FALSE);

  add_one (fingerprints, in_json);
  if (!g_str_equal (in_url, in_json))
    add_one (fingerprints, in_url);
}

static void
find_one (JsonObject *fingerprint, const char *text, gsize size, GArray *spans)
{
  const char *salt = vmctl_json_string (fingerprint, "salt");
  gsize length = (gsize) vmctl_json_int (fingerprint, "length");

  if (salt == NULL || length < SHORTEST || length > size)
    return;

  guint64 hint = (guint64) vmctl_json_int (fingerprint, "hint");
  guint64 multiplier = multiplier_of (salt);
  guint64 oldest_weight = 1;
  guint64 hash = 0;
  gsize covered = 0;

  for (gsize i = 0; i + 1 < length; i++)
    {
      hash = roll_in (hash, text[i], multiplier);
      oldest_weight *= multiplier;
    }
  oldest_weight *= multiplier;
  for (gsize start = 0; start + length <= size; start++)
    {
      hash = roll_in (hash, text[start + length - 1], multiplier);
      if (hash >> HINT_SHIFT == hint && start >= covered)
        {
          g_autofree char *digest = short_digest (salt, text + start, length);

          if (g_strcmp0 (digest, vmctl_json_string (fingerprint, "digest")) == 0)
            {
              covered = start + length;
              g_array_append_vals (spans, &(VmctlSpan){ start, covered, REPLACEMENT }, 1);
            }
        }
      hash -= (guchar) text[start] * oldest_weight;
    }
}

void
vmctl_fingerprints_find (JsonArray *fingerprints, const char *text, gsize size, GArray *spans)
{
  for (guint i = 0; fingerprints != NULL && i < json_array_get_length (fingerprints); i++)
    {
      JsonNode *node = json_array_get_element (fingerprints, i);

      if (JSON_NODE_HOLDS_OBJECT (node))
        find_one (json_node_get_object (node), text, size, spans);
    }
}
