/* vmctl agent edit and rollback. */
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/relay.h"

static void
print_generation (JsonNode *node)
{
  JsonObject *agent = json_node_get_object (node);

  output_notice ("agent %s is at generation %d%s; `vmctl agent rollback %s` reverses that",
                 json_object_get_string_member (agent, "name"),
                 (int) json_object_get_int_member (agent, "generation"),
                 json_object_get_boolean_member (agent, "edited") ? ", with your edits" : "",
                 json_object_get_string_member (agent, "name"));
}

/* Builds the snapshot now, so that a disk which no longer boots shows at once. */
static int
keep (Cli *cli, const char *session)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) kept =
      vmctl_client_keep_edit (cli->client, session, cli->cancellable, &error);

  if (kept != NULL && !cli->quiet)
    print_generation (kept);
  return cli_finish (cli,
                     kept != NULL ? vmctl_client_build_agent (cli->client, cli->arguments[0], FALSE,
                                                              cli->cancellable, &error)
                                  : NULL,
                     &error, NULL);
}

int
command_agent_edit (Cli *cli)
{
  gboolean yes = FALSE;
  const GOptionEntry own[] = {
    { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes,
      "Keep the changes without asking, if the command succeeds", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_EDIT, own);
  g_autoptr (GError) error = NULL;

  if (options == NULL)
    return cli_usage_status (cli);
  if (!yes && !(isatty (STDIN_FILENO) && isatty (STDOUT_FILENO)))
    return cli_usage_error (cli, "there is no terminal to ask on afterwards; add --yes");
  vmctl_options_set_agent (options, cli->arguments[0]);
  vmctl_options_set_command (options, (const char *const *) cli->rest);
  relay_choose_streams (options);

  g_autoptr (VmctlProcess) process =
      vmctl_client_edit_agent (cli->client, options, cli->cancellable, &error);

  if (process == NULL)
    return cli_fail (cli, error);

  int status = relay_run (cli, process, RELAY_OWNER, FALSE);

  if (yes ? status == 0
          : status != VMCTL_EXIT_FAILURE
                && cli_confirm (cli, "Keep these changes for every later session of this agent?"))
    return keep (cli, vmctl_process_get_session (process));
  if (!cli->quiet)
    output_notice ("the agent is as it was");
  return status;
}

int
command_agent_rollback (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (
      cli, vmctl_client_roll_back_agent (cli->client, cli->arguments[0], cli->cancellable, &error),
      &error, print_generation);
}
