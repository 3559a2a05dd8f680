/* vmctl agent ls, show, create, build, warm, rm, edit and rollback. */
#include "cli/image.h"
#include "cli/relay.h"

static char *file, *idle;
static gboolean replace, refresh, yes;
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

static const GOptionEntry edit_flags[] = {
  { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes,
    "Keep the changes without asking, if the command succeeds" },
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
    table_add (table, agent->name, agent->template, vmctl_image_states[agent->state],
               agent->state != VMCTL_IMAGE_INVALID ? format_text ("%d", (int) agent->warm) : NULL,
               agent->description);
  table_print (table);
  return 0;
}

static int
agent_show (Cli *cli)
{
  JsonNode *result = cli_call (cli, vmctl_client_show_agent, cli->arguments[0]);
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
      answer (cli, cli_call (cli, vmctl_client_build_agent, cli->arguments[0], refresh));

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
      answer (cli, cli_call (cli, vmctl_client_warm_agent, cli->options, (guint) count, idle));

  if (agent != NULL)
    output_line ("%s has %d warm VM%s", agent->name, (int) agent->warm, PLURAL (agent->warm));
  return cli_finish (cli);
}

static void
announce_generation (Cli *cli, JsonObject *result)
{
  g_autoptr (VmctlAgentInfo) agent = vmctl_agent_info_from_json (result, &cli->error);

  if (agent != NULL)
    output_notice ("agent %s is at generation %d%s; `vmctl agent rollback %s` reverses that",
                   agent->name, (int) agent->generation, agent->edited ? ", with your edits" : "",
                   agent->name);
}

/* Builds the snapshot now, so that the user learns at once if the disk no longer boots. */
static int
keep (Cli *cli, const char *session)
{
  JsonObject *kept = cli_read (cli, cli_call (cli, vmctl_client_keep_edit, session));

  if (!cli->quiet)
    announce_generation (cli, kept);
  if (cli->error == NULL)
    cli_answer (cli, cli_call (cli, vmctl_client_build_agent, cli->arguments[0], FALSE));
  return cli_finish (cli);
}

static int
agent_edit (Cli *cli)
{
  if (!yes && !(isatty (STDIN_FILENO) && isatty (STDOUT_FILENO)))
    return cli_usage_error (cli, "there is no terminal to ask on afterwards; add --yes");
  vmctl_options_set_agent (cli->options, cli->arguments[0]);
  vmctl_options_set_command (cli->options, (const char *const *) cli->guest_command);
  relay_choose_streams (cli->options);

  g_autoptr (VmctlProcess) process = cli_call (cli, vmctl_client_edit_agent, cli->options);

  if (process == NULL)
    return cli_finish (cli);

  int status = relay_run (cli, process, RELAY_OWNER, FALSE);

  if (yes ? status == 0
          : status != VMCTL_EXIT_FAILURE
                && cli_confirm (cli, "Keep these changes for every later session of this agent?"))
    return keep (cli, vmctl_process_get_session (process));
  cli_notice (cli, "the agent is as it was");
  return status;
}

static int
agent_rollback (Cli *cli)
{
  JsonNode *result = cli_call (cli, vmctl_client_roll_back_agent, cli->arguments[0]);

  announce_generation (cli, cli_answer (cli, result));
  return cli_finish (cli);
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
  { "agent rm", "NAME...", "Remove agents' VMs, and your definitions of them", cli_remove_each, 1,
    ANY_NUMBER, .remove = vmctl_client_remove_agent },
  { "agent edit", "NAME [-- COMMAND...]", "Change an agent's disk by hand", agent_edit, 1, 1,
    edit_flags, VMCTL_FOR_EDIT, TRUE },
  { "agent rollback", "NAME", "Bring back an agent's previous generation", agent_rollback, 1, 1 },
  { NULL },
};
