/* Prints results and errors. */
#include "cli/output.h"

#include <stdio.h>
#include <termios.h>
#include <unistd.h>
#include <vmctl/vmctl.h>

#define FIELD_WIDTH 18

static gboolean
reorders (gunichar character)
{
  return (character >= 0x2028 && character <= 0x202e)
         || (character >= 0x2066 && character <= 0x2069);
}

static void
append_printable (GString *out, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  for (const char *c = valid; *c != '\0'; c = g_utf8_next_char (c))
    if (g_unichar_iscntrl (g_utf8_get_char (c)))
      g_string_append_printf (out, "\\x%02x", g_utf8_get_char (c));
    else if (reorders (g_utf8_get_char (c)))
      g_string_append_printf (out, "\\u%04x", g_utf8_get_char (c));
    else
      g_string_append_unichar (out, g_utf8_get_char (c));
}

char *
output_printable (const char *text)
{
  GString *shown = g_string_new (NULL);

  append_printable (shown, text);
  return g_string_free (shown, FALSE);
}

void
output_error (const char *message)
{
  g_auto (GStrv) lines = g_strsplit (message, "\n", -1);
  g_autoptr (GString) text = g_string_new (NULL);

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_string_append (text, line == lines ? "vmctl: " : "  ");
      append_printable (text, *line);
      g_string_append_c (text, '\n');
    }
  struct termios modes;

  /* A raw terminal doesn't return to the left by itself. */
  if (tcgetattr (STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST))
    g_string_replace (text, "\n", "\r\n", 0);
  fputs (text->str, stderr);
}

void
output_notice (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *message = g_strdup_vprintf (format, args);
  va_end (args);

  output_error (message);
}

void
output_warnings (JsonObject *session)
{
  JsonArray *warnings = json_object_get_array_member (session, "warnings");

  for (guint i = 0; i < json_array_get_length (warnings); i++)
    {
      g_autofree char *line = g_strdup (json_array_get_string_element (warnings, i));

      output_notice ("%s", g_strdelimit (line, "\n", ' '));
    }
}

static void
write_bytes (GBytes *bytes, FILE *stream)
{
  if (g_bytes_get_size (bytes) > 0)
    fwrite (g_bytes_get_data (bytes, NULL), 1, g_bytes_get_size (bytes), stream);
}

void
output_bytes (GBytes *bytes, FILE *stream)
{
  if (!isatty (fileno (stream)))
    {
      write_bytes (bytes, stream);
      return;
    }

  g_autoptr (VmctlTerminalFilter) filter = vmctl_terminal_filter_new (VMCTL_TERMINAL_DRAWING);
  g_autoptr (GBytes) shown =
      vmctl_terminal_filter_feed (filter, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_autofree char *reset = vmctl_terminal_filter_get_reset (filter);

  write_bytes (shown, stream);
  fputs (reset, stream);
}

static void
print_json (JsonNode *node, gboolean pretty)
{
  g_autofree char *raw = json_to_string (node, pretty);
  g_autofree char *text = g_utf8_make_valid (raw, -1);

  /* json-glib leaves these raw. A strict reader refuses some, and the others can steer a terminal.
   */
  for (const char *c = text; *c != '\0'; c = g_utf8_next_char (c))
    if ((g_unichar_iscntrl (g_utf8_get_char (c)) && *c != '\n') || reorders (g_utf8_get_char (c)))
      printf ("\\u%04x", g_utf8_get_char (c));
    else
      fwrite (c, 1, (size_t) (g_utf8_next_char (c) - c), stdout);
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

char *
output_destination (JsonObject *object)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gint64 port = json_object_get_int_member_with_default (object, "port", 0);

  append_printable (text, json_object_get_string_member_with_default (object, "host", "?"));
  if (port != 0 && strchr (text->str, ':') != NULL)
    g_string_append_c (g_string_prepend_c (text, '['), ']');
  if (port != 0)
    g_string_append_printf (text, ":%" G_GINT64_FORMAT, port);
  return g_strdup (text->str);
}

/* The objects in a session's lists are ports and denials. */
static char *
word_for (JsonNode *node)
{
  JsonObject *object = JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;

  if (object == NULL)
    return json_node_get_value_type (node) == G_TYPE_STRING ? json_node_dup_string (node)
                                                            : json_to_string (node, FALSE);
  if (json_object_has_member (object, "guest"))
    return g_strdup_printf ("%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                            json_object_get_int_member (object, "host"),
                            json_object_get_int_member (object, "guest"));
  return output_destination (object);
}

static void
append_words (GString *out, JsonArray *words)
{
  for (guint i = 0; i < json_array_get_length (words); i++)
    {
      JsonNode *node = json_array_get_element (words, i);
      g_autofree char *word = word_for (node);
      g_autofree char *quoted = *word == '\0' || strpbrk (word, " '\"$;|&<>*\n") != NULL
                                    ? g_shell_quote (word)
                                    : g_strdup (word);

      g_string_append (out, i > 0 ? " " : "");
      append_printable (out, quoted);
    }
}

char *
output_format (JsonObject *object, const char *key)
{
  static const char *const sizes[] = { "size", "memory", "free", "freed", NULL };
  static const char *const times[] = { "started", "ended", "built", "changed", "time", NULL };
  JsonNode *node = json_object_get_member (object, key);
  GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_INVALID;
  g_autoptr (GString) text = g_string_new (NULL);

  if (type == G_TYPE_INT64 && g_strv_contains (sizes, key))
    return g_format_size_full ((guint64) json_node_get_int (node), G_FORMAT_SIZE_IEC_UNITS);
  if (type == G_TYPE_STRING && g_strv_contains (times, key))
    {
      g_autoptr (GDateTime) utc = g_date_time_new_from_iso8601 (json_node_get_string (node), NULL);
      g_autoptr (GDateTime) local = utc != NULL ? g_date_time_to_local (utc) : NULL;

      if (local != NULL)
        return g_date_time_format (local, "%F %T");
    }

  if (type == G_TYPE_STRING)
    append_printable (text, json_node_get_string (node));
  else if (type == JSON_TYPE_ARRAY)
    append_words (text, json_node_get_array (node));
  else if (type == G_TYPE_BOOLEAN)
    g_string_append (text, json_node_get_boolean (node) ? "yes" : "no");
  else if (type == G_TYPE_INT64)
    g_string_append_printf (text, "%" G_GINT64_FORMAT, json_node_get_int (node));
  return g_strdup (text->len > 0 ? text->str : "-");
}

void
output_table (JsonNode *rows, const char *const *keys)
{
  JsonArray *array = json_node_get_array (rows);
  guint columns = g_strv_length ((GStrv) keys);
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);
  g_autofree glong *widths = g_new0 (glong, columns);

  g_return_if_fail (columns > 0);
  for (guint column = 0; column < columns; column++)
    g_ptr_array_add (cells, g_strdelimit (g_ascii_strup (keys[column], -1), "_", ' '));
  for (guint row = 0; row < json_array_get_length (array); row++)
    for (guint column = 0; column < columns; column++)
      g_ptr_array_add (cells,
                       output_format (json_array_get_object_element (array, row), keys[column]));

  for (guint i = 0; i < cells->len; i++)
    widths[i % columns] = MAX (widths[i % columns], g_utf8_strlen (cells->pdata[i], -1));
  for (guint i = 0; i < cells->len; i++)
    if (i % columns == columns - 1)
      puts (cells->pdata[i]);
    else
      printf ("%s%*s", (const char *) cells->pdata[i],
              (int) (widths[i % columns] - g_utf8_strlen (cells->pdata[i], -1) + 2), "");
}

static void
print_field (JsonObject *object, const char *key, JsonNode *node, gpointer prefix)
{
  g_autofree char *label = g_strdelimit (g_strconcat (prefix, key, NULL), "_", ' ');
  g_autofree char *value = output_format (object, key);
  g_autofree char *inner_prefix = g_strconcat (label, " ", NULL);

  if (JSON_NODE_HOLDS_OBJECT (node))
    json_object_foreach_member (json_node_get_object (node), print_field, inner_prefix);
  else
    printf ("%-*s %s\n", FIELD_WIDTH, label, value);
}

void
output_fields (JsonNode *object)
{
  json_object_foreach_member (json_node_get_object (object), print_field, (gpointer) "");
}

void
output_state (JsonNode *object)
{
  g_autofree char *name = output_format (json_node_get_object (object), "name");
  g_autofree char *state = output_format (json_node_get_object (object), "state");

  printf ("%s is %s\n", name, state);
}
