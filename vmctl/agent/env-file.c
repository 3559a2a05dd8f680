/* Files of NAME=VALUE lines. */
#include "agent/env-file.h"

#include "base/error.h"
#include "base/files.h"

#define BLANKS " \t"

/* Reads up to the closing quote, which may be on a later line. */
static gboolean
read_quoted (const char **cursor, GString *entry)
{
  char quote = **cursor;
  const char *c = *cursor + 1;

  for (; *c != quote; c++)
    {
      if (*c == '\0')
        return FALSE;
      if (quote == '"' && *c == '\\' && c[1] != '\0' && strchr ("n\"\\$", c[1]) != NULL)
        {
          c++;
          g_string_append_c (entry, *c == 'n' ? '\n' : *c);
        }
      else
        g_string_append_c (entry, *c);
    }
  c += 1 + strspn (c + 1, BLANKS);
  *cursor = c;
  return *c == '\0' || *c == '\n' || *c == '#';
}

/* A comment begins at a '#' that follows a blank. */
static void
read_bare (const char *value, GString *entry)
{
  gsize length = 0;

  while (value[length] != '\0' && value[length] != '\n'
         && !(value[length] == '#' && g_ascii_isspace ((value - 1)[length])))
    length++;
  while (length > 0 && g_ascii_isspace (value[length - 1]))
    length--;
  g_string_append_len (entry, value, (gssize) length);
}

/* Gives what is wrong with the entry, or NULL. */
static const char *
read_entry (const char **cursor, GString *entry)
{
  const char *c = *cursor;

  if (g_str_has_prefix (c, "export "))
    c += strlen ("export") + strspn (c + strlen ("export"), BLANKS);

  gsize length = strspn (c, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
  const char *sign = c + length + strspn (c + length, BLANKS);

  if (length == 0 || g_ascii_isdigit (*c) || *sign != '=')
    return "this line does not set a variable\nWrite NAME=VALUE, or begin the line with '#'.";
  g_string_append_c (g_string_append_len (entry, c, (gssize) length), '=');

  *cursor = sign + 1 + strspn (sign + 1, BLANKS);
  if (**cursor != '"' && **cursor != '\'')
    read_bare (*cursor, entry);
  else if (!read_quoted (cursor, entry))
    return "the quotes don't enclose the value\nClose the quote, and put nothing after it.";
  return NULL;
}

GStrv
vmctl_env_file_parse (const char *text, const char *origin, GError **error)
{
  g_autoptr (GStrvBuilder) entries = g_strv_builder_new ();

  for (const char *c = text + strspn (text, BLANKS "\n"); *c != '\0'; c += strspn (c, BLANKS "\n"))
    {
      const char *start = c;
      g_autoptr (GString) entry = g_string_new (NULL);
      const char *problem = *c != '#' ? read_entry (&c, entry) : NULL;

      if (problem != NULL)
        {
          guint line = 1;

          for (const char *before = text; before < start; before++)
            line += *before == '\n';
          return vmctl_fail_null (error, INVALID_DATA, "%s:%u: %s", origin, line, problem);
        }
      if (entry->len > 0)
        g_strv_builder_add (entries, entry->str);
      c += strcspn (c, "\n");
    }
  return g_strv_builder_end (entries);
}

gboolean
vmctl_env_file_apply (VmctlSettings *settings, const char *text, const char *origin, GError **error)
{
  g_auto (GStrv) entries = vmctl_env_file_parse (text, origin, error);

  return entries != NULL
         && vmctl_settings_set_all (settings, "env", (const char *const *) entries, origin, error);
}

gboolean
vmctl_env_file_load (VmctlSettings *settings, const char *path, GError **error)
{
  g_autofree char *text = vmctl_read_text (path, error);

  return text != NULL && vmctl_env_file_apply (settings, text, path, error);
}
