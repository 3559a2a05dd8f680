/* Spells values for people. */
#include "cli/format.h"

#include "base/text.h"
#include "cli/output.h"
#include "model/record.h"

#define LABEL_WIDTH 18

const char *
format_keep (char *text)
{
  g_autofree char *owned = text;

  return g_intern_string (owned);
}

const char *
format_time (const char *timestamp)
{
  g_autoptr (GDateTime) utc =
      timestamp != NULL ? g_date_time_new_from_iso8601 (timestamp, NULL) : NULL;
  g_autoptr (GDateTime) local = utc != NULL ? g_date_time_to_local (utc) : NULL;

  return local != NULL ? format_keep (g_date_time_format (local, "%F %T")) : timestamp;
}

const char *
format_number (VmctlMaybe number)
{
  return number.is_set ? format_text ("%" G_GINT64_FORMAT, number.value) : NULL;
}

const char *
format_destination (const char *host, guint16 port)
{
  host = host != NULL ? host : "?";
  return port == 0 ? host
                   : format_text (strchr (host, ':') != NULL ? "[%s]:%u" : "%s:%u", host, port);
}

const char *
format_words (GStrv words)
{
  return format_keep (vmctl_text_join_words ((const char *const *) words));
}

/* The objects in a session's lists are ports, denials and refusals. */
static char *
format_element (JsonNode *element)
{
  JsonObject *object = JSON_NODE_HOLDS_OBJECT (element) ? json_node_get_object (element) : NULL;
  g_autoptr (VmctlPort) port = vmctl_port_from_json (object, NULL);
  g_autoptr (VmctlDenial) denial = vmctl_denial_from_json (object, NULL);
  g_autoptr (VmctlRefused) refused = vmctl_refused_from_json (object, NULL);

  if (refused != NULL)
    return g_strdup_printf ("%s:%u", vmctl_refusals[refused->reason], refused->count);
  if (port != NULL)
    return g_strdup_printf ("%u:%u", port->host, port->guest);
  if (denial != NULL)
    return g_strdup (format_destination (denial->host, denial->port));
  return json_node_get_value_type (element) == G_TYPE_STRING ? json_node_dup_string (element)
                                                             : json_to_string (element, FALSE);
}

char *
format_member (const char *key, JsonNode *value)
{
  /* In every result, a member with one of these names has this unit. */
  static const char *const sizes[] = { "size", "memory", NULL };
  static const char *const times[] = { "started", "ended", "built", NULL };
  GType type = json_node_get_value_type (value);
  JsonArray *array = type == JSON_TYPE_ARRAY ? json_node_get_array (value) : NULL;
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  if (type == G_TYPE_INT64)
    return g_strv_contains (sizes, key) ? vmctl_format_size (json_node_get_int (value))
                                        : json_to_string (value, FALSE);
  if (type == G_TYPE_BOOLEAN)
    return g_strdup (json_node_get_boolean (value) ? "yes" : "no");
  for (guint i = 0; array != NULL && i < json_array_get_length (array); i++)
    {
      JsonNode *element = json_array_get_element (array, i);
      g_autofree char *word = format_element (element);

      /* Denials of several requests may name one host. */
      if (!JSON_NODE_HOLDS_OBJECT (element)
          || !g_ptr_array_find_with_equal_func (words, word, g_str_equal, NULL))
        g_ptr_array_add (words, g_steal_pointer (&word));
    }

  g_autofree char *text = type == G_TYPE_STRING
                              ? json_node_dup_string (value)
                              : vmctl_text_join_words ((const char *const *) words->pdata);

  if (*text == '\0')
    return g_strdup ("-");
  return g_strdup (g_strv_contains (times, key) ? format_time (text) : text);
}

static void
print_member (JsonObject *object, const char *key, JsonNode *node, gpointer prefix)
{
  g_autofree char *label = g_strdelimit (g_strconcat (prefix, key, " ", NULL), "_", ' ');
  g_autofree char *value = format_member (key, node);

  if (JSON_NODE_HOLDS_OBJECT (node))
    json_object_foreach_member (json_node_get_object (node), print_member, label);
  else
    output_line ("%-*s%s", LABEL_WIDTH + 1, label, value);
}

void
format_print_members (JsonObject *object)
{
  if (object != NULL)
    json_object_foreach_member (object, print_member, (gpointer) "");
}
