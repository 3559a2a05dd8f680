/* Reads a terminal recording, which may be a stranger's, and makes it safe to show. */
#include "evidence/replay.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"

#include <stdio.h>

#define ESC '\033'
#define MAX_SEQUENCE 128

/* A replay must not reach the clipboard or the title, switch on the mouse, or ask the terminal a
 * question, whose answer the user's shell would take for typing. @sequence follows an ESC. */
static gboolean
only_draws (const char *sequence)
{
  static const char *const others[] = { "7",     "8",     "D",       "E",       "M",
                                        "(B",    "[?7h",  "[?7l",    "[?25h",   "[?25l",
                                        "[?47h", "[?47l", "[?1049h", "[?1049l", NULL };
  const char *final = sequence + 1 + strspn (sequence + 1, "0123456789;:");

  return g_strv_contains (others, sequence)
         || (sequence[0] == '[' && *final != '\0'
             && strchr ("@ABCDEFGHJKLMPSTXbdfmrsu", *final) != NULL);
}

typedef struct
{
  enum
  {
    IN_TEXT,
    IN_SEQUENCE,
    IN_STRING
  } state;
  char sequence[MAX_SEQUENCE + 1];
  gsize length;
} Filter;

static void
filter_sequence (Filter *filter, char c, GString *out)
{
  gboolean is_first = filter->length == 0;

  filter->sequence[filter->length++] = c;
  filter->sequence[filter->length] = '\0';
  if (is_first && strchr ("]PX^_k", c) != NULL)
    filter->state = IN_STRING;
  else if (filter->length == MAX_SEQUENCE
           || (filter->sequence[0] == '[' ? !is_first && c >= '@' : c >= '0'))
    {
      if (only_draws (filter->sequence))
        g_string_append (g_string_append_c (out, ESC), filter->sequence);
      filter->state = IN_TEXT;
    }
}

static char *
filter_text (Filter *filter, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *out = g_string_new (NULL);

  for (const char *c = valid; *c != '\0'; c = g_utf8_next_char (c))
    {
      gunichar character = g_utf8_get_char (c);

      if (*c == ESC)
        *filter = (Filter){ IN_SEQUENCE };
      else if (filter->state == IN_SEQUENCE && g_ascii_isprint (*c))
        filter_sequence (filter, *c, out);
      /* A line's end closes a string too, so that one that is left open hides nothing after it. */
      else if (filter->state != IN_STRING || *c == '\a' || *c == '\n')
        {
          filter->state = IN_TEXT;
          if (!g_unichar_iscntrl (character) || strchr ("\b\t\n\r", *c) != NULL)
            g_string_append_unichar (out, character);
        }
    }
  return g_string_free (out, FALSE);
}

static const char *
string_at (JsonArray *event, guint index)
{
  JsonNode *node = json_array_get_element (event, index);

  return json_node_get_value_type (node) == G_TYPE_STRING ? json_node_get_string (node) : "";
}

gboolean
vmctl_replay (const char *path, VmctlReplayFunc func, gpointer data, GError **error)
{
  g_autoptr (FILE) file = fopen (path, "re");
  g_autofree char *line = NULL;
  size_t capacity = 0;
  Filter filter = { IN_TEXT };

  if (file == NULL)
    return vmctl_fail_errno (error, "can't read %s", path);
  for (ssize_t length = 0; (length = getline (&line, &capacity, file)) > 0;)
    {
      g_autoptr (JsonNode) node = vmctl_json_parse_value (line, (gsize) length, NULL);
      JsonArray *event =
          node != NULL && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

      if (event == NULL || json_array_get_length (event) != 3
          || !JSON_NODE_HOLDS_VALUE (json_array_get_element (event, 0))
          || !g_str_equal (string_at (event, 1), "o"))
        continue;

      g_autofree char *text = filter_text (&filter, string_at (event, 2));

      if (!func (json_array_get_double_element (event, 0), text, data))
        break;
    }
  return TRUE;
}
