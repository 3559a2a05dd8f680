/* The body of an OAuth request or reply. */
#include "net/injector/fields.h"

#include "base/json.h"

static void
set_field (gpointer name, gpointer value, gpointer fields)
{
  if (g_utf8_validate (name, -1, NULL) && g_utf8_validate (value, -1, NULL))
    json_object_set_string_member (fields, name, value);
}

JsonObject *
fields_parse (const char *text, gsize size, gboolean *is_form)
{
  JsonObject *fields = vmctl_json_parse (text, size, NULL);

  *is_form = fields == NULL;
  if (fields != NULL)
    return fields;

  g_autoptr (GHashTable) form =
      size > 0 ? g_uri_parse_params (text, (gssize) size, "&", G_URI_PARAMS_WWW_FORM, NULL) : NULL;

  fields = json_object_new ();
  if (form != NULL)
    g_hash_table_foreach (form, set_field, fields);
  return fields;
}

static void
append_field (JsonObject *fields, const char *name, JsonNode *node, gpointer data)
{
  GString *form = data;
  g_autofree char *value = json_node_get_value_type (node) == G_TYPE_STRING
                               ? json_node_dup_string (node)
                               : json_to_string (node, FALSE);

  g_string_append (form, form->len > 0 ? "&" : "");
  g_string_append_c (g_string_append_uri_escaped (form, name, NULL, FALSE), '=');
  g_string_append_uri_escaped (form, value, NULL, FALSE);
}

char *
fields_print (JsonObject *fields, gboolean is_form)
{
  if (!is_form)
    return vmctl_json_print (fields, VMCTL_JSON_LINE);

  GString *form = g_string_new (NULL);

  json_object_foreach_member (fields, append_field, form);
  return g_string_free (form, FALSE);
}
