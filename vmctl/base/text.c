/* Text on its way in from people's files, and out to their terminals. */
#include "base/text.h"

#include "base/error.h"

#define MAX_NAME_LENGTH 63
#define MAX_QUOTED_LINE 400

gboolean
vmctl_text_has_utf16_mark (const char *bytes, gsize size)
{
  return size >= 2 && (memcmp (bytes, "\xff\xfe", 2) == 0 || memcmp (bytes, "\xfe\xff", 2) == 0);
}

char *
vmctl_text_decode (const char *bytes, gsize size, GError **error)
{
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
    return vmctl_fail_null (
        error, INVALID_DATA,
        "line %u is not UTF-8 text; it may be UTF-16 or Latin-1\nSave the file as UTF-8.", line);
  return g_string_free (g_steal_pointer (&text), FALSE);
}

/* Writes invalid bytes as \xNN, and also what isn't printable, or else what looks like an escape.
 */
static char *
escape (const char *text, gboolean for_printing)
{
  GString *result = g_string_new (NULL);

  for (const char *at = text, *rest = NULL; *at != '\0'; at = rest)
    {
      rest = at + 1;
      /* Most of a patch is such characters, and patches are long. */
      if (g_ascii_isprint (*at) && *at != '\\')
        continue;

      gunichar character = g_utf8_get_char_validated (at, -1);

      if (g_unichar_validate (character))
        {
          rest = g_utf8_next_char (at);
          if (for_printing ? vmctl_char_is_printable (character) : strncmp (at, "\\x", 2) != 0)
            continue;
        }
      g_string_append_len (result, text, at - text);
      for (text = at; text < rest; text++)
        g_string_append_printf (result, "\\x%02x", (guchar) *text);
    }
  return g_string_free (g_string_append (result, text), FALSE);
}

gboolean
vmctl_char_is_printable (gunichar character)
{
  /* What Unicode lists as "default ignorable", beyond the format characters. */
  static const gunichar invisible[][2] = { { 0x034f, 0x034f }, { 0x115f, 0x1160 },
                                           { 0x17b4, 0x17b5 }, { 0x180b, 0x180f },
                                           { 0x2065, 0x2065 }, { 0x3164, 0x3164 },
                                           { 0xfe00, 0xfe0f }, { 0xffa0, 0xffa0 },
                                           { 0xfff0, 0xfff8 }, { 0xe0000, 0xe0fff } };
  GUnicodeType type = g_unichar_type (character);

  for (gsize i = 0; i < G_N_ELEMENTS (invisible) && character >= invisible[i][0]; i++)
    if (character <= invisible[i][1])
      return FALSE;
  return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT && type != G_UNICODE_LINE_SEPARATOR
         && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *
vmctl_text_printable (const char *text)
{
  return escape (text, TRUE);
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

char *
vmctl_text_escape_bytes (const char *bytes)
{
  return escape (bytes, FALSE);
}

GString *
vmctl_text_unescape (const char *text)
{
  GString *bytes = g_string_new (NULL);

  for (const char *at = strstr (text, "\\x"); at != NULL; at = strstr (at + 2, "\\x"))
    if (g_ascii_isxdigit (at[2]) && g_ascii_isxdigit (at[3]))
      {
        g_string_append_len (bytes, text, at - text);
        g_string_append_c (
            bytes, (char) (g_ascii_xdigit_value (at[2]) * 16 + g_ascii_xdigit_value (at[3])));
        text = at + 4;
      }
  return g_string_append (bytes, text);
}

char *
vmctl_text_unescape_bytes (const char *text)
{
  return g_string_free (vmctl_text_unescape (text), FALSE);
}

char *
vmctl_text_join_words (const char *const *words)
{
  GString *line = g_string_new (NULL);

  for (; words != NULL && *words != NULL; words++)
    {
      gboolean is_plain =
          **words != '\0' && strpbrk (*words, " '\"$;|&<>*\t\n`\\()[]{}?!#") == NULL;
      g_autofree char *word = is_plain ? g_strdup (*words) : g_shell_quote (*words);

      g_string_append_printf (line, "%s%s", line->len > 0 ? " " : "", word);
    }
  return g_string_free (line, FALSE);
}

void
vmctl_strv_add (GStrv *strv, const char *text)
{
  guint length = *strv != NULL ? g_strv_length (*strv) : 0;

  *strv = g_renew (char *, *strv, length + 2);
  (*strv)[length] = g_strdup (text);
  (*strv)[length + 1] = NULL;
}

#define MAX_MISSED_WORD 80

/* Counts the letters to add, drop or replace, and the neighbours to swap. An abbreviation of
 * @b is at no distance from it. */
static gsize
edit_distance (const char *a, const char *b)
{
  gsize width = strlen (b) + 1;
  g_autofree gsize *rows = g_new0 (gsize, 3 * width);
  gsize *row = rows;

  if (*a != '\0' && g_str_has_prefix (b, a))
    return 0;
  for (gsize j = 0; j < width; j++)
    row[j] = j;
  for (gsize i = 1; a[i - 1] != '\0'; i++)
    {
      const gsize *above = row;
      const gsize *above_that = rows + (i + 1) % 3 * width;

      row = rows + i % 3 * width;
      row[0] = i;
      for (gsize j = 1; j < width; j++)
        {
          row[j] = above[j - 1] + (g_ascii_tolower (a[i - 1]) != g_ascii_tolower (b[j - 1]));
          row[j] = MIN (row[j], MIN (above[j], row[j - 1]) + 1);
          if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            row[j] = MIN (row[j], above_that[j - 2] + 1);
        }
    }
  return row[width - 1];
}

const char *
vmctl_text_nearest (const char *word, const char *const *candidates)
{
  const char *nearest = NULL;
  gsize least = G_MAXSIZE;

  for (; *candidates != NULL; candidates++)
    {
      gsize distance = edit_distance (word, *candidates);

      if (distance < least)
        {
          least = distance;
          nearest = *candidates;
        }
    }
  return nearest;
}

const char *
vmctl_text_near_miss (const char *word, const char *const *candidates)
{
  gsize length = strlen (word);
  const char *nearest = length <= MAX_MISSED_WORD ? vmctl_text_nearest (word, candidates) : NULL;

  return nearest != NULL && edit_distance (word, nearest) <= (length < 6 ? 1 : 2) ? nearest : NULL;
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
