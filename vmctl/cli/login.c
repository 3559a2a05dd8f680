/* vmctl agent login and logout, and the sign-in that a first start leads to. */
#include "cli/offers.h"
#include "cli/relay.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "model/credential.h"

static gboolean conversations;

static const GOptionEntry logout_flags[] = {
  { "conversations", 0, 0, G_OPTION_ARG_NONE, &conversations,
    "Also remove its conversations and its memory, in every project" },
  { NULL },
};

static int
sign_in (Cli *cli)
{
  g_autoptr (VmctlProcess) process = cli_call (cli, vmctl_client_login_agent, cli->options);

  if (process == NULL)
    return cli_finish (cli);

  int status = relay_run (cli, process, RELAY_OWNER, FALSE);
  g_autoptr (VmctlRecord) session =
      cli_read_session (cli, vmctl_process_get_session (process), &cli->error);

  if (session == NULL)
    return cli_finish (cli);
  if (status == 0)
    cli_notice (cli, "%s is signed in", session->start.settings.agent);
  else
    summary_list_problems (session);
  return status;
}

int
login_offer (Cli *cli)
{
  JsonNode *result =
      terminal_is_ours () ? vmctl_client_show_login (cli->client, cli->options, NULL) : NULL;
  g_autoptr (VmctlLoginStatus) login = vmctl_login_status_from_json (cli_read (cli, result), NULL);

  if (login == NULL || !login->needed)
    return 0;
  output_notice ("%s has no key and no login, so it signs in first", login->name);
  return sign_in (cli);
}

static int
agent_login (Cli *cli)
{
  vmctl_options_set_agent (cli->options, cli->arguments[0]);
  relay_choose_streams (cli->options);
  return sign_in (cli);
}

static int
agent_logout (Cli *cli)
{
  JsonNode *result =
      vmctl_client_logout_agent (cli->client, cli->arguments[0], conversations, &cli->error);
  g_autoptr (VmctlLogout) logout = vmctl_logout_from_json (cli_answer (cli, result), &cli->error);

  if (logout == NULL)
    return cli_finish (cli);
  if (logout->logins)
    output_line ("%s's login is forgotten; only its maker's site can revoke it", logout->name);
  else
    output_line ("%s had no login", logout->name);
  if (logout->conversations)
    output_line ("%s's conversations and memory are removed", logout->name);
  return 0;
}

const Command login_commands[] = {
  { "agent login", "NAME", "Sign an agent in, in a VM with no project", agent_login, 1, 1, NULL,
    VMCTL_FOR_LOGIN },
  { "agent logout", "NAME", "Forget an agent's login", agent_logout, 1, 1, logout_flags },
  { NULL },
};
