/* vmctl agent ls, show, create, build, warm, rm and logout. */
#include "cli/cli.h"
#include "cli/image.h"
#include "cli/output.h"

#include <stdio.h>

static void
print_agents (JsonNode *agents)
{
  output_table (agents,
                (const char *const[]){ "name", "template", "state", "warm", "description", NULL });
}

int
command_agent_ls (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli, vmctl_client_list_agents (cli->client, &error), &error, print_agents);
}

int
command_agent_show (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (
      cli, vmctl_client_show_agent (cli->client, cli->arguments[0], cli->cancellable, &error),
      &error, image_print);
}

static void
print_created (JsonNode *agent)
{
  g_autofree char *name = output_format (json_node_get_object (agent), "name");
  g_autofree char *path = output_format (json_node_get_object (agent), "definition");

  printf ("%s is defined in %s\nStart it with `vmctl start %s`.\n", name, path, name);
}

int
command_agent_create (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *file = NULL;
  gboolean replace = FALSE;
  const GOptionEntry options[] = {
    { "file", 'f', 0, G_OPTION_ARG_FILENAME, &file, "The definition, which is copied", "FILE" },
    { "replace", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace your agent of that name", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (file == NULL)
    return cli_usage_error (cli, "--file is missing");
  return cli_finish (
      cli, vmctl_client_create_agent (cli->client, cli->arguments[0], file, replace, &error),
      &error, print_created);
}

int
command_agent_build (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  gboolean refresh = FALSE;
  const GOptionEntry options[] = {
    { "refresh", 0, 0, G_OPTION_ARG_NONE, &refresh,
      "Provision it anew, even if nothing has changed", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  return cli_finish (
      cli,
      vmctl_client_build_agent (cli->client, cli->arguments[0], refresh, cli->cancellable, &error),
      &error, output_state);
}

static void
print_warm (JsonNode *node)
{
  JsonObject *agent = json_node_get_object (node);
  gint64 count = json_object_get_int_member (agent, "warm");

  printf ("%s has %" G_GINT64_FORMAT " warm VM%s\n", json_object_get_string_member (agent, "name"),
          count, count == 1 ? "" : "s");
}

int
command_agent_warm (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *idle = NULL;
  int count = 1;
  const GOptionEntry own[] = {
    { "count", 0, 0, G_OPTION_ARG_INT, &count,
      "How many to keep ready (default: 1); 0 turns it off", "N" },
    { "idle", 0, 0, G_OPTION_ARG_STRING, &idle,
      "End them when none was taken for this long (default: 1h); 0 for never", "TIME" },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_WARM, own);

  if (options == NULL)
    return EXIT_USAGE;
  if (count < 0)
    return cli_usage_error (cli, "--count is %d, and must be 0 or more", count);
  vmctl_options_set_agent (options, cli->arguments[0]);
  return cli_finish (
      cli,
      vmctl_client_warm_agent (cli->client, options, (guint) count, idle, cli->cancellable, &error),
      &error, print_warm);
}

int
command_agent_rm (Cli *cli)
{
  return cli_parse (cli, NULL) ? cli_remove_each (cli, vmctl_client_remove_agent) : EXIT_USAGE;
}

static void
print_forgotten (JsonNode *node)
{
  JsonObject *result = json_node_get_object (node);
  const char *name = json_object_get_string_member (result, "name");

  if (json_object_get_boolean_member (result, "logins"))
    printf ("%s's login is forgotten; only its maker's site can revoke it\n", name);
  else
    printf ("%s had no login\n", name);
  if (json_object_get_boolean_member (result, "conversations"))
    printf ("%s's conversations are removed\n", name);
}

int
command_agent_logout (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  gboolean conversations = FALSE;
  const GOptionEntry options[] = {
    { "conversations", 0, 0, G_OPTION_ARG_NONE, &conversations,
      "Also remove its conversations, in every project", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  return cli_finish (
      cli, vmctl_client_logout_agent (cli->client, cli->arguments[0], conversations, &error),
      &error, print_forgotten);
}
