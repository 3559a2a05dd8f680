/* vmctl session verify, report and export. */
#include "cli/cli.h"
#include "cli/file.h"
#include "cli/output.h"

#include <stdio.h>

static void
print_checks (JsonNode *node)
{
  JsonObject *result = json_node_get_object (node);
  JsonArray *checks = json_object_get_array_member (result, "checks");
  JsonArray *uncovered = json_object_get_array_member (result, "uncovered");
  g_autofree char *digest = output_format (result, "digest");

  for (guint i = 0; i < json_array_get_length (checks); i++)
    {
      JsonObject *check = json_array_get_object_element (checks, i);

      printf ("%-7s %-10s %s\n", json_object_get_boolean_member (check, "ok") ? "ok" : "FAILED",
              json_object_get_string_member (check, "name"),
              json_object_get_string_member (check, "detail"));
    }
  for (guint i = 0; i < json_array_get_length (uncovered); i++)
    printf ("%s  %s\n", i == 0 ? "\nNot covered:\n" : "",
            json_array_get_string_element (uncovered, i));
  printf ("\nThe log's digest is %s\n", digest);
}

int
command_session_verify (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *digest = NULL;
  const GOptionEntry options[] = {
    { "digest", 0, 0, G_OPTION_ARG_FILENAME, &digest,
      "The digest that was printed when the session ended", "HEX" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;

  JsonNode *result =
      vmctl_client_verify (cli->client, cli->arguments[0], digest, cli->cancellable, &error);
  gboolean failed =
      result != NULL && !json_object_get_boolean_member (json_node_get_object (result), "ok");
  int status = cli_finish (cli, result, &error, print_checks);

  if (status == 0 && !failed && digest == NULL && !cli->quiet)
    output_notice ("only --digest can show that the whole log was not written anew");
  return failed ? 1 : status;
}

static void
warn_of_private_data (Cli *cli, const char *what)
{
  if (!cli->quiet)
    output_notice (
        "%s may hold private data: files, commands and host names\nRead it before you pass it on.",
        what);
}

/* Names the session that "last" stands for. An export's report is named after its file. */
static char *
default_report_path (Cli *cli)
{
  g_autoptr (JsonNode) session = vmctl_client_show_session (cli->client, cli->arguments[0], NULL);
  g_autofree char *name = session != NULL ? output_format (json_node_get_object (session), "name")
                                          : g_path_get_basename (cli->arguments[0]);

  if (g_str_has_suffix (name, ".tar.zst"))
    name[strlen (name) - strlen (".tar.zst")] = '\0';
  return g_strconcat ("vmctl-report-", name, ".html", NULL);
}

int
command_session_report (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      "Where to write it, or - (default: vmctl-report-NAME.html)", "FILE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (path == NULL)
    path = default_report_path (cli);

  if (file_check (cli, path) != 0)
    return EXIT_USAGE;

  g_autofree char *page =
      vmctl_client_report (cli->client, cli->arguments[0], cli->cancellable, &error);

  if (page == NULL)
    return cli_fail (cli, error);

  g_autoptr (GBytes) content = g_bytes_new_static (page, strlen (page));

  warn_of_private_data (cli, "the report");
  return file_write (cli, path, content);
}

int
command_session_export (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      "The archive to write, such as session.tar.zst", "FILE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (path == NULL || g_str_equal (path, "-"))
    return cli_usage_error (cli, "name the file to write, with -o");
  if (!vmctl_client_export (cli->client, cli->arguments[0], path, cli->cancellable, &error))
    return cli_fail (cli, error);
  warn_of_private_data (cli, "the export has the agent's whole disk, and");
  return file_announce (cli, path);
}
