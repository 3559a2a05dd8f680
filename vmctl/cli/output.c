/* Prints text, JSON and tables, safely for a terminal. */
#include "cli/output.h"

#include "base/text.h"

#include <termios.h>
#include <unistd.h>
#include <vmctl/vmctl.h>

struct Table
{
  guint columns;
  GPtrArray *cells;
};

GString *
output_make_printable (const char *text, const char *kept)
{
  GString *shown = g_string_new (NULL);

  while (*text != '\0')
    {
      g_autofree char *part = g_strndup (text, strcspn (text, kept));
      g_autofree char *printable = vmctl_text_printable (part);

      g_string_append (shown, printable);
      text += strlen (part);
      if (*text != '\0')
        g_string_append_c (shown, *text++);
    }
  return shown;
}

void
output_print (FILE *stream, const char *kept, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);
  g_autoptr (GString) shown = output_make_printable (text, kept);
  struct termios modes;

  g_string_replace (shown, "\n", "\n  ", 0);
  g_string_append_c (shown, '\n');
  /* A raw terminal doesn't return to the left by itself. */
  if (stream == stderr && tcgetattr (STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST))
    g_string_replace (shown, "\n", "\r\n", 0);
  fprintf (stream, "%s%s", stream == stderr ? "vmctl: " : "", shown->str);
}

void
output_each_line (FILE *stream, const char *prefix, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    if (**line != '\0')
      output_print (stream, "\t", "%s%s", prefix, *line);
}

void
output_bytes (GBytes *bytes, FILE *stream)
{
  g_autoptr (VmctlTerminalFilter) filter =
      isatty (fileno (stream)) ? vmctl_terminal_filter_new (VMCTL_TERMINAL_DRAWING) : NULL;
  g_autoptr (GBytes) shown = filter != NULL ? vmctl_terminal_filter_feed (
                                 filter, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes))
                                            : g_bytes_ref (bytes);
  g_autofree char *reset = filter != NULL ? vmctl_terminal_filter_get_reset (filter) : NULL;

  if (g_bytes_get_size (shown) > 0)
    fwrite (g_bytes_get_data (shown, NULL), 1, g_bytes_get_size (shown), stream);
  if (reset != NULL)
    fputs (reset, stream);
}

/* An unsafe character can only be inside a string, where \uNNNN means the same. */
static void
print_json (JsonNode *node, gboolean pretty)
{
  g_autofree char *raw = json_to_string (node, pretty);
  g_autofree char *text = g_utf8_make_valid (raw, -1);

  for (const char *c = text; *c != '\0'; c = g_utf8_next_char (c))
    {
      gunichar character = g_utf8_get_char (c);

      if (character == '\n' || vmctl_char_is_printable (character))
        fwrite (c, 1, (size_t) (g_utf8_next_char (c) - c), stdout);
      else if (character > 0xffff) /* JSON writes such a character as UTF-16 does, in two halves. */
        printf ("\\u%04x\\u%04x", 0xd7c0 + (character >> 10), 0xdc00 + (character & 0x3ff));
      else
        printf ("\\u%04x", character);
    }
  putchar ('\n');
}

void
output_json (JsonNode *node)
{
  print_json (node, TRUE);
}

void
output_json_line (JsonObject *object)
{
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), object);

  print_json (node, FALSE);
}

Table *
table_new (const char *heading, ...)
{
  Table table = { 0, g_ptr_array_new_with_free_func (g_free) };
  va_list args;

  va_start (args, heading);
  for (; heading != NULL; heading = va_arg (args, const char *), table.columns++)
    g_ptr_array_add (table.cells, g_strdup (heading));
  va_end (args);
  return g_memdup2 (&table, sizeof table);
}

void
table_add (Table *table, ...)
{
  va_list args;

  va_start (args, table);
  for (guint i = 0; i < table->columns; i++)
    {
      const char *cell = va_arg (args, const char *);

      g_ptr_array_add (table->cells,
                       vmctl_text_printable (cell != NULL && *cell != '\0' ? cell : "-"));
    }
  va_end (args);
}

void
table_print (Table *table)
{
  char **cells = (char **) table->cells->pdata;
  guint columns = table->columns;
  g_autofree glong *widths = g_new0 (glong, columns);

  for (guint i = 0; i < table->cells->len; i++)
    widths[i % columns] = MAX (widths[i % columns], g_utf8_strlen (cells[i], -1));
  for (guint i = 0; i < table->cells->len; i += columns)
    {
      g_autoptr (GString) row = g_string_new (NULL);

      for (guint j = 0; j < columns; j++)
        g_string_append_printf (row, "%s%*s", cells[i + j],
                                (int) (widths[j] - g_utf8_strlen (cells[i + j], -1) + 2), "");
      puts (g_strchomp (row->str));
    }
  g_ptr_array_unref (table->cells);
  g_free (table);
}
