/* A tool's parameters: writes them as JSON Schema, and checks arguments against them. */
#include "mcp/mcp.h"

#include "base/error.h"

static const char *const type_names[] = { "string", "integer", "boolean", "array", "object" };

static JsonObject *
describe (const Parameter *parameter)
{
  JsonObject *schema = protocol_new_object ("type", type_names[parameter->type]);

  if (parameter->description != NULL)
    json_object_set_string_member (schema, "description", parameter->description);
  if (parameter->choices != NULL)
    json_object_set_array_member (schema, "enum", protocol_new_list (parameter->choices));
  if (parameter->type == TYPE_INTEGER)
    {
      json_object_set_int_member (schema, "minimum", 1);
      json_object_set_int_member (schema, "maximum", parameter->most);
    }
  if (parameter->type == TYPE_ARRAY)
    {
      json_object_set_int_member (schema, "maxItems", parameter->most);
      json_object_set_object_member (schema, "items", describe (parameter->inner));
    }
  if (parameter->type != TYPE_OBJECT)
    return schema;

  JsonObject *properties = protocol_add_object (schema, "properties");
  JsonArray *required = json_array_new ();

  for (const Parameter *member = parameter->inner; member->name != NULL; member++)
    {
      json_object_set_object_member (properties, member->name, describe (member));
      if (member->is_required)
        json_array_add_string_element (required, member->name);
    }
  json_object_set_array_member (schema, "required", required);
  json_object_set_boolean_member (schema, "additionalProperties", FALSE);
  return schema;
}

JsonObject *
schema_describe (const Tool *tool)
{
  JsonObject *object = protocol_new_object ("name", tool->name);

  json_object_set_string_member (object, "title", tool->title);
  json_object_set_string_member (object, "description", tool->description);
  json_object_set_object_member (
      object, "inputSchema", describe (&(Parameter){ "", TYPE_OBJECT, .inner = tool->parameters }));
  json_object_set_object_member (
      object, "annotations",
      vmctl_json_parse (tool->annotations, strlen (tool->annotations), NULL));
  return object;
}

/* @name is the argument's, for the error. */
static gboolean
check (const Parameter *parameter, JsonNode *value, const char *name, GError **error)
{
  const GType types[] = { G_TYPE_STRING, G_TYPE_INT64, G_TYPE_BOOLEAN, JSON_TYPE_ARRAY,
                          JSON_TYPE_OBJECT };
  JsonArray *array = JSON_NODE_HOLDS_ARRAY (value) ? json_node_get_array (value) : NULL;

  if (json_node_get_value_type (value) != types[parameter->type])
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' takes the type %s", name,
                       type_names[parameter->type]);
  if (parameter->type == TYPE_OBJECT)
    return schema_check (parameter->inner, json_node_get_object (value), error);
  if (parameter->type == TYPE_INTEGER
      && (json_node_get_int (value) < 1 || json_node_get_int (value) > parameter->most))
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' must be from 1 to %u", name, parameter->most);
  if (array != NULL && json_array_get_length (array) > parameter->most)
    return vmctl_fail (error, INVALID_ARGUMENT, "'%s' takes at most %u items", name,
                       parameter->most);
  for (guint i = 0; array != NULL && i < json_array_get_length (array); i++)
    if (!check (parameter->inner, json_array_get_element (array, i), name, error))
      return FALSE;
  if (parameter->choices == NULL
      || g_strv_contains (parameter->choices, json_node_get_string (value)))
    return TRUE;

  g_autofree char *listed = g_strjoinv (", ", (GStrv) parameter->choices);

  return vmctl_fail (error, INVALID_ARGUMENT, "'%s' must be one of: %s", name, listed);
}

gboolean
schema_check (const Parameter *parameters, JsonObject *arguments, GError **error)
{
  g_autoptr (GList) names = json_object_get_members (arguments);

  for (const Parameter *each = parameters; each->name != NULL; each++)
    if (each->is_required && !json_object_has_member (arguments, each->name))
      return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is missing", each->name);
  for (const GList *name = names; name != NULL; name = name->next)
    {
      const Parameter *parameter = parameters;

      while (parameter->name != NULL && !g_str_equal (parameter->name, name->data))
        parameter++;
      if (parameter->name == NULL)
        return vmctl_fail (
            error, INVALID_ARGUMENT,
            "there is no argument '%s'\nOnly the user can change what a VM may see or reach.",
            (const char *) name->data);
      if (!check (parameter, json_object_get_member (arguments, name->data), name->data, error))
        return FALSE;
    }
  return TRUE;
}
