/* json-glib's parser recurses without a limit, aborts on half a character, and leaks what it had
 * read before some mistakes. So it gets only text that follows the grammar. */
#include "base/json-syntax.h"

#include <string.h>

#define DIGITS "0123456789"
#define SPACE " \t\r\n"

typedef struct
{
  const char *at;
  const char *end;
} Cursor;

static gboolean
take_any (Cursor *cursor, const char *characters)
{
  if (cursor->at == cursor->end || *cursor->at == '\0' || strchr (characters, *cursor->at) == NULL)
    return FALSE;
  cursor->at++;
  return TRUE;
}

static gboolean
take_all (Cursor *cursor, const char *characters)
{
  gboolean any = FALSE;

  while (take_any (cursor, characters))
    any = TRUE;
  return any;
}

static gboolean
take_word (Cursor *cursor, const char *word)
{
  gsize size = strlen (word);

  if ((gsize) (cursor->end - cursor->at) < size || memcmp (cursor->at, word, size) != 0)
    return FALSE;
  cursor->at += size;
  return TRUE;
}

static gboolean
take_mark (Cursor *cursor, const char *mark)
{
  take_all (cursor, SPACE);
  return take_word (cursor, mark);
}

static gboolean
take_number (Cursor *cursor)
{
  take_word (cursor, "-");
  if (!take_word (cursor, "0") && !take_all (cursor, DIGITS))
    return FALSE;
  if (take_word (cursor, ".") && !take_all (cursor, DIGITS))
    return FALSE;
  if (!take_any (cursor, "eE"))
    return TRUE;
  take_any (cursor, "+-");
  return take_all (cursor, DIGITS);
}

/* The number in a \u escape, or -1. */
static int
take_code (Cursor *cursor)
{
  int code = 0;

  if (!take_word (cursor, "\\u"))
    return -1;
  for (int i = 0; i < 4; i++)
    {
      if (!take_any (cursor, DIGITS "abcdefABCDEF"))
        return -1;
      code = code * 16 + g_ascii_xdigit_value (cursor->at[-1]);
    }
  return code;
}

static gboolean
take_escape (Cursor *cursor)
{
  Cursor after = { cursor->at + 1, cursor->end };

  if (take_any (&after, "\"\\/bfnrt"))
    {
      *cursor = after;
      return TRUE;
    }

  int code = take_code (cursor);

  if (code >= 0xd800 && code < 0xdc00)
    {
      int second_half = take_code (cursor);

      return second_half >= 0xdc00 && second_half < 0xe000;
    }
  return code >= 0 && (code < 0xd800 || code >= 0xe000);
}

/* From after its opening quote. */
static gboolean
take_string (Cursor *cursor)
{
  while (cursor->at < cursor->end && *cursor->at != '"' && *cursor->at != '\0')
    if (*cursor->at != '\\')
      cursor->at++;
    else if (!take_escape (cursor))
      return FALSE;
  return take_word (cursor, "\"");
}

static gboolean
take_scalar (Cursor *cursor)
{
  if (take_mark (cursor, "\""))
    return take_string (cursor);
  return take_word (cursor, "true") || take_word (cursor, "false") || take_word (cursor, "null")
         || take_number (cursor);
}

static gboolean
take_key (Cursor *cursor)
{
  return take_mark (cursor, "\"") && take_string (cursor) && take_mark (cursor, ":");
}

static gboolean
take_value (Cursor *cursor, int depth)
{
  gboolean is_object = take_mark (cursor, "{");
  const char *closing = is_object ? "}" : "]";

  if (!is_object && !take_word (cursor, "["))
    return depth > 0 && take_scalar (cursor);
  if (depth == VMCTL_JSON_MAX_DEPTH)
    return FALSE;
  if (take_mark (cursor, closing))
    return TRUE;
  do
    if ((is_object && !take_key (cursor)) || !take_value (cursor, depth + 1))
      return FALSE;
  while (take_mark (cursor, ","));
  return take_mark (cursor, closing);
}

gboolean
vmctl_json_is_well_formed (const char *text, gsize size)
{
  Cursor cursor = { text, text + size };

  if (!take_value (&cursor, 0))
    return FALSE;
  take_all (&cursor, SPACE);
  return cursor.at == cursor.end;
}
