/* Checks a tool's arguments against its schema, with as much of JSON Schema as the catalog uses. */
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

static gboolean check (JsonObject *schema, JsonNode *value, const char *name, GError **error);

static gboolean
check_object (JsonObject *schema, JsonObject *object, GError **error)
{
  JsonArray *required = json_object_get_array_member (schema, "required");
  JsonObject *properties = json_object_get_object_member (schema, "properties");
  g_autoptr (GList) names = json_object_get_members (object);

  for (guint i = 0; i < json_array_get_length (required); i++)
    if (!json_object_has_member (object, json_array_get_string_element (required, i)))
      return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is missing",
                         json_array_get_string_element (required, i));
  for (GList *each = names; each != NULL; each = each->next)
    {
      const char *name = each->data;

      if (!json_object_has_member (properties, name))
        return vmctl_fail (
            error, INVALID_ARGUMENT,
            "there is no argument '%s'\nOnly the user can change what a VM may see or reach.",
            name);
      if (!check (json_object_get_object_member (properties, name),
                  json_object_get_member (object, name), name, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_array (JsonObject *schema, JsonArray *array, const char *name, GError **error)
{
  guint most = (guint) json_object_get_int_member (schema, "maxItems");

  if (json_array_get_length (array) > most)
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' takes at most %u items", name, most);
  for (guint i = 0; i < json_array_get_length (array); i++)
    if (!check (json_object_get_object_member (schema, "items"), json_array_get_element (array, i),
                name, error))
      return FALSE;
  return TRUE;
}

static gboolean
check_choice (JsonArray *choices, const char *value, const char *name, GError **error)
{
  g_autoptr (GString) listed = g_string_new (NULL);

  for (guint i = 0; i < json_array_get_length (choices); i++)
    {
      if (g_str_equal (json_array_get_string_element (choices, i), value))
        return TRUE;
      g_string_append_printf (listed, "%s%s", i > 0 ? ", " : "",
                              json_array_get_string_element (choices, i));
    }
  return vmctl_fail (error, INVALID_ARGUMENT, "'%s' must be one of: %s", name, listed->str);
}

/* @name is the argument's, for the error. */
static gboolean
check (JsonObject *schema, JsonNode *value, const char *name, GError **error)
{
  const char *type = json_object_get_string_member (schema, "type");
  gint64 least = json_object_get_int_member_with_default (schema, "minimum", 0);
  gint64 most = json_object_get_int_member_with_default (schema, "maximum", 0);

  if (!has_type (value, type))
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' takes the type %s", name, type);
  if (JSON_NODE_HOLDS_OBJECT (value))
    return check_object (schema, json_node_get_object (value), error);
  if (JSON_NODE_HOLDS_ARRAY (value))
    return check_array (schema, json_node_get_array (value), name, error);
  if (most > 0 && (json_node_get_int (value) < least || json_node_get_int (value) > most))
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' must be from %d to %d", name, (int) least,
                       (int) most);
  return !json_object_has_member (schema, "enum")
         || check_choice (json_object_get_array_member (schema, "enum"),
                          json_node_get_string (value), name, error);
}

gboolean
schema_check (JsonObject *tool, JsonObject *arguments, GError **error)
{
  return check_object (json_object_get_object_member (tool, "inputSchema"), arguments, error);
}
