/* vmctl doctor and check. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

static void
print_checks (JsonNode *node)
{
  JsonArray *checks = json_node_get_array (node);

  if (json_array_get_length (checks) == 0)
    puts ("nothing is built or running");

  for (guint i = 0; i < json_array_get_length (checks); i++)
    {
      JsonObject *check = json_array_get_object_element (checks, i);
      g_autofree char *detail = output_format (check, "detail");
      const char *fix = json_object_get_string_member (check, "fix");
      g_auto (GStrv) lines = g_strsplit (fix != NULL ? fix : "", "\n", -1);

      printf ("%-8s %-10s %s\n", json_object_get_string_member (check, "status"),
              json_object_get_string_member (check, "check"), detail);
      for (GStrv line = lines; *line != NULL; line++)
        printf ("%20s%s\n", "", *line);
    }
}

static int
report (Cli *cli, JsonNode *checks, GError **error)
{
  gboolean healthy = TRUE;

  for (guint i = 0; checks != NULL && i < json_array_get_length (json_node_get_array (checks)); i++)
    healthy &= !g_str_equal (
        json_object_get_string_member (
            json_array_get_object_element (json_node_get_array (checks), i), "status"),
        "failed");

  int status = cli_finish (cli, checks, error, print_checks);

  return healthy ? status : 1;
}

int
command_doctor (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  return cli_parse (cli, NULL)
             ? report (cli, vmctl_client_doctor (cli->client, cli->cancellable, &error), &error)
             : EXIT_USAGE;
}

int
command_check (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  return cli_parse (cli, NULL) ? report (
             cli, vmctl_client_check (cli->client, cli->arguments[0], cli->cancellable, &error),
             &error)
                               : EXIT_USAGE;
}
