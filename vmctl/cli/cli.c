/* What all commands share: their results, their failures and their questions. */
#include "cli/cli.h"

#include "cli/signals.h"

#include <errno.h>
#include <poll.h>

JsonObject *
cli_read (Cli *cli, JsonNode *result)
{
  g_clear_pointer (&cli->result, json_node_unref);
  cli->result = result;
  return result != NULL && JSON_NODE_HOLDS_OBJECT (result) ? json_node_get_object (result) : NULL;
}

JsonObject *
cli_answer (Cli *cli, JsonNode *result)
{
  JsonObject *object = cli_read (cli, result);

  if (result != NULL && cli->json)
    output_json (result);
  return cli->json ? NULL : object;
}

GPtrArray *
cli_answer_list (Cli *cli, const VmctlType *type, JsonNode *result)
{
  cli_answer (cli, result);
  if (result == NULL || cli->json)
    return NULL;
  return vmctl_list_from_json (type, json_node_get_array (result), &cli->error);
}

VmctlRecord *
cli_read_session (Cli *cli, const char *session, GError **error)
{
  JsonObject *result = cli_read (cli, vmctl_client_show_session (cli->client, session, error));

  return result != NULL ? vmctl_record_from_public (result, error) : NULL;
}

int
cli_finish (Cli *cli)
{
  g_autoptr (GError) error = g_steal_pointer (&cli->error);

  if (error == NULL)
    return 0;
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED) && signals_received () != 0)
    return 128 + signals_received ();
  output_message ("%s", error->message);
  if (cli->command->runs_command)
    return VMCTL_EXIT_FAILURE;
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT) ? EXIT_USAGE : 1;
}

int
cli_finish_empty (Cli *cli)
{
  if (cli->json && cli->error == NULL)
    puts ("{}");
  return cli_finish (cli);
}

int
cli_usage_error (Cli *cli, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *problem = g_strdup_vprintf (format, args);
  va_end (args);

  output_message ("%s\nUsage: vmctl %s %s\n--help lists the options.", problem, cli->command->name,
                  cli->command->synopsis);
  return cli->command->runs_command ? VMCTL_EXIT_FAILURE : EXIT_USAGE;
}

int
cli_remove_each (Cli *cli, gboolean (*remove) (VmctlClient *client, const char *name,
                                               GCancellable *cancellable, GError **error))
{
  g_autoptr (JsonArray) removed = json_array_new ();
  int status = 0;

  for (GStrv name = cli->arguments; *name != NULL; name++)
    if (remove (cli->client, *name, cli->cancellable, &cli->error))
      json_array_add_string_element (removed, *name);
    else
      status = cli_finish (cli);
  cli_answer (cli, json_node_init_array (json_node_alloc (), removed));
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
