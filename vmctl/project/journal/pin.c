/* Pins a held change by a digest. */
#include "project/journal/pin.h"

#include "base/crypto.h"

#define SEPARATOR "+"

static void
append_state (GString *text, const VmctlState *state)
{
  VmctlDigest digest = vmctl_state_has_bytes (state) ? state->digest : (VmctlDigest){ 0 };

  g_string_append_printf (text, "%o ", state->mode);
  g_string_append_len (text, (const char *) digest.bytes, sizeof digest);
}

char *
vmctl_pin_digest (const char *path, const VmctlState *before, const VmctlState *after)
{
  g_autoptr (GString) text = g_string_new (NULL);

  append_state (text, before);
  append_state (text, after);
  g_string_append (text, path);
  return vmctl_digest (text->str, text->len);
}

char *
vmctl_pin_join (const char *from, const char *to)
{
  return g_strconcat (from, SEPARATOR, to, NULL);
}

GHashTable *
vmctl_pin_collect (GStrv digests)
{
  if (digests == NULL)
    return NULL;

  GHashTable *pins = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (; *digests != NULL; digests++)
    {
      g_autofree char **ends = g_strsplit (*digests, SEPARATOR, -1);

      for (char **end = ends; *end != NULL; end++)
        g_hash_table_add (pins, *end);
    }
  return pins;
}
