/* Reads a settings file in JSON or TOML. The two spell their values almost alike, so one reader
 * serves both. It takes all that is valid, and leaves the finer faults to the agent. */
#include "guest/config/config.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 64
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

typedef struct
{
  const char *at;
  bool is_toml;
  const char *problem;
} Reader;

static bool
fail (Reader *reader, const char *problem)
{
  if (reader->problem == NULL)
    reader->problem = problem;
  return false;
}

static bool
take (Reader *reader, const char *text)
{
  bool is_next = strncmp (reader->at, text, strlen (text)) == 0;

  reader->at += is_next ? strlen (text) : 0;
  return is_next;
}

static void
skip_blanks (Reader *reader)
{
  reader->at += strspn (reader->at, " \t\r");
}

/* Skips line ends and comments too. */
static void
skip_space (Reader *reader)
{
  for (const char *end = NULL;;)
    {
      reader->at += strspn (reader->at, " \t\r\n");
      if (take (reader, reader->is_toml ? "#" : "//"))
        reader->at += strcspn (reader->at, "\n");
      else if (!reader->is_toml && strncmp (reader->at, "/*", 2) == 0
               && (end = strstr (reader->at + 2, "*/")) != NULL)
        reader->at = end + 2;
      else
        return;
    }
}

/* -1 unless @digits hexadecimal digits follow. */
static long
read_number (Reader *reader, int digits)
{
  long number = 0;

  for (; digits > 0 && isxdigit ((unsigned char) *reader->at); digits--, reader->at++)
    number = number * 16 + (*reader->at <= '9' ? *reader->at - '0' : (*reader->at | 32) - 'a' + 10);
  return digits == 0 ? number : -1;
}

/* As UTF-8. A zero takes two bytes, and so becomes VMCTL_CONFIG_ZERO. */
static void
append_character (VmctlBuffer *text, long character)
{
  int more = (character == 0 || character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  unsigned char byte = (unsigned char) ((more > 0 ? 0xff80 >> more : 0) | character >> 6 * more);

  for (vmctl_buffer_append (text, &byte, 1); more-- > 0; vmctl_buffer_append (text, &byte, 1))
    byte = (unsigned char) (0x80 | (character >> 6 * more & 0x3f));
}

/* Reads what follows a backslash. */
static bool
read_escape (Reader *reader, VmctlBuffer *text)
{
  static const char letters[] = "btnfre\"\\/";
  const char *letter = *reader->at != '\0' ? strchr (letters, *reader->at) : NULL;
  int digits = take (reader, "u") ? 4 : take (reader, "U") ? 8 : take (reader, "x") ? 2 : 0;
  long character = digits > 0 ? read_number (reader, digits) : -1;

  if (letter != NULL)
    {
      character = (unsigned char) "\b\t\n\f\r\033\"\\/"[letter - letters];
      reader->at++;
    }
  if (character >> 10 == 0xd800 >> 10 && strncasecmp (reader->at, "\\ud", 3) == 0)
    {
      reader->at += 2;
      character = 0x10000 + (character & 0x3ff) * 0x400 + (read_number (reader, 4) & 0x3ff);
    }
  if (character < 0 || character > 0x10ffff)
    return fail (reader, "a backslash begins no known escape");
  append_character (text, character >> 11 == 0xd800 >> 11 ? 0xfffd : character);
  return true;
}

static bool
is_at_string (const Reader *reader)
{
  return *reader->at == '"' || (reader->is_toml && *reader->at == '\'');
}

/* Gives @text its final zero. */
static bool
read_string (Reader *reader, VmctlBuffer *text)
{
  char quote = *reader->at;
  const char quotes[] = { quote, quote, quote, quote, '\0' };
  bool is_long = reader->is_toml && take (reader, quotes + 1);

  if (!is_long)
    reader->at++;
  else if (!take (reader, "\n"))
    take (reader, "\r\n");
  /* A long string may end in quotes of its own, so only the last three close it. */
  while (is_long ? strncmp (reader->at, quotes, 4) == 0 || !take (reader, quotes + 1)
                 : !take (reader, quotes + 3))
    {
      if (*reader->at == '\0' || (*reader->at == '\n' && !is_long))
        return fail (reader, "a string has no end");
      if (quote == '\'' || !take (reader, "\\"))
        {
          reader->at += strncmp (reader->at, "\r\n", 2) == 0 && is_long;
          vmctl_buffer_append (text, reader->at++, 1);
        }
      else if (is_long && isspace ((unsigned char) *reader->at))
        reader->at += strspn (reader->at, " \t\r\n");
      else if (!read_escape (reader, text))
        return false;
    }
  vmctl_buffer_append (text, "", 1);
  return true;
}

/* Reads a run of @size bytes into @text, with a final zero. */
static void
read_run (Reader *reader, size_t size, VmctlBuffer *text)
{
  vmctl_buffer_append (text, reader->at, size);
  vmctl_buffer_append (text, "", 1);
  reader->at += size;
}

static bool
read_bare (Reader *reader, VmctlBuffer *text)
{
  static const char *const words[] = { "null", "true", "false", "inf", "nan" };
  const char *at = reader->at;
  size_t size = strspn (at, WORD "+.:");

  /* A space may stand between a date and its time. */
  if (reader->is_toml && size == 10 && at[4] == '-' && at[10] == ' '
      && isdigit ((unsigned char) at[11]))
    size += 1 + strspn (at + 11, WORD "+.:");
  read_run (reader, size, text);
  at = text->memory + (*at == '-' || *at == '+');
  for (size_t i = reader->is_toml; i < (reader->is_toml ? 5 : 3); i++)
    if (strcmp (at, words[i]) == 0)
      return true;
  return isdigit ((unsigned char) *at) || fail (reader, "a value is missing, or lacks its quotes");
}

/* The table @key of @table, which is made if need be; of a list of tables, the last. */
static VmctlConfig *
enter (Reader *reader, VmctlConfig *table, const char *key)
{
  VmctlConfig *inner = vmctl_config_find (table, key);

  if (inner == NULL)
    return vmctl_config_add (table, vmctl_config_new (VMCTL_CONFIG_TABLE, key, NULL));
  if (inner->kind == VMCTL_CONFIG_LIST)
    inner = inner->last;
  if (inner != NULL && inner->kind == VMCTL_CONFIG_TABLE)
    return inner;
  fail (reader, "a key is given twice");
  return NULL;
}

/* For a dotted key, gives the last name, and moves *@table to the table that holds that name. */
static bool
read_key (Reader *reader, VmctlConfig **table, unsigned *depth, VmctlBuffer *key)
{
  while (++*depth <= MAX_DEPTH)
    {
      key->end = 0;
      skip_blanks (reader);
      if (reader->is_toml && strspn (reader->at, WORD) > 0)
        read_run (reader, strspn (reader->at, WORD), key);
      else if (!is_at_string (reader) || !read_string (reader, key))
        return fail (reader, "a key is missing, or lacks its quotes");
      skip_blanks (reader);
      if (!reader->is_toml || !take (reader, "."))
        return true;
      if ((*table = enter (reader, *table, key->memory)) == NULL)
        return false;
    }
  return fail (reader, "it is nested too deeply");
}

static bool read_value (Reader *reader, VmctlConfig *value, unsigned depth);

static bool
read_pair (Reader *reader, VmctlConfig *table, unsigned depth)
{
  vmctl_autobuffer VmctlBuffer key = { 0 };
  void (*skip) (Reader *) = reader->is_toml ? skip_blanks : skip_space;

  if (!read_key (reader, &table, &depth, &key))
    return false;
  skip (reader);
  if (!take (reader, reader->is_toml ? "=" : ":"))
    return fail (reader, reader->is_toml ? "'=' is missing" : "':' is missing");
  if (reader->is_toml && vmctl_config_find (table, key.memory) != NULL)
    return fail (reader, "a key is given twice");
  skip (reader);
  return read_value (
      reader, vmctl_config_add (table, vmctl_config_new (VMCTL_CONFIG_BARE, key.memory, NULL)),
      depth);
}

static bool
read_children (Reader *reader, VmctlConfig *parent, unsigned depth)
{
  const char *close = parent->kind == VMCTL_CONFIG_LIST ? "]" : "}";

  for (skip_space (reader); !take (reader, close); skip_space (reader))
    {
      if (depth >= MAX_DEPTH || *reader->at == '\0')
        return fail (reader, depth >= MAX_DEPTH ? "it is nested too deeply" : "it ends too soon");
      if (parent->kind == VMCTL_CONFIG_TABLE
              ? !read_pair (reader, parent, depth)
              : !read_value (
                  reader,
                  vmctl_config_add (parent, vmctl_config_new (VMCTL_CONFIG_BARE, NULL, NULL)),
                  depth + 1))
        return false;
      skip_space (reader);
      if (!take (reader, ",") && *reader->at != *close)
        return fail (reader, "a comma or a closing bracket is missing");
    }
  return true;
}

static bool
read_value (Reader *reader, VmctlConfig *value, unsigned depth)
{
  VmctlBuffer text = { 0 };

  value->kind = is_at_string (reader) ? VMCTL_CONFIG_STRING
                : take (reader, "[")  ? VMCTL_CONFIG_LIST
                : take (reader, "{")  ? VMCTL_CONFIG_TABLE
                                      : VMCTL_CONFIG_BARE;
  if (value->kind == VMCTL_CONFIG_LIST || value->kind == VMCTL_CONFIG_TABLE)
    return read_children (reader, value, depth);

  bool is_read =
      value->kind == VMCTL_CONFIG_STRING ? read_string (reader, &text) : read_bare (reader, &text);

  /* A buffer has room to spare, and a file may have a million values. */
  if (is_read && (value->text = strdup (vmctl_buffer_bytes (&text).data)) == NULL)
    abort ();
  vmctl_buffer_clear (&text);
  return is_read;
}

/* Reads the rest of "[a.b]" or "[[a.b]]", and moves *@table from the top to the one it opens. */
static bool
read_header (Reader *reader, VmctlConfig **table, unsigned *depth)
{
  vmctl_autobuffer VmctlBuffer key = { 0 };
  bool is_list = take (reader, "[");

  if (!read_key (reader, table, depth, &key) || !take (reader, is_list ? "]]" : "]"))
    return fail (reader, "a closing bracket is missing");

  VmctlConfig *list = is_list ? vmctl_config_find (*table, key.memory) : NULL;

  if (is_list && list == NULL)
    list = vmctl_config_add (*table, vmctl_config_new (VMCTL_CONFIG_LIST, key.memory, NULL));
  if (is_list && list->kind != VMCTL_CONFIG_LIST)
    return fail (reader, "a key is given twice");
  if (is_list)
    vmctl_config_add (list, vmctl_config_new (VMCTL_CONFIG_TABLE, NULL, NULL));
  return (*table = enter (reader, *table, key.memory)) != NULL;
}

static bool
read_toml (Reader *reader, VmctlConfig *top)
{
  VmctlConfig *table = top;
  unsigned depth = 0;

  for (; *reader->at != '\0'; skip_space (reader))
    {
      bool is_header = take (reader, "[");

      if (is_header)
        {
          table = top;
          depth = 0;
        }
      if (is_header ? !read_header (reader, &table, &depth) : !read_pair (reader, table, depth))
        return false;
      skip_blanks (reader);
      if (strchr ("#\n", *reader->at) == NULL)
        return fail (reader, "the line goes on after its value");
    }
  return true;
}

static bool
read_json (Reader *reader, VmctlConfig *top)
{
  if (!take (reader, "{") || !read_children (reader, top, 0))
    return fail (reader, "it does not begin with '{'");
  skip_space (reader);
  return *reader->at == '\0' || fail (reader, "it goes on after its last '}'");
}

VmctlConfig *
vmctl_config_parse (const char *text, size_t size, bool is_toml, VmctlConfigProblem *problem)
{
  Reader reader = { text, is_toml };
  VmctlConfig *top = vmctl_config_new (VMCTL_CONFIG_TABLE, NULL, NULL);
  unsigned line = 1;

  take (&reader, BYTE_ORDER_MARK);
  skip_space (&reader);
  if (strlen (text) != size)
    fail (&reader, "it is UTF-16 or binary, and must be UTF-8");
  else if (*reader.at == '\0' || (is_toml ? read_toml (&reader, top) : read_json (&reader, top)))
    return top;
  for (; text < reader.at; text++)
    line += *text == '\n';
  snprintf (problem->text, sizeof problem->text, "it is not valid %s: in line %u, %s",
            is_toml ? "TOML" : "JSON", line, reader.problem);
  vmctl_config_free (top);
  return NULL;
}
