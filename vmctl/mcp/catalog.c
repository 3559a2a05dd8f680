/* The tools on offer: tools.json, fitted to the server's limits and to the table of options. Since
 * arguments are checked against these schemas, they also enforce the limits on tools and agents. */
#include "mcp/mcp.h"

#include "base/error.h"
#include "base/text.h"

#define MAX_SECONDS 3600

JsonObject *
catalog_find (JsonArray *tools, const char *name)
{
  for (guint i = 0; i < json_array_get_length (tools); i++)
    {
      JsonObject *tool = json_array_get_object_element (tools, i);

      if (g_strcmp0 (json_object_get_string_member (tool, "name"), name) == 0)
        return tool;
    }
  return NULL;
}

static JsonObject *
properties_of (JsonArray *tools, const char *name)
{
  return json_object_get_object_member (
      json_object_get_object_member (catalog_find (tools, name), "inputSchema"), "properties");
}

static void
set_choices (JsonObject *properties, const char *name, const char *const *choices)
{
  JsonArray *list = json_array_new ();

  for (; *choices != NULL; choices++)
    if (**choices != '\0')
      json_array_add_string_element (list, *choices);
  json_object_set_array_member (json_object_get_object_member (properties, name), "enum", list);
}

/* A time is a number of seconds. Any other value that is no flag is written as on a command line.
 */
static void
add_option (JsonObject *properties, const VmctlOption *option)
{
  JsonObject *schema = json_object_new ();

  json_object_set_object_member (properties, option->name, schema);
  json_object_set_string_member (schema, "type",
                                 option->kind == VMCTL_OPTION_TIME   ? "integer"
                                 : option->kind == VMCTL_OPTION_FLAG ? "boolean"
                                                                     : "string");
  json_object_set_string_member (schema, "description",
                                 option->mcp_help != NULL ? option->mcp_help : option->help);
  if (option->kind == VMCTL_OPTION_TIME)
    {
      json_object_set_int_member (schema, "minimum", 1);
      json_object_set_int_member (schema, "maximum", MAX_SECONDS);
    }
  if (option->choices != NULL)
    set_choices (properties, option->name, option->choices);
}

static void
add_language (JsonObject *languages, const char *name, JsonNode *language, gpointer names)
{
  vmctl_strv_add (names, name);
}

JsonArray *
catalog_new (const Server *server, const char *const *names, GError **error)
{
  g_autoptr (GBytes) text = g_resources_lookup_data ("/vmctl/tools.json", 0, NULL);
  g_autoptr (JsonObject) file =
      vmctl_json_parse (g_bytes_get_data (text, NULL), g_bytes_get_size (text), NULL);
  g_autoptr (JsonNode) languages = vmctl_client_list_languages (server->client, error);
  g_auto (GStrv) language_names = g_new0 (char *, 1);
  g_autoptr (GString) known = g_string_new (NULL);
  g_autoptr (JsonArray) offered = json_array_new ();
  JsonArray *tools = json_object_get_array_member (file, "tools");

  if (languages == NULL)
    return NULL;
  json_object_foreach_member (json_node_get_object (languages), add_language, &language_names);
  set_choices (properties_of (tools, "run_code"), "language", (const char *const *) language_names);
  set_choices (properties_of (tools, "start_session"), "agent",
               (const char *const *) server->agents);
  for (const VmctlOption *option = vmctl_eval_options; option->name != NULL; option++)
    if ((option->uses & VMCTL_FOR_MCP_CALL) != 0)
      {
        add_option (properties_of (tools, "run_code"), option);
        add_option (properties_of (tools, "exec"), option);
      }

  for (guint i = 0; i < json_array_get_length (tools); i++)
    {
      JsonObject *tool = json_array_get_object_element (tools, i);
      const char *name = json_object_get_string_member (tool, "name");

      g_string_append_printf (known, "%s%s", i > 0 ? "," : "", name);
      if (names == NULL || g_strv_contains (names, name))
        json_array_add_object_element (offered, json_object_ref (tool));
    }
  for (; names != NULL && *names != NULL; names++)
    if (catalog_find (tools, *names) == NULL)
      return vmctl_fail_null (error, INVALID_ARGUMENT,
                              "--tools: there is no tool '%s'\nChoose from %s.", *names,
                              known->str);
  return g_steal_pointer (&offered);
}
