/* Reads a terminal recording, which may be a stranger's, and makes it safe to show. */
#include "evidence/replay.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json-text.h"
#include "terminal/parser.h"

/* More than the longest secret, even with a colour for each of its letters. */
#define LOOK_AHEAD (256u << 10)
#define BATCH (4 * LOOK_AHEAD)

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

typedef struct
{
  double seconds;
  gsize end; /* The offset in the held text. */
} Piece;

/* Pieces are held back until enough has followed to tell where a secret ends. */
typedef struct
{
  VmctlMask *mask;
  VmctlReplayFunc func;
  gpointer data;
  GString *text;
  GArray *pieces;
  gsize due; /* More is passed on once the text is this long. */
  gboolean stopped;
} Held;

/* Passes on the pieces that end by @limit, and any later piece into which a secret continues. */
static void
pass_on (Held *held, gsize limit)
{
  g_autoptr (GArray) spans = vmctl_mask_find (held->mask, held->text->str, held->text->len);
  g_autoptr (GString) masked = g_string_new (NULL);
  guint next = 0;
  guint count = 0;
  gsize start = 0;

  for (; !held->stopped && count < held->pieces->len; count++)
    {
      const Piece *piece = &g_array_index (held->pieces, Piece, count);
      gboolean in_secret =
          next < spans->len && g_array_index (spans, VmctlSpan, next).start < start;

      if (piece->end > limit && !in_secret)
        break;
      vmctl_mask_append (g_string_truncate (masked, 0), held->text->str, start, piece->end, spans,
                         &next);
      held->stopped = !held->func (piece->seconds, masked->str, held->data);
      start = piece->end;
    }
  g_array_remove_range (held->pieces, 0, count);
  for (guint i = 0; i < held->pieces->len; i++)
    g_array_index (held->pieces, Piece, i).end -= start;
  g_string_erase (held->text, 0, (gssize) start);
  held->due = held->text->len + BATCH;
}

static gboolean
hold (double seconds, const char *text, gpointer data)
{
  Held *held = data;

  g_string_append (held->text, text);
  g_array_append_vals (held->pieces, &(Piece){ seconds, held->text->len }, 1);
  if (held->text->len >= held->due)
    pass_on (held, held->text->len - LOOK_AHEAD);
  return !held->stopped;
}

gboolean
vmctl_replay_masked (const char *path, VmctlMask *mask, VmctlReplayFunc func, gpointer data,
                     GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (Piece));
  Held held = { mask, func, data, text, pieces, BATCH };

  if (!vmctl_replay (path, hold, &held, error))
    return FALSE;
  pass_on (&held, text->len);
  return TRUE;
}
