/* vmctl agent edit and rollback. */
#include "cli/relay.h"
#include "model/image.h"

static gboolean yes;

static const GOptionEntry edit_flags[] = {
  { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes,
    "Keep the changes without asking, if the command succeeds" },
  { NULL },
};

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
  JsonObject *kept =
      cli_read (cli, vmctl_client_keep_edit (cli->client, session, cli->cancellable, &cli->error));

  if (!cli->quiet)
    announce_generation (cli, kept);
  if (cli->error == NULL)
    cli_answer (cli, vmctl_client_build_agent (cli->client, cli->arguments[0], FALSE,
                                               cli->cancellable, &cli->error));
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

  g_autoptr (VmctlProcess) process =
      vmctl_client_edit_agent (cli->client, cli->options, cli->cancellable, &cli->error);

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
  JsonNode *result =
      vmctl_client_roll_back_agent (cli->client, cli->arguments[0], cli->cancellable, &cli->error);

  announce_generation (cli, cli_answer (cli, result));
  return cli_finish (cli);
}

const Command edit_commands[] = {
  { "agent edit", "NAME [-- COMMAND...]", "Change an agent's disk by hand", agent_edit, 1, 1,
    edit_flags, VMCTL_FOR_EDIT, TRUE },
  { "agent rollback", "NAME", "Bring back an agent's previous generation", agent_rollback, 1, 1 },
  { NULL },
};
