/* vmctl session allow, deny, publish and unpublish, and vmctl policy check. */
#include "cli/network.h"

#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

static char *
describe_port (JsonArray *ports, guint index)
{
  JsonObject *port = json_array_get_object_element (ports, index);

  return g_strdup_printf (
      "127.0.0.1:%" G_GINT64_FORMAT " leads to the guest's port %" G_GINT64_FORMAT,
      json_object_get_int_member (port, "host"), json_object_get_int_member (port, "guest"));
}

void
network_announce_ports (JsonObject *session)
{
  JsonArray *ports = json_object_get_array_member (session, "ports");

  for (guint i = 0; i < json_array_get_length (ports); i++)
    {
      g_autofree char *text = describe_port (ports, i);

      output_notice ("%s", text);
    }
}

void
network_list_denials (JsonObject *session)
{
  JsonArray *denials = json_object_get_array_member (session, "denied");

  for (guint i = 0; i < json_array_get_length (denials); i++)
    {
      JsonObject *denial = json_array_get_object_element (denials, i);
      g_autofree char *destination = output_destination (denial);
      g_autoptr (GString) line = g_string_new (destination);
      const char *reason = json_object_get_string_member (denial, "reason");
      const char *rule = json_object_get_string_member (denial, "rule");
      const char *fix = json_object_get_string_member (denial, "fix");

      if (rule != NULL)
        g_string_append_printf (line, " by the rule %s", rule);
      if (reason != NULL)
        g_string_append_printf (line, " (%s)", reason);
      if (fix != NULL)
        g_string_append_printf (line, "; to allow it: --allow %s", fix);
      output_notice ("denied %s", g_strdelimit (line->str, "\n", ' '));
    }
}

static int
change_rules (Cli *cli, JsonNode *(*change) (VmctlClient *, const char *, const char *const *,
                                             GCancellable *, GError **) )
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli,
                     change (cli->client, cli->arguments[0],
                             (const char *const *) cli->arguments + 1, cli->cancellable, &error),
                     &error, NULL);
}

int
command_session_allow (Cli *cli)
{
  return change_rules (cli, vmctl_client_allow);
}

int
command_session_deny (Cli *cli)
{
  return change_rules (cli, vmctl_client_deny);
}

static void
print_newest_port (JsonNode *session)
{
  JsonArray *ports = json_object_get_array_member (json_node_get_object (session), "ports");
  g_autofree char *text = json_array_get_length (ports) > 0
                              ? describe_port (ports, json_array_get_length (ports) - 1)
                              : NULL;

  if (text != NULL)
    puts (text);
}

int
command_session_publish (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli,
                     vmctl_client_publish (cli->client, cli->arguments[0], cli->arguments[1],
                                           cli->cancellable, &error),
                     &error, print_newest_port);
}

int
command_session_unpublish (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli,
                     vmctl_client_unpublish (cli->client, cli->arguments[0], cli->arguments[1],
                                             cli->cancellable, &error),
                     &error, NULL);
}

static gboolean
is_allowed (JsonNode *verdict)
{
  return g_str_equal (json_object_get_string_member (json_node_get_object (verdict), "verdict"),
                      "allow");
}

static void
print_verdict (JsonNode *node)
{
  JsonObject *verdict = json_node_get_object (node);
  g_autofree char *destination = output_destination (verdict);
  g_autofree char *rule = output_format (verdict, "rule");
  g_autofree char *source = output_format (verdict, "source");
  const char *fix = json_object_get_string_member (verdict, "fix");

  if (fix != NULL)
    printf ("deny %s: no rule allows it; --allow %s would\n", destination, fix);
  else
    printf ("%s %s: by the rule %s, from %s\n", is_allowed (node) ? "allow" : "deny", destination,
            rule, source);
}

int
command_policy_check (Cli *cli)
{
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_POLICY, NULL);
  g_autoptr (GError) error = NULL;

  if (options == NULL)
    return EXIT_USAGE;
  vmctl_options_set_agent (options, cli->arguments[1] != NULL ? cli->arguments[0] : NULL);

  JsonNode *verdict = vmctl_client_check_policy (cli->client, options,
                                                 cli->arguments[cli->arguments[1] != NULL], &error);
  gboolean denied = verdict != NULL && !is_allowed (verdict);
  int status = cli_finish (cli, verdict, &error, print_verdict);

  return denied ? 1 : status;
}
