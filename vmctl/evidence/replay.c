/* Reads a terminal recording, which may be a stranger's, and makes it safe to show. */
#include "evidence/replay.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json-text.h"
#include "terminal/parser.h"

#include <stdio.h>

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
  g_autoptr (VmctlTerminalParser) parser = vmctl_terminal_parser_new (VMCTL_TERMINAL_DRAWING, TRUE);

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

      const char *output = string_at (event, 2);
      g_autoptr (GString) shown = g_string_new (NULL);

      vmctl_terminal_parser_feed (parser, output, strlen (output), shown);
      if (!func (json_array_get_double_element (event, 0), shown->str, data))
        break;
    }
  return TRUE;
}
