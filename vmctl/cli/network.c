/* vmctl session allow, deny, publish and unpublish. */
#include "model/network.h"
#include "cli/summary.h"

static int
session_add_rules (Cli *cli)
{
  const char *const *rules = (const char *const *) cli->arguments + 1;

  if (cli->command->variant == VMCTL_ALLOW)
    cli_answer (cli, cli_call (cli, vmctl_client_allow, cli->arguments[0], rules));
  else
    cli_answer (cli, cli_call (cli, vmctl_client_deny, cli->arguments[0], rules));
  return cli_finish (cli);
}

static int
session_publish (Cli *cli)
{
  JsonObject *result =
      cli_answer (cli, cli_call (cli, vmctl_client_publish, cli->arguments[0], cli->arguments[1]));
  g_autoptr (VmctlRecord) session = vmctl_record_from_public (result, &cli->error);

  if (session != NULL && session->ports->len > 0)
    summary_print_port (stdout, session->ports->pdata[session->ports->len - 1]);
  return cli_finish (cli);
}

static int
session_unpublish (Cli *cli)
{
  cli_answer (cli, cli_call (cli, vmctl_client_unpublish, cli->arguments[0], cli->arguments[1]));
  return cli_finish (cli);
}

const Command network_commands[] = {
  { "session allow", "SESSION RULE...", "Allow a running session more hosts or requests",
    session_add_rules, 2, ANY_NUMBER, .variant = VMCTL_ALLOW },
  { "session deny", "SESSION RULE...", "Keep a running session from hosts or requests, at once",
    session_add_rules, 2, ANY_NUMBER, .variant = VMCTL_DENY },
  { "session publish", "SESSION [HOSTPORT:]PORT",
    "Open a port of the guest's on the host's loopback", session_publish, 2, 2 },
  { "session unpublish", "SESSION PORT", "Close a published port", session_unpublish, 2, 2 },
  { NULL },
};
