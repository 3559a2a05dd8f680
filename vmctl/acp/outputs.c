/* Keeps the end of each running command's output. */
#include "acp/outputs.h"

#include "acp/message.h"
#include "base/text.h"

#define MAX_CALLS 64
#define MAX_ID_LENGTH 256
#define KEPT_BYTES 65536
#define SHOWN_LINES 500

static void
free_tail (gpointer tail)
{
  g_string_free (tail, TRUE);
}

GHashTable *
vmctl_acp_outputs_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_tail);
}

static void
show (const GString *tail, JsonObject *shown)
{
  /* Each quoted line begins with "| ", so none can end the block of code. */
  g_autofree char *lines = vmctl_text_quote_tail (tail->str, tail->len, SHOWN_LINES);
  g_autofree char *text = g_strdup_printf ("```\n%s\n```", lines);

  if (vmctl_acp_get_array (shown, "content") == NULL)
    json_object_set_array_member (shown, "content", json_array_new ());
  json_array_add_object_element (vmctl_acp_get_array (shown, "content"),
                                 vmctl_acp_call_text_new (text));
}

void
vmctl_acp_outputs_note (GHashTable *outputs, JsonObject *update, JsonObject *shown)
{
  const char *call = vmctl_acp_get_text (update, "toolCallId");
  const char *status = vmctl_acp_get_text (update, "status");
  const char *piece = vmctl_acp_get_text (
      vmctl_acp_get_object (vmctl_acp_get_object (update, "_meta"), "terminal_output_delta"),
      "data");

  if (call == NULL || strlen (call) > MAX_ID_LENGTH)
    return;

  GString *tail = g_hash_table_lookup (outputs, call);

  if (tail == NULL && piece != NULL)
    {
      if (g_hash_table_size (outputs) == MAX_CALLS)
        g_hash_table_remove_all (outputs);
      tail = g_string_new (NULL);
      g_hash_table_insert (outputs, g_strdup (call), tail);
    }
  if (piece != NULL)
    {
      gsize length = strlen (piece);

      g_string_append (tail, piece + length - MIN (length, KEPT_BYTES));
      g_string_erase (tail, 0, (gssize) (tail->len - MIN (tail->len, KEPT_BYTES)));
    }
  if (tail != NULL && (g_strcmp0 (status, "completed") == 0 || g_strcmp0 (status, "failed") == 0))
    {
      show (tail, shown);
      g_hash_table_remove (outputs, call);
    }
}
