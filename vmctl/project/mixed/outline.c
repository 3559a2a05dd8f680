/* Reads the outline of a settings file, which a guest may have written. */
#include "project/mixed/outline.h"

#include <string.h>

#define MAX_PARTS 50000
#define MAX_DEPTH 64
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANK " \t"
#define LINE_END "\r\n"

typedef struct
{
  VmctlOutline *outline;
  const char *text;
  gsize at;
  GHashTable *namesakes; /* How many parts have had each scope and name. */
} Reader;

static void
free_part (gpointer data)
{
  VmctlPart *part = data;

  g_free (part->id);
  g_free (part->name);
  g_free (part->value);
  g_free (part);
}

static char *
unquote (const char *text, gsize start, gsize end)
{
  while (start < end && g_ascii_isspace (text[end - 1]))
    end--;

  gsize quotes = end - start >= 2 && (text[start] == '"' || text[start] == '\'')
                 && text[end - 1] == text[start];

  return g_strndup (text + start + quotes, end - start - 2 * quotes);
}

/* Adds a part whose name is the text from @start to @name_end. */
static VmctlPart *
add_part (Reader *reader, VmctlPart *parent, gsize start, gsize name_end, gboolean is_comment)
{
  VmctlPart *part = g_new0 (VmctlPart, 1);

  *part = (VmctlPart){ .name = unquote (reader->text, start, name_end),
                       .start = start,
                       .end = name_end,
                       .is_comment = is_comment,
                       .parent = parent };

  g_autofree char *place =
      g_strdup_printf ("%s %d %s", parent != NULL ? parent->id : "", is_comment, part->name);
  char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, place, -1);
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (reader->namesakes, digest));

  part->id = g_strdup_printf ("%s.%u", digest, count);
  g_hash_table_insert (reader->namesakes, digest, GUINT_TO_POINTER (count + 1));
  g_hash_table_insert (reader->outline->by_id, part->id, part);
  g_ptr_array_add (reader->outline->parts, part);
  reader->outline->is_cut = reader->outline->parts->len > MAX_PARTS;
  if (parent != NULL && !is_comment)
    {
      *(parent->last != NULL ? &parent->last->next : &parent->first) = part;
      part->previous = parent->last;
      parent->last = part;
    }
  return part;
}

static void
add_comment (Reader *reader, gsize end)
{
  add_part (reader, reader->outline->parts->pdata[0], reader->at, end, TRUE)->value = g_strdup ("");
}

/* Where the quoted string that begins at @start ends, at the latest with its line. */
static gsize
string_end (const char *text, gsize start)
{
  gsize at = start + 1;

  while (text[at] != text[start] && strchr (LINE_END, text[at]) == NULL)
    at += text[at] == '\\' && strchr (LINE_END, text[at + 1]) == NULL ? 2 : 1;
  return at + (text[at] == text[start]);
}

/* Skips white space and comments, and gives the next byte. */
static char
peek (Reader *reader, gboolean keeps_comments)
{
  for (;;)
    {
      reader->at += strspn (reader->text + reader->at, BLANK LINE_END);

      const char *next = reader->text + reader->at;
      const char *close = next[0] == '/' && next[1] == '*' ? strstr (next + 2, "*/") : NULL;
      gsize length = close != NULL                      ? (gsize) (close + 2 - next)
                     : next[0] == '/' && next[1] == '/' ? strcspn (next, LINE_END)
                                                        : 0;

      if (length == 0)
        return *next;
      if (keeps_comments && !reader->outline->is_cut)
        add_comment (reader, reader->at + length);
      reader->at += length;
    }
}

/* Skips an array, a string or a word. */
static gboolean
skip_json_value (Reader *reader)
{
  gsize depth = 0;

  do
    {
      char next = peek (reader, FALSE);
      gsize word = strspn (reader->text + reader->at, G_CSET_a_2_z G_CSET_DIGITS "E+-.");

      if (next == '"')
        reader->at = string_end (reader->text, reader->at);
      else if (word > 0)
        reader->at += word;
      else if (next != '\0' && strchr (depth > 0 ? "[]{},:" : "[", next) != NULL)
        {
          depth += (gsize) ((next == '[' || next == '{') - (next == ']' || next == '}'));
          reader->at++;
        }
      else
        return FALSE;
    }
  while (depth > 0);
  return TRUE;
}

static gboolean
read_json_object (Reader *reader, VmctlPart *object, guint depth)
{
  object->is_scope = TRUE;
  object->value = g_strdup ("");
  reader->at++;
  while (peek (reader, TRUE) == '"' && depth < MAX_DEPTH && !reader->outline->is_cut)
    {
      VmctlPart *part =
          add_part (reader, object, reader->at, string_end (reader->text, reader->at), FALSE);

      reader->at = part->end;
      if (peek (reader, TRUE) != ':')
        return FALSE;
      reader->at++;

      gboolean is_object = peek (reader, TRUE) == '{';
      gsize start = reader->at;

      if (is_object ? !read_json_object (reader, part, depth + 1) : !skip_json_value (reader))
        return FALSE;
      part->end = reader->at;
      if (!is_object)
        part->value = unquote (reader->text, start, part->end);
      if (peek (reader, TRUE) != ',')
        break;
      reader->at++;
    }
  object->end = reader->at + 1;
  return reader->text[reader->at++] == '}';
}

static gsize
name_end (const Reader *reader, gsize line_end)
{
  const char *text = reader->text;
  gsize at = reader->at;

  if (text[at] == '[' || reader->outline->is_xml)
    return line_end;
  if (text[at] == '"' || text[at] == '\'')
    return string_end (text, at);
  /* A colon within a word is part of it, as in npm's "@scope:registry". */
  while (strchr (BLANK LINE_END "=", text[at]) == NULL
         && !(text[at] == ':' && strchr (BLANK LINE_END, text[at + 1]) != NULL))
    at++;
  return at;
}

/* Where the value at @start ends. One of TOML's arrays or strings may span lines, and so may one
 * of Java's properties. */
static gsize
assigned_end (const char *text, gsize start)
{
  const char *close =
      strncmp (text + start, "\"\"\"", 3) == 0 ? strstr (text + start + 3, "\"\"\"") : NULL;
  gboolean is_bracketed = text[start] == '[' || text[start] == '{';
  gsize at = close != NULL ? (gsize) (close - text) : start;

  for (int depth = 0; text[at] != '\0' && (depth > 0 || strchr (LINE_END, text[at]) == NULL);)
    if (is_bracketed && (text[at] == '"' || text[at] == '\''))
      at = string_end (text, at);
    else if (text[at] == '\\' && text[at + 1] != '\0')
      at += text[at + 1] == '\r' && text[at + 2] == '\n' ? 3 : 2;
    else
      {
        if (is_bracketed)
          depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
        at++;
      }
  return at;
}

/* Reads the setting on the current line. Gives the scope that the next line may belong to. */
static VmctlPart *
read_setting (Reader *reader, VmctlPart *scope, gsize indent, gsize line_end)
{
  const char *text = reader->text;
  gboolean is_section = text[reader->at] == '[';
  guint depth = 0;

  while (scope->parent != NULL && (is_section || (!scope->is_section && scope->indent >= indent)))
    scope = scope->parent;

  VmctlPart *part = add_part (reader, scope, reader->at, name_end (reader, line_end), FALSE);
  gsize at = part->end + strspn (text + part->end, BLANK);
  char sign = text[at];

  at += sign == '=' || sign == ':';
  at += strspn (text + at, BLANK);
  part->end = sign == '=' ? assigned_end (text, at) : line_end;
  part->value = unquote (text, at, part->end);
  part->indent = indent;
  part->is_section = is_section;
  part->is_scope = is_section || (sign == ':' && (*part->value == '\0' || *part->value == '#'));
  for (VmctlPart *outer = scope; outer != NULL; outer = outer->parent, depth++)
    outer->end = part->end;
  reader->at = part->end;
  /* In an INI file, indentation means nothing. */
  return depth < MAX_DEPTH && sign != '=' ? part : scope;
}

static void
read_lines (Reader *reader, VmctlPart *root)
{
  const char *text = reader->text;
  VmctlPart *scope = root;

  root->is_scope = TRUE;
  root->value = g_strdup ("");
  reader->outline->is_xml = text[reader->at + strspn (text + reader->at, BLANK LINE_END)] == '<';
  while (text[reader->at] != '\0' && !reader->outline->is_cut)
    {
      gsize indent = strspn (text + reader->at, BLANK);

      reader->at += indent;

      gsize line_end = reader->at + strcspn (text + reader->at, LINE_END);

      if (text[reader->at] == '#' || text[reader->at] == ';')
        add_comment (reader, line_end);
      else if (line_end > reader->at)
        scope = read_setting (reader, scope, indent, line_end);
      reader->at = MAX (reader->at, line_end);
      reader->at += strspn (text + reader->at, LINE_END);
    }
}

static VmctlOutline *
read_outline (const char *text, gboolean as_json)
{
  g_autoptr (VmctlOutline) outline = g_new0 (VmctlOutline, 1);
  g_autoptr (GHashTable) namesakes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reader reader = { outline, text,
                    g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0,
                    namesakes };

  *outline = (VmctlOutline){ text, as_json, .parts = g_ptr_array_new_with_free_func (free_part),
                             .by_id = g_hash_table_new (g_str_hash, g_str_equal) };

  VmctlPart *root = add_part (&reader, NULL, reader.at, reader.at, FALSE);

  if (!as_json)
    read_lines (&reader, root);
  else if (peek (&reader, TRUE) != '{' || !read_json_object (&reader, root, 0)
           || peek (&reader, TRUE) != '\0')
    return NULL;
  return g_steal_pointer (&outline);
}

VmctlOutline *
vmctl_outline_new (const char *text)
{
  VmctlOutline *json = read_outline (text, TRUE);

  return json != NULL ? json : read_outline (text, FALSE);
}

void
vmctl_outline_free (VmctlOutline *outline)
{
  g_hash_table_unref (outline->by_id);
  g_ptr_array_unref (outline->parts);
  g_free (outline);
}

const VmctlPart *
vmctl_outline_at (const VmctlOutline *outline, gsize offset)
{
  VmctlPart **parts = (VmctlPart **) outline->parts->pdata;
  guint low = 0;

  for (guint high = outline->parts->len; high - low > 1;)
    {
      guint middle = low + (high - low) / 2;

      *(parts[middle]->start <= offset ? &low : &high) = middle;
    }
  /* A comment may stand between a setting's name and its value. */
  while (parts[low]->is_comment && parts[low]->end <= offset)
    low--;

  const VmctlPart *part = parts[low];

  while (part->parent != NULL && part->end <= offset)
    part = part->parent;
  return part;
}

const VmctlPart *
vmctl_outline_find (const VmctlOutline *outline, const VmctlPart *part)
{
  return g_hash_table_lookup (outline->by_id, part->id);
}

const VmctlPart *
vmctl_part_child (const VmctlPart *scope, const char *name)
{
  const VmctlPart *child = scope->first;

  while (child != NULL && !g_str_equal (child->name, name))
    child = child->next;
  return child;
}

gboolean
vmctl_part_is_under (const VmctlPart *part, const GRegex *regex)
{
  while (part != NULL && !g_regex_match (regex, part->name, 0, NULL))
    part = part->parent;
  return part != NULL;
}
