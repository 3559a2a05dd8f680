/* vmctl policy check. */
#include "cli/cli.h"
#include "model/network.h"

static int
policy_check (Cli *cli)
{
  gboolean has_agent = cli->arguments[1] != NULL;

  vmctl_options_set_agent (cli->options, has_agent ? cli->arguments[0] : NULL);

  JsonNode *result = vmctl_client_check_policy (cli->client, cli->options,
                                                cli->arguments[has_agent ? 1 : 0], &cli->error);
  g_autoptr (VmctlPolicyCheck) check =
      vmctl_policy_check_from_json (cli_read (cli, result), &cli->error);

  if (check == NULL)
    return cli_finish (cli);

  const char *destination = format_destination (check->host, check->port);

  if (cli->json)
    output_json (result);
  else if (check->fix != NULL)
    output_line ("deny %s: no rule allows it; --allow %s would", destination, check->fix);
  else
    output_line ("%s %s: by the rule %s, from %s", vmctl_decisions[check->verdict], destination,
                 OR_DASH (check->rule), OR_DASH (check->source));
  return check->verdict == VMCTL_ALLOW ? 0 : 1;
}

const Command policy_commands[] = {
  { "policy check", "[AGENT] HOST[:PORT]", "Say whether a host is allowed, and by which rule",
    policy_check, 1, 2, NULL, VMCTL_FOR_POLICY },
  { NULL },
};
