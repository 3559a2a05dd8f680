/* What all commands share: options, failures and results. */
#include "cli/cli.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include <errno.h>
#include <poll.h>
#include <stdio.h>

int
cli_usage_error (Cli *cli, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *problem = g_strdup_vprintf (format, args);
  va_end (args);
  g_autofree char *message = g_strdup_printf ("%s\nUsage: vmctl %s %s\n--help lists the options.",
                                              problem, cli->command->name, cli->command->synopsis);

  output_error (message);
  return cli_usage_status (cli);
}

int
cli_usage_status (Cli *cli)
{
  return cli->command->runs_command ? VMCTL_EXIT_FAILURE : EXIT_USAGE;
}

int
cli_fail (Cli *cli, const GError *error)
{
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED) && signals_received () != 0)
    return 128 + signals_received ();
  output_error (error->message);
  if (cli->command->runs_command
      || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT))
    return cli_usage_status (cli);
  return 1;
}

static gboolean
parse_options (Cli *cli, const GOptionEntry *options, GError **error)
{
  const GOptionEntry common[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print the result as JSON", NULL },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &cli->quiet, "Print no progress, notices or summary",
      NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (cli->command->synopsis);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *program = g_strconcat ("vmctl ", cli->command->name, NULL);

  g_set_prgname (program);
  g_option_context_set_summary (context, cli->command->summary);
  if (options != NULL)
    g_option_context_add_main_entries (context, options, NULL);
  g_option_context_add_main_entries (context, common, NULL);
  g_strv_builder_add (builder, program);
  g_strv_builder_addv (builder, (const char **) cli->arguments);

  g_auto (GStrv) argv = g_strv_builder_end (builder);

  if (!g_option_context_parse_strv (context, &argv, error))
    return FALSE;
  g_strv_builder_addv (builder, (const char **) argv + 1);
  if (!cli->command->runs_command && cli->rest != NULL)
    g_strv_builder_addv (builder, (const char **) cli->rest);
  g_strfreev (cli->arguments);
  cli->arguments = g_strv_builder_end (builder);
  return TRUE;
}

gboolean
cli_parse (Cli *cli, const GOptionEntry *options)
{
  g_autoptr (GError) error = NULL;

  if (!parse_options (cli, options, &error))
    {
      cli_usage_error (cli, "%s", error->message);
      return FALSE;
    }

  int count = (int) g_strv_length (cli->arguments);

  if (count < cli->command->least_arguments)
    {
      cli_usage_error (cli, "an argument is missing");
      return FALSE;
    }
  if (cli->command->most_arguments >= 0 && count > cli->command->most_arguments)
    {
      cli_usage_error (cli, "unexpected argument '%s'",
                       cli->arguments[cli->command->most_arguments]);
      return FALSE;
    }
  progress_show (cli->client, cli->quiet);
  return TRUE;
}

int
cli_finish (Cli *cli, JsonNode *result, GError **error, void (*print) (JsonNode *result))
{
  g_autoptr (JsonNode) owned = result;

  if (owned == NULL)
    return cli_fail (cli, *error);
  if (cli->json)
    output_json (owned);
  else if (print != NULL)
    print (owned);
  return 0;
}

int
cli_remove_each (Cli *cli, gboolean (*remove) (VmctlClient *client, const char *name,
                                               GCancellable *cancellable, GError **error))
{
  g_autoptr (JsonArray) removed = json_array_new ();
  g_autoptr (JsonNode) result = json_node_init_array (json_node_alloc (), removed);
  int status = 0;

  for (GStrv name = cli->arguments; *name != NULL; name++)
    {
      g_autoptr (GError) error = NULL;

      if (remove (cli->client, *name, cli->cancellable, &error))
        json_array_add_string_element (removed, *name);
      else
        status = cli_fail (cli, error);
    }
  if (cli->json)
    output_json (result);
  return status;
}

gboolean
cli_confirm (Cli *cli, const char *question)
{
  struct pollfd waits[] = { { STDIN_FILENO, POLLIN },
                            { g_cancellable_get_fd (cli->cancellable), POLLIN } };
  char answer[16] = "";

  fflush (stdout);
  fprintf (stderr, "%s [y/N] ", question);
  TEMP_FAILURE_RETRY (poll (waits, G_N_ELEMENTS (waits), -1));
  g_cancellable_release_fd (cli->cancellable);
  return waits[1].revents == 0 && fgets (answer, sizeof answer, stdin) != NULL
         && (g_ascii_strcasecmp (g_strstrip (answer), "y") == 0
             || g_ascii_strcasecmp (answer, "yes") == 0);
}
