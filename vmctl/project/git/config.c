/* Reads and writes git's configuration files, by the rules of git-config(1). */
#include "project/git/config.h"

#include "base/files.h"

#define MAX_CONFIG_SIZE (4 << 20)
/* Each name repeats its section, so a long header over many keys would fill the memory. */
#define MAX_NAMES_SIZE (32 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct
{
  const char *data;
  gsize size;
  gsize at;
} Reader;

static void
free_setting (gpointer data)
{
  VmctlGitSetting *setting = data;

  g_free (setting->name);
  g_free (setting->value);
  g_free (setting->key);
  g_free (setting);
}

/* The end of the file reads as the end of a line, and so does CR LF. */
static char
next (Reader *in)
{
  if (in->at + 1 < in->size && memcmp (in->data + in->at, "\r\n", 2) == 0)
    in->at++;
  if (in->at == in->size)
    return '\n';
  return in->data[in->at++];
}

static gboolean
is_blank (char c)
{
  return c == ' ' || c == '\t' || c == '\r';
}

static gboolean
is_in_key (char c)
{
  return g_ascii_isalnum (c) || c == '-';
}

static void
skip_line (Reader *in)
{
  while (next (in) != '\n')
    ;
}

/* Reads what follows a "[". */
static gboolean
read_header (Reader *in, GString *section)
{
  char c = 0;

  g_string_truncate (section, 0);
  while (is_in_key (c = next (in)) || c == '.')
    g_string_append_c (section, g_ascii_tolower (c));
  if (!is_blank (c))
    return c == ']' && section->len > 0;
  while (is_blank (c))
    c = next (in);
  if (c != '"')
    return FALSE;
  g_string_append_c (section, '.');
  while ((c = next (in)) != '"')
    {
      if (c == '\\')
        c = next (in);
      if (c == '\n')
        return FALSE;
      g_string_append_c (section, c);
    }
  return next (in) == ']';
}

/* Reads what follows a backslash in a value. */
static gboolean
read_escape (Reader *in, GString *value)
{
  static const char written[] = "tbn\\\"";
  char c = next (in);
  const char *found = c != '\0' ? strchr (written, c) : NULL;

  if (found != NULL)
    g_string_append_c (value, "\t\b\n\\\""[found - written]);
  return found != NULL || c == '\n';
}

/* Reads what follows a "=", up to the end of the line or a comment. */
static char *
read_value (Reader *in, gsize *comment)
{
  g_autoptr (GString) value = g_string_new (NULL);
  gboolean is_quoted = FALSE;
  gsize length = 0; /* Without the blanks at the end. */

  for (char c = 0; (c = next (in)) != '\n';)
    {
      if (!is_quoted && (c == '#' || c == ';'))
        {
          *comment = in->at - 1;
          skip_line (in);
          break;
        }
      if (c == '"')
        is_quoted = !is_quoted;
      else if (c == '\\' && !read_escape (in, value))
        return NULL;
      else if (c != '\\' && (is_quoted || !is_blank (c) || value->len > 0))
        g_string_append_c (value, c);
      if (is_quoted || !is_blank (c))
        length = value->len;
    }
  return is_quoted ? NULL : g_strndup (value->str, length);
}

/* Reads on from the first letter of a key. */
static gboolean
read_setting (Reader *in, const GString *section, VmctlGitSetting *setting)
{
  gsize start = in->at - 1;
  char c = 0;

  while (in->at < in->size && is_in_key (in->data[in->at]))
    in->at++;
  setting->key = g_strndup (in->data + start, in->at - start);

  g_autofree char *lower = g_ascii_strdown (setting->key, -1);

  /* To git, a 0 in a subsection ends the whole name. */
  setting->name = section->len == 0 ? g_strdup (lower)
                  : strlen (section->str) < section->len
                      ? g_strdup (section->str)
                      : g_strjoin (".", section->str, lower, NULL);
  while ((c = next (in)) == ' ' || c == '\t')
    ;
  if (c == '=')
    setting->value = read_value (in, &setting->comment);
  setting->text.end = in->at;
  setting->comment = setting->comment != 0 ? setting->comment : in->at;
  return c == '\n' || setting->value != NULL;
}

GPtrArray *
vmctl_git_parse_config (GBytes *bytes)
{
  g_autoptr (GPtrArray) settings = g_ptr_array_new_with_free_func (free_setting);
  g_autoptr (GString) section = g_string_new (NULL);
  Reader in = { g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
  VmctlGitSpan header = { 0 };
  gsize names_size = 0;

  if (in.size >= strlen (BYTE_ORDER_MARK)
      && memcmp (in.data, BYTE_ORDER_MARK, strlen (BYTE_ORDER_MARK)) == 0)
    in.at = strlen (BYTE_ORDER_MARK);
  while (in.at < in.size)
    {
      gsize start = in.at;
      char c = 0;

      while (is_blank (c = next (&in)))
        ;
      if (c == '#' || c == ';')
        skip_line (&in);
      else if (c == '[' && read_header (&in, section))
        header = (VmctlGitSpan){ start, in.at };
      else if (g_ascii_isalpha (c))
        {
          VmctlGitSetting *setting = g_new (VmctlGitSetting, 1);

          *setting = (VmctlGitSetting){ .header = header, .text.start = start };
          g_ptr_array_add (settings, setting);
          if (!read_setting (&in, section, setting)
              || (names_size += section->len) > MAX_NAMES_SIZE)
            return NULL;
        }
      else if (c != '\n')
        return NULL;
    }
  return g_steal_pointer (&settings);
}

GPtrArray *
vmctl_git_read_config (const char *path)
{
  GString *text = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                      ? vmctl_read_file (path, MAX_CONFIG_SIZE, NULL)
                      : NULL;
  g_autoptr (GBytes) bytes = text != NULL ? g_string_free_to_bytes (text) : NULL;

  return bytes != NULL ? vmctl_git_parse_config (bytes) : NULL;
}

char *
vmctl_git_section_of (const char *name)
{
  const char *dot = strrchr (name, '.');

  return g_strndup (name, dot != NULL ? (gsize) (dot - name) : 0);
}

static void
append_escaped (GString *text, const char *given, gboolean needs_quotes)
{
  g_string_append (text, needs_quotes ? "\"" : "");
  for (const char *c = given; *c != '\0'; c++)
    if (*c == '\n')
      g_string_append (text, "\\n");
    else
      g_string_append_c (g_string_append (text, *c == '"' || *c == '\\' ? "\\" : ""), *c);
  g_string_append (text, needs_quotes ? "\"" : "");
}

void
vmctl_git_append_header (GString *text, const char *section)
{
  gsize length = strcspn (section, ".");

  g_string_append_len (g_string_append_c (text, '['), section, (gssize) length);
  if (section[length] == '.')
    append_escaped (g_string_append_c (text, ' '), section + length + 1, TRUE);
  g_string_append (text, "]\n");
}

void
vmctl_git_append_setting (GString *text, const char *key, const char *value)
{
  g_string_append_printf (text, "\t%s", key);
  if (value != NULL)
    append_escaped (g_string_append (text, " = "), value,
                    *value == ' ' || g_str_has_suffix (value, " ")
                        || strpbrk (value, "#;\t\r") != NULL);
}
