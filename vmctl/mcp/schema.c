/* Checks a tool's arguments against its schema. */
#include "mcp/mcp.h"

#include "base/error.h"

static gboolean
has_type (JsonNode *value, const char *type)
{
  const struct
  {
    const char *name;
    GType type;
  } types[] = {
    { "string", G_TYPE_STRING },  { "integer", G_TYPE_INT64 },    { "boolean", G_TYPE_BOOLEAN },
    { "array", JSON_TYPE_ARRAY }, { "object", JSON_TYPE_OBJECT },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_str_equal (type, types[i].name))
      return json_node_get_value_type (value) == types[i].type;
  return FALSE;
}

static gboolean
check_object (JsonObject *schema, JsonObject *object, GError **error)
{
  g_auto (GStrv) required = vmctl_json_dup_strv (schema, "required");
  g_autoptr (GList) names = json_object_get_members (object);

  for (GStrv name = required; *name != NULL; name++)
    if (!json_object_has_member (object, *name))
      return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is missing", *name);
  for (GList *each = names; each != NULL; each = each->next)
    {
      const char *name = each->data;
      JsonObject *property = vmctl_json_object (vmctl_json_object (schema, "properties"), name);

      if (property == NULL)
        return vmctl_fail (
            error, INVALID_ARGUMENT,
            "there is no argument '%s'\nOnly the user can change what a VM may see or reach.",
            name);
      if (!schema_check (property, json_object_get_member (object, name), name, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_array (JsonObject *schema, JsonArray *array, const char *name, GError **error)
{
  guint most = (guint) vmctl_json_int (schema, "maxItems");

  if (json_array_get_length (array) > most)
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' takes at most %u items", name, most);
  for (guint i = 0; i < json_array_get_length (array); i++)
    if (!schema_check (vmctl_json_object (schema, "items"), json_array_get_element (array, i), name,
                       error))
      return FALSE;
  return TRUE;
}

gboolean
schema_check (JsonObject *schema, JsonNode *value, const char *name, GError **error)
{
  const char *type = vmctl_json_string (schema, "type");
  gint64 least = vmctl_json_int (schema, "minimum");
  gint64 most = vmctl_json_int (schema, "maximum");
  g_auto (GStrv) choices = vmctl_json_dup_strv (schema, "enum");
  g_autofree char *listed = g_strjoinv (", ", choices);

  if (!has_type (value, type))
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' takes the type %s", name, type);
  if (JSON_NODE_HOLDS_OBJECT (value))
    return check_object (schema, json_node_get_object (value), error);
  if (JSON_NODE_HOLDS_ARRAY (value))
    return check_array (schema, json_node_get_array (value), name, error);
  if (most > 0 && (json_node_get_int (value) < least || json_node_get_int (value) > most))
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' must be from %d to %d", name, (int) least,
                       (int) most);
  return choices[0] == NULL
         || g_strv_contains ((const char *const *) choices, json_node_get_string (value))
         || vmctl_fail (error, INVALID_ARGUMENT, "'%s' must be one of: %s", name, listed);
}
