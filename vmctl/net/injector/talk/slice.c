/* Finds values in JSON where it lies. */
#include "net/injector/talk/slice.h"

#include <string.h>

#define MAX_DIGITS 12
#define REPLACEMENT 0xfffd

Slice
slice_of (const void *data, gsize size)
{
  Slice slice = { data, size > 0 ? (const char *) data + size : data };

  if (size >= 3 && memcmp (data, "\xef\xbb\xbf", 3) == 0)
    slice.start += 3;
  while (slice.start < slice.end && g_ascii_isspace (*slice.start))
    slice.start++;
  return slice;
}

gsize
slice_size (Slice slice)
{
  return (gsize) (slice.end - slice.start);
}

char
slice_kind (Slice slice)
{
  if (slice.start == slice.end)
    return '\0';
  return *slice.start;
}

static const char *
skip_string (const char *start, const char *end)
{
  for (const char *c = start + 1; (c = memchr (c, '"', (gsize) (end - c))) != NULL; c++)
    {
      const char *escapes = c;

      while (escapes[-1] == '\\')
        escapes--;
      if ((c - escapes) % 2 == 0)
        return c + 1;
    }
  return end;
}

static gboolean
is_separator (char c)
{
  return c == ',' || c == ':' || g_ascii_isspace (c);
}

static const char *
skip_value (const char *c, const char *end)
{
  gsize depth = 0;

  if (*c != '"' && *c != '{' && *c != '[')
    {
      while (c < end && !is_separator (*c) && *c != '}' && *c != ']')
        c++;
      return c;
    }
  do
    if (*c == '"')
      c = skip_string (c, end);
    else
      {
        depth += *c == '{' || *c == '[';
        depth -= *c == '}' || *c == ']';
        c++;
      }
  while (depth > 0 && c < end);
  return c;
}

Slice
slice_enter (Slice slice)
{
  char kind = slice_kind (slice);

  return kind == '{' || kind == '[' ? (Slice){ slice.start + 1, slice.end } : (Slice){ 0 };
}

gboolean
slice_next (Slice *rest, Slice *value)
{
  while (rest->start < rest->end && is_separator (*rest->start))
    rest->start++;
  if (rest->start == rest->end || *rest->start == '}' || *rest->start == ']')
    return FALSE;
  *value = (Slice){ rest->start, skip_value (rest->start, rest->end) };
  rest->start = value->end;
  return TRUE;
}

static gboolean
is_word (Slice slice, const char *word, gsize length)
{
  gsize quotes = slice_kind (slice) == '"';

  return slice_size (slice) == length + 2 * quotes && length > 0
         && memcmp (slice.start + quotes, word, length) == 0;
}

void
members_read (Members *members, Slice object)
{
  Slice rest = slice_kind (object) == '{' ? slice_enter (object) : (Slice){ 0 };

  members->count = 0;
  while (members->count < G_N_ELEMENTS (members->keys)
         && slice_next (&rest, &members->keys[members->count])
         && slice_next (&rest, &members->values[members->count]))
    members->count++;
}

static Slice
find_member (const Members *members, const char *name, gsize length)
{
  for (guint i = 0; i < members->count; i++)
    if (is_word (members->keys[i], name, length) && slice_kind (members->values[i]) != 'n')
      return members->values[i];
  return (Slice){ 0 };
}

Slice
members_get (const Members *members, const char *paths)
{
  const Members *current = members;
  Members inner;

  while (paths != NULL && *paths != '\0')
    {
      gsize length = strcspn (paths, ".|");
      Slice value = find_member (current, paths, length);
      gboolean goes_on = paths[length] == '.';

      if (goes_on)
        members_read (&inner, value);
      else if (slice_size (value) > 0)
        return value;
      current = goes_on ? &inner : members;
      paths += length + (paths[length] != '\0');
    }
  return (Slice){ 0 };
}

Slice
slice_get (Slice object, const char *paths)
{
  Members members;

  members_read (&members, object);
  return members_get (&members, paths);
}

gboolean
slice_is (Slice slice, const char *words)
{
  for (gsize length = 0; *words != '\0'; words += length + (words[length] != '\0'))
    {
      length = strcspn (words, "|");

      gboolean is_start = length > 0 && words[length - 1] == '*';

      if (is_start ? slice_size (slice) > length && memcmp (slice.start + 1, words, length - 1) == 0
                   : is_word (slice, words, length))
        return TRUE;
    }
  return FALSE;
}

gint64
slice_count (Slice slice)
{
  gint64 count = 0;

  if (slice_size (slice) == 0 || slice_size (slice) > MAX_DIGITS)
    return -1;
  for (const char *c = slice.start; c < slice.end; c++)
    {
      if (!g_ascii_isdigit (*c))
        return -1;
      count = count * 10 + (*c - '0');
    }
  return count;
}

/* The number in the "\uXXXX" at @c, or 0. */
static gunichar
read_unit (const char *c, const char *end)
{
  gunichar unit = 0;

  if (end - c < 6 || c[0] != '\\' || c[1] != 'u')
    return 0;
  for (int i = 2; i < 6; i++)
    unit = unit << 4 | (gunichar) MAX (g_ascii_xdigit_value (c[i]), 0);
  return unit;
}

/* Appends what the escape at @c stands for, and gives the place after it. */
static const char *
append_escape (GString *text, const char *c, const char *end)
{
  static const char letters[] = "bfnrt";
  const char *letter = memchr (letters, c[1], sizeof letters - 1);
  gunichar unit = read_unit (c, end);

  if (c[1] != 'u' || end - c < 6)
    {
      g_string_append_len (text, letter != NULL ? &"\b\f\n\r\t"[letter - letters] : c + 1, 1);
      return c + 2;
    }

  gunichar second = read_unit (c + 6, end);
  gboolean is_pair = (unit & 0xfc00) == 0xd800 && (second & 0xfc00) == 0xdc00;

  if (is_pair)
    unit = 0x10000 + ((unit & 0x3ff) << 10 | (second & 0x3ff));
  g_string_append_unichar (text, unit != 0 && g_unichar_validate (unit) ? unit : REPLACEMENT);
  return c + (is_pair ? 12 : 6);
}

gboolean
slice_append (Slice slice, GString *text, gsize limit)
{
  gboolean is_string = slice_kind (slice) == '"';

  for (const char *c = is_string ? slice.start + 1 : slice.start;
       c < slice.end && !(is_string && *c == '"');)
    if (text->len >= limit)
      return FALSE;
    else if (is_string && *c == '\\' && slice.end - c > 1)
      c = append_escape (text, c, slice.end);
    else
      g_string_append_len (text, c++, 1);
  return TRUE;
}

char *
slice_dup (Slice slice, gsize limit)
{
  GString *text = g_string_new (NULL);

  slice_append (slice, text, limit);
  return g_string_free (text, FALSE);
}
