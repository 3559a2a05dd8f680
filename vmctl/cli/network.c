/* vmctl session allow, deny, publish and unpublish. */
#include "cli/summary.h"

static int
session_allow (Cli *cli)
{
  cli_answer (cli, vmctl_client_allow (cli->client, cli->arguments[0],
                                       (const char *const *) cli->arguments + 1, cli->cancellable,
                                       &cli->error));
  return cli_finish (cli);
}

static int
session_deny (Cli *cli)
{
  cli_answer (cli, vmctl_client_deny (cli->client, cli->arguments[0],
                                      (const char *const *) cli->arguments + 1, cli->cancellable,
                                      &cli->error));
  return cli_finish (cli);
}

static int
session_publish (Cli *cli)
{
  JsonObject *result =
      cli_answer (cli, vmctl_client_publish (cli->client, cli->arguments[0], cli->arguments[1],
                                             cli->cancellable, &cli->error));
  g_autoptr (VmctlRecord) session = vmctl_record_from_public (result, &cli->error);

  if (session != NULL && session->ports->len > 0)
    summary_print_port (stdout, session->ports->pdata[session->ports->len - 1]);
  return cli_finish (cli);
}

static int
session_unpublish (Cli *cli)
{
  cli_answer (cli, vmctl_client_unpublish (cli->client, cli->arguments[0], cli->arguments[1],
                                           cli->cancellable, &cli->error));
  return cli_finish (cli);
}

const Command network_commands[] = {
  { "session allow", "SESSION RULE...", "Let a running session reach more hosts", session_allow, 2,
    ANY_NUMBER },
  { "session deny", "SESSION RULE...", "Keep a session from hosts, and cut its connections to them",
    session_deny, 2, ANY_NUMBER },
  { "session publish", "SESSION [HOSTPORT:]PORT",
    "Open a port of the guest's on the host's loopback", session_publish, 2, 2 },
  { "session unpublish", "SESSION PORT", "Close a published port", session_unpublish, 2, 2 },
  { NULL },
};
