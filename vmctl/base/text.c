/* Text on its way in from people's files, and out to their terminals. */
#include "base/text.h"

#include "base/error.h"

#define MAX_NAME_LENGTH 63
#define MAX_QUOTED_LINE 400

static const char *
utf16_encoding (const char *bytes, gsize size)
{
  if (size < 2)
    return NULL;
  if (memcmp (bytes, "\xff\xfe", 2) == 0 || (bytes[0] != '\0' && bytes[1] == '\0'))
    return "UTF-16LE";
  if (memcmp (bytes, "\xfe\xff", 2) == 0 || (bytes[0] == '\0' && bytes[1] != '\0'))
    return "UTF-16BE";
  return NULL;
}

char *
vmctl_text_decode (const char *bytes, gsize size, GError **error)
{
  const char *encoding = utf16_encoding (bytes, size);
  g_autofree char *converted = NULL;

  if (encoding != NULL)
    {
      converted = g_convert (bytes, (gssize) size, "UTF-8", encoding, NULL, &size, NULL);
      if (converted == NULL)
        return vmctl_fail_null (error, INVALID_DATA, "it is not text\nSave it as UTF-8.");
      bytes = converted;
    }

  const char *valid_end = NULL;
  gboolean valid = g_utf8_validate_len (bytes, size, &valid_end);
  g_autoptr (GString) text = g_string_sized_new (size);
  guint line = 1;

  if (size >= 3 && memcmp (bytes, "\xef\xbb\xbf", 3) == 0)
    bytes += 3;
  for (const char *c = bytes; c < valid_end; c++)
    {
      if (*c == '\r' && c + 1 < valid_end && c[1] == '\n')
        continue;
      g_string_append_c (text, *c == '\r' ? '\n' : *c);
      line += *c == '\r' || *c == '\n';
    }
  if (!valid)
    return vmctl_fail_null (error, INVALID_DATA,
                            "line %u is not UTF-8 text\nSave the file as UTF-8.", line);
  return g_string_free (g_steal_pointer (&text), FALSE);
}

typedef gboolean (*NeedsEscape) (gunichar character, const char *rest);

static char *
escape (const char *text, NeedsEscape needs_escape)
{
  GString *result = g_string_new (NULL);

  while (*text != '\0')
    {
      gunichar character = g_utf8_get_char_validated (text, -1);
      gboolean valid = g_unichar_validate (character);
      const char *rest = valid ? g_utf8_next_char (text) : text + 1;

      if (valid && !needs_escape (character, rest))
        g_string_append_len (result, text, rest - text);
      else
        for (const char *c = text; c < rest; c++)
          g_string_append_printf (result, "\\x%02x", (guchar) *c);
      text = rest;
    }
  return g_string_free (result, FALSE);
}

static gboolean
steers_terminal (gunichar character, const char *rest)
{
  return g_unichar_iscntrl (character) || (character >= 0x2028 && character <= 0x202e)
         || (character >= 0x2066 && character <= 0x2069);
}

char *
vmctl_text_printable (const char *text)
{
  return escape (text, steers_terminal);
}

char *
vmctl_text_quote_tail (const char *bytes, gsize size, guint count)
{
  g_autoptr (GString) text = g_string_sized_new (size);
  GString *result = g_string_new (NULL);

  for (gsize i = 0; i < size; i++)
    if (bytes[i] != '\0' && bytes[i] != '\r')
      g_string_append_c (text, bytes[i] == '\t' ? ' ' : bytes[i]);

  g_auto (GStrv) lines = g_strsplit (g_strchomp (text->str), "\n", -1);
  guint total = g_strv_length (lines);

  for (guint i = total > count ? total - count : 0; i < total; i++)
    {
      g_autofree char *start = g_strndup (lines[i], MAX_QUOTED_LINE);
      g_autofree char *line = vmctl_text_printable (start);

      g_string_append_printf (result, "%s| %s", result->len > 0 ? "\n" : "", line);
    }
  return g_string_free (result, FALSE);
}

static gboolean
looks_escaped (gunichar character, const char *rest)
{
  return character == '\\' && *rest == 'x';
}

char *
vmctl_text_escape_bytes (const char *bytes)
{
  return escape (bytes, looks_escaped);
}

GString *
vmctl_text_unescape (const char *text)
{
  GString *bytes = g_string_new (NULL);

  while (*text != '\0')
    if (text[0] == '\\' && text[1] == 'x' && g_ascii_isxdigit (text[2])
        && g_ascii_isxdigit (text[3]))
      {
        g_string_append_c (
            bytes, (char) (g_ascii_xdigit_value (text[2]) * 16 + g_ascii_xdigit_value (text[3])));
        text += 4;
      }
    else
      g_string_append_c (bytes, *text++);
  return bytes;
}

char *
vmctl_text_unescape_bytes (const char *text)
{
  return g_string_free (vmctl_text_unescape (text), FALSE);
}

static gsize
edit_distance (const char *a, const char *b)
{
  gsize width = strlen (b);
  g_autofree gsize *row = g_new (gsize, width + 1);

  for (gsize j = 0; j <= width; j++)
    row[j] = j;
  for (; *a != '\0'; a++)
    {
      gsize diagonal = row[0]++;

      for (gsize j = 1; j <= width; j++)
        {
          gsize replaced = diagonal + (g_ascii_tolower (*a) != g_ascii_tolower (b[j - 1]));
          gsize shifted = MIN (row[j], row[j - 1]) + 1;

          diagonal = row[j];
          row[j] = MIN (replaced, shifted);
        }
    }
  return row[width];
}

const char *
vmctl_text_nearest (const char *word, const char *const *candidates)
{
  const char *nearest = NULL;
  gsize least = G_MAXSIZE;

  for (; *candidates != NULL; candidates++)
    {
      gsize distance = *word != '\0' && g_str_has_prefix (*candidates, word)
                           ? 0
                           : edit_distance (word, *candidates);

      if (distance < least)
        {
          least = distance;
          nearest = *candidates;
        }
    }
  return nearest;
}

gboolean
vmctl_check_name (const char *what, const char *name, GError **error)
{
  gsize length = strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");

  if (g_ascii_isalnum (name[0]) && name[length] == '\0' && length <= MAX_NAME_LENGTH)
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%s' is not a valid %s name\nUse up to %d letters, digits, '.', '_' and '-', "
                     "starting with a letter or digit.",
                     name, what, MAX_NAME_LENGTH);
}
