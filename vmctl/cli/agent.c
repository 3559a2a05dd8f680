/* vmctl agent ls, show, create, build, warm and rm. */
#include "cli/cli.h"
#include "cli/format.h"
#include "cli/image.h"

static char *file, *idle;
static gboolean replace, refresh;
static int count = 1;

static const GOptionEntry create_flags[] = {
  { "file", 'f', 0, G_OPTION_ARG_FILENAME, &file, "The definition, which is copied", "FILE" },
  { "replace", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace your agent of that name" },
  { NULL },
};

static const GOptionEntry build_flags[] = {
  { "refresh", 0, 0, G_OPTION_ARG_NONE, &refresh,
    "Provision it anew, even if nothing has changed" },
  { NULL },
};

static const GOptionEntry warm_flags[] = {
  { "count", 0, 0, G_OPTION_ARG_INT, &count, "How many to keep ready (default: 1); 0 turns it off",
    "N" },
  { "idle", 0, 0, G_OPTION_ARG_STRING, &idle,
    "End them when none was taken for this long (default: 1h); 0 for never", "TIME" },
  { NULL },
};

static int
agent_ls (Cli *cli)
{
  g_autoptr (GPtrArray) agents = cli_answer_list (
      cli, &vmctl_agent_info_type, vmctl_client_list_agents (cli->client, &cli->error));

  if (agents == NULL)
    return cli_finish (cli);

  Table *table = table_new ("NAME", "TEMPLATE", "STATE", "WARM", "DESCRIPTION", NULL);

  VMCTL_FOREACH (VmctlAgentInfo, agent, agents)
    {
      g_autofree char *warm =
          format_number ((VmctlMaybe){ agent->state != VMCTL_IMAGE_INVALID, agent->warm });

      table_add (table, agent->name, agent->template, vmctl_image_states[agent->state], warm,
                 agent->description);
    }
  table_print (table);
  return 0;
}

static int
agent_show (Cli *cli)
{
  JsonNode *result =
      vmctl_client_show_agent (cli->client, cli->arguments[0], cli->cancellable, &cli->error);
  g_autoptr (VmctlShownAgent) shown =
      vmctl_shown_agent_from_json (cli_answer (cli, result), &cli->error);

  if (shown != NULL)
    image_print (&vmctl_agent_info_type, &shown->info, &shown->contents);
  return cli_finish (cli);
}

static VmctlAgentInfo *
answer (Cli *cli, JsonNode *result)
{
  return vmctl_agent_info_from_json (cli_answer (cli, result), &cli->error);
}

static int
agent_create (Cli *cli)
{
  if (file == NULL)
    return cli_usage_error (cli, "--file is missing");

  g_autoptr (VmctlAgentInfo) agent = answer (
      cli, vmctl_client_create_agent (cli->client, cli->arguments[0], file, replace, &cli->error));

  if (agent == NULL)
    return cli_finish (cli);
  output_line ("%s is defined in %s", agent->name, OR_DASH (agent->definition));
  output_line ("Start it with `vmctl start %s`.", agent->name);
  return 0;
}

static int
agent_build (Cli *cli)
{
  g_autoptr (VmctlAgentInfo) agent =
      answer (cli, vmctl_client_build_agent (cli->client, cli->arguments[0], refresh,
                                             cli->cancellable, &cli->error));

  if (agent != NULL)
    output_line ("%s is %s", agent->name, vmctl_image_states[agent->state]);
  return cli_finish (cli);
}

static int
agent_warm (Cli *cli)
{
  if (count < 0)
    return cli_usage_error (cli, "--count is %d, and must be 0 or more", count);
  vmctl_options_set_agent (cli->options, cli->arguments[0]);

  g_autoptr (VmctlAgentInfo) agent =
      answer (cli, vmctl_client_warm_agent (cli->client, cli->options, (guint) count, idle,
                                            cli->cancellable, &cli->error));

  if (agent != NULL)
    output_line ("%s has %d warm VM%s", agent->name, (int) agent->warm, PLURAL (agent->warm));
  return cli_finish (cli);
}

static int
agent_rm (Cli *cli)
{
  return cli_remove_each (cli, vmctl_client_remove_agent);
}

const Command agent_commands[] = {
  { "agent ls", "", "List the agents", agent_ls, 0, 0 },
  { "agent show", "NAME", "Describe an agent", agent_show, 1, 1 },
  { "agent create", "NAME --file FILE", "Add an agent from a definition", agent_create, 1, 1,
    create_flags },
  { "agent build", "NAME", "Build an agent now, instead of on first use", agent_build, 1, 1,
    build_flags },
  { "agent warm", "NAME", "Keep paused VMs ready, so that starts are quicker", agent_warm, 1, 1,
    warm_flags, VMCTL_FOR_WARM },
  { "agent rm", "NAME...", "Remove agents' VMs, and your definitions of them", agent_rm, 1,
    ANY_NUMBER },
  { NULL },
};
