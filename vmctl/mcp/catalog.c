/* The tools on offer: those of tools.c, fitted to the server's limits and to the table of options.
 * Arguments are checked against these, so they also enforce the limits on tools and agents. */
#include "mcp/mcp.h"

#include "base/error.h"
#include "base/text.h"

#define MAX_SECONDS 3600

const Tool *
catalog_find (const Tool *tools, const char *name)
{
  while (tools->name != NULL && g_strcmp0 (tools->name, name) != 0)
    tools++;
  return tools->name != NULL ? tools : NULL;
}

/* A time is a number of seconds. Any other value but a flag is written as on a command line. */
static Parameter
parameter_for (const VmctlOption *option)
{
  return (Parameter){ option->name,
                      option->kind == VMCTL_OPTION_TIME   ? TYPE_INTEGER
                      : option->kind == VMCTL_OPTION_FLAG ? TYPE_BOOLEAN
                                                          : TYPE_STRING,
                      FALSE, option->mcp_help != NULL ? option->mcp_help : option->help,
                      .most = MAX_SECONDS };
}

static Tool
fit (Tool tool, GStrv agents, GStrv languages)
{
  GArray *parameters = g_array_new (TRUE, TRUE, sizeof (Parameter));

  for (const Parameter *each = tool.parameters; each->name != NULL; each++)
    {
      Parameter parameter = *each;

      if (g_str_equal (each->name, "agent"))
        parameter.choices = (const char *const *) agents;
      if (g_str_equal (each->name, "language"))
        parameter.choices = (const char *const *) g_strdupv (languages);
      g_array_append_val (parameters, parameter);
    }
  for (const VmctlOption *option = vmctl_eval_options; option->name != NULL; option++)
    if (tool.takes_options && (option->uses & VMCTL_FOR_MCP_CALL) != 0)
      g_array_append_vals (parameters, (Parameter[]){ parameter_for (option) }, 1);
  tool.parameters = (gpointer) g_array_free (parameters, FALSE);
  return tool;
}

const Tool *
catalog_new (const Server *server, const char *const *names, GError **error)
{
  g_autoptr (JsonNode) result = vmctl_client_list_languages (server->client, error);
  g_auto (GStrv) languages = g_new0 (char *, 1);
  g_autoptr (GString) known = g_string_new (NULL);

  if (result == NULL)
    return NULL;

  g_autoptr (GList) members = json_object_get_members (json_node_get_object (result));

  for (const GList *member = members; member != NULL; member = member->next)
    vmctl_strv_add (&languages, member->data);
  for (const Tool *tool = all_tools; tool->name != NULL; tool++)
    g_string_append_printf (known, "%s%s", known->len > 0 ? "," : "", tool->name);
  for (const char *const *name = names; name != NULL && *name != NULL; name++)
    if (catalog_find (all_tools, *name) == NULL)
      return vmctl_fail_null (error, INVALID_ARGUMENT,
                              "--tools: there is no tool '%s'\nChoose from %s.", *name, known->str);

  GArray *offered = g_array_sized_new (TRUE, TRUE, sizeof (Tool), 1);

  for (const Tool *tool = all_tools; tool->name != NULL; tool++)
    if (names == NULL || g_strv_contains (names, tool->name))
      g_array_append_vals (offered, (Tool[]){ fit (*tool, server->agents, languages) }, 1);
  return (gpointer) g_array_free (offered, FALSE);
}
