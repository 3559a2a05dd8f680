/* vmctl agent login, and the sign-in that a first start leads to. */
#include "cli/login.h"

#include "cli/network.h"
#include "cli/output.h"
#include "cli/relay.h"
#include "cli/terminal.h"

static int
sign_in (Cli *cli, VmctlOptions *options)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlProcess) process =
      vmctl_client_login_agent (cli->client, options, cli->cancellable, &error);

  if (process == NULL)
    return cli_fail (cli, error);

  int status = relay_run (cli, process, RELAY_OWNER, FALSE);
  g_autoptr (JsonNode) node =
      vmctl_client_show_session (cli->client, vmctl_process_get_session (process), &error);

  if (node == NULL)
    return cli_fail (cli, error);

  JsonObject *session = json_node_get_object (node);

  if (status == 0 && !cli->quiet)
    output_notice ("%s is signed in", json_object_get_string_member (session, "agent"));
  if (status != 0)
    {
      network_list_denials (session);
      output_warnings (session);
    }
  return status;
}

int
login_offer (Cli *cli, VmctlOptions *options)
{
  g_autoptr (JsonNode) node =
      terminal_is_ours () ? vmctl_client_show_login (cli->client, options, NULL) : NULL;

  if (node == NULL || !json_object_get_boolean_member (json_node_get_object (node), "needed"))
    return 0;
  output_notice ("%s has no key and no login, so it signs in first",
                 json_object_get_string_member (json_node_get_object (node), "name"));
  return sign_in (cli, options);
}

int
command_agent_login (Cli *cli)
{
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_LOGIN, NULL);

  if (options == NULL)
    return EXIT_USAGE;
  vmctl_options_set_agent (options, cli->arguments[0]);
  relay_choose_streams (options);
  return sign_in (cli, options);
}
