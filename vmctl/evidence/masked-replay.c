/* Masks a replay. Pieces are held back until enough has followed to tell where a secret ends. */
#include "evidence/masked-replay.h"

#include "evidence/replay.h"

/* More than the longest secret, even with a colour for each of its letters. */
#define LOOK_AHEAD (256u << 10)
#define BATCH (4 * LOOK_AHEAD)

typedef struct
{
  double seconds;
  gsize end; /* The offset in the held text. */
} Piece;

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
