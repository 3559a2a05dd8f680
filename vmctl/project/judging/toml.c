/* Reads a guest's TOML into a tree. It takes all valid TOML, and does not check what a tool would
 * refuse anyway, such as a key that is given twice. */
#include "project/judging/document.h"

#define BARE_KEY G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

static void
skip_blanks (const char **at)
{
  *at += strspn (*at, " \t");
}

static void
skip_lines (const char **at)
{
  for (*at += strspn (*at, " \t\n"); **at == '#'; *at += strspn (*at, " \t\n"))
    *at += strcspn (*at, "\n");
}

/* Reads what follows a backslash. */
static gboolean
read_escape (const char **at, GString *text)
{
  static const char letters[] = "btnfre\"\\";
  const char *letter = **at != '\0' ? strchr (letters, **at) : NULL;
  int digits = **at == 'x' ? 2 : **at == 'u' ? 4 : **at == 'U' ? 8 : 0;
  gunichar character = 0;

  if (g_ascii_isspace (**at))
    {
      *at += strspn (*at, " \t\n");
      return TRUE;
    }
  if (letter == NULL && digits == 0)
    return FALSE;
  for (++*at; digits > 0; digits--, ++*at)
    {
      if (!g_ascii_isxdigit (**at))
        return FALSE;
      character = character << 4 | (gunichar) g_ascii_xdigit_value (**at);
    }
  g_string_append_unichar (text, letter != NULL ? (gunichar) "\b\t\n\f\r\033\"\\"[letter - letters]
                                                : character);
  return letter != NULL || character != 0;
}

static char *
read_string (const char **at)
{
  char quote = **at;
  gboolean is_long = (*at)[1] == quote && (*at)[2] == quote;
  g_autoptr (GString) text = g_string_new (NULL);

  *at += is_long ? 3 + ((*at)[3] == '\n') : 1;
  /* A long string may end in quotes of its own, so only the last three close it. */
  while (**at != quote
         || (is_long && !((*at)[1] == quote && (*at)[2] == quote && (*at)[3] != quote)))
    {
      char next = *(*at)++;

      if (next == '\0' || (next == '\n' && !is_long))
        return NULL;
      if (next != '\\' || quote == '\'')
        g_string_append_c (text, next);
      else if (!read_escape (at, text))
        return NULL;
    }
  *at += is_long ? 3 : 1;
  return g_string_free (g_steal_pointer (&text), FALSE);
}

/* The table at @key, which is made if need be; of an array of tables, the last. */
static JsonNode *
enter (JsonNode *table, const char *key)
{
  if (vmctl_node_member (table, key) == NULL)
    vmctl_node_set (table, key, vmctl_node_new_object ());

  JsonNode *inner = vmctl_node_member (table, key);

  return vmctl_node_length (inner) > 0 ? vmctl_node_element (inner, vmctl_node_length (inner) - 1)
                                       : inner;
}

/* Reads a dotted key. Gives its last name, and moves *@table to the one that holds that. */
static char *
read_key (const char **at, JsonNode **table, guint *depth)
{
  while (++*depth <= VMCTL_JSON_MAX_DEPTH)
    {
      skip_blanks (at);

      gsize length = strspn (*at, BARE_KEY);
      g_autofree char *name = length > 0                    ? g_strndup (*at, length)
                              : **at == '"' || **at == '\'' ? read_string (at)
                                                            : NULL;

      if (name == NULL)
        break;
      *at += length;
      skip_blanks (at);
      if (**at != '.')
        return g_steal_pointer (&name);
      ++*at;
      *table = enter (*table, name);
    }
  return NULL;
}

static gboolean read_pair (const char **at, JsonNode *table, guint depth);

static JsonNode *
read_value (const char **at, guint depth)
{
  char close = **at == '[' ? ']' : '}';

  if (**at == '"' || **at == '\'')
    return vmctl_node_new_text (read_string (at));
  if (**at != '[' && **at != '{')
    {
      const char *start = *at;
      gsize length = strcspn (start, ",]}#\n");

      for (*at += length; length > 0 && g_ascii_isspace (start[length - 1]);)
        length--;
      return length > 0 ? vmctl_node_new_text (g_strndup (start, length)) : NULL;
    }

  g_autoptr (JsonNode) whole = close == ']' ? vmctl_node_new_array () : vmctl_node_new_object ();

  for (++*at, skip_lines (at); **at != close; skip_lines (at))
    {
      if (depth > VMCTL_JSON_MAX_DEPTH
          || (close == ']' ? vmctl_node_append (whole, read_value (at, depth + 1)) == NULL
                           : !read_pair (at, whole, depth)))
        return NULL;
      skip_lines (at);
      *at += **at == ',';
    }
  ++*at;
  return g_steal_pointer (&whole);
}

static gboolean
read_pair (const char **at, JsonNode *table, guint depth)
{
  g_autofree char *key = read_key (at, &table, &depth);

  if (key == NULL || **at != '=')
    return FALSE;
  ++*at;
  skip_blanks (at);
  return vmctl_node_set (table, key, read_value (at, depth)) != NULL;
}

/* Reads "[a.b]" or "[[a.b]]", and gives the table that it opens. */
static JsonNode *
read_header (const char **at, JsonNode *table)
{
  gsize brackets = (*at)[1] == '[' ? 2 : 1;

  *at += brackets;

  g_autofree char *key = read_key (at, &table, &(guint){ 0 });

  if (key == NULL || strncmp (*at, "]]", brackets) != 0)
    return NULL;
  *at += brackets;
  if (brackets == 2 && vmctl_node_member (table, key) == NULL)
    vmctl_node_set (table, key, vmctl_node_new_array ());
  if (brackets == 2)
    vmctl_node_append (vmctl_node_member (table, key), vmctl_node_new_object ());
  return enter (table, key);
}

JsonNode *
vmctl_document_read_toml (const char *text)
{
  g_autoptr (JsonNode) root = vmctl_node_new_object ();
  JsonNode *table = root;

  for (skip_lines (&text); *text != '\0'; skip_lines (&text))
    if (*text == '[' ? (table = read_header (&text, root)) == NULL : !read_pair (&text, table, 0))
      return NULL;
  return g_steal_pointer (&root);
}
