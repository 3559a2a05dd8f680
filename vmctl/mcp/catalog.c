/* The tools on offer: tools.json, fitted to the server's limits. Since arguments are checked
 * against these schemas, they are also what enforces the limits on tools and agents. */
#include "mcp/mcp.h"

#include "base/error.h"

JsonObject *
catalog_find (JsonArray *tools, const char *name)
{
  for (guint i = 0; i < json_array_get_length (tools); i++)
    if (g_strcmp0 (vmctl_json_string (json_array_get_object_element (tools, i), "name"), name) == 0)
      return json_array_get_object_element (tools, i);
  return NULL;
}

static JsonObject *
find_property (JsonArray *tools, const char *tool, const char *name)
{
  JsonObject *schema = vmctl_json_object (catalog_find (tools, tool), "inputSchema");

  return vmctl_json_object (vmctl_json_object (schema, "properties"), name);
}

static void
add_choice (JsonObject *object, const char *name, JsonNode *value, gpointer property)
{
  vmctl_json_append_string (property, "enum", name);
}

JsonArray *
catalog_new (const Server *server, const char *const *names, GError **error)
{
  g_autoptr (GBytes) text = g_resources_lookup_data ("/vmctl/tools.json", 0, NULL);
  g_autoptr (JsonObject) file =
      vmctl_json_parse (g_bytes_get_data (text, NULL), g_bytes_get_size (text), NULL);
  g_autoptr (JsonNode) languages = vmctl_client_list_languages (server->client, error);
  g_autoptr (GString) known = g_string_new (NULL);
  g_autoptr (JsonArray) offered = json_array_new ();
  JsonArray *tools = vmctl_json_array (file, "tools");

  if (languages == NULL)
    return NULL;
  json_object_foreach_member (json_node_get_object (languages), add_choice,
                              find_property (tools, "run_code", "language"));
  vmctl_json_set_strv (find_property (tools, "start_session", "agent"), "enum",
                       (const char *const *) server->agents);
  for (guint i = 0; i < json_array_get_length (tools); i++)
    {
      JsonObject *tool = json_array_get_object_element (tools, i);

      g_string_append_printf (known, "%s%s", i > 0 ? "," : "", vmctl_json_string (tool, "name"));
      if (names == NULL || g_strv_contains (names, vmctl_json_string (tool, "name")))
        json_array_add_object_element (offered, json_object_ref (tool));
    }
  for (; names != NULL && *names != NULL; names++)
    if (catalog_find (tools, *names) == NULL)
      return vmctl_fail_null (error, INVALID_ARGUMENT,
                              "--tools: there is no tool '%s'\nChoose from %s.", *names,
                              known->str);
  return g_steal_pointer (&offered);
}
