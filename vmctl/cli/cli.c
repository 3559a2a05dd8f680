/* What all commands share: their results, their failures and their questions. */
#include "cli/cli.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "cli/signals.h"

#define MAX_ANSWER 16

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
  return vmctl_record_from_public (
      cli_read (cli, vmctl_client_show_session (cli->client, session, error)), error);
}

int
cli_finish (Cli *cli)
{
  g_autoptr (GError) error = g_steal_pointer (&cli->error);

  if (error == NULL)
    return 0;
  if (vmctl_error_is (error, CANCELLED) && signals_received () != 0)
    return 128 + signals_received ();
  output_message ("%s", error->message);
  if (cli->command->runs_command)
    return VMCTL_EXIT_FAILURE;
  return vmctl_error_is (error, INVALID_ARGUMENT) ? EXIT_USAGE : 1;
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
cli_remove_each (Cli *cli)
{
  g_autoptr (JsonArray) removed = json_array_new ();
  int status = 0;

  for (GStrv name = cli->arguments; *name != NULL; name++)
    if (cli_call (cli, cli->command->remove, *name))
      json_array_add_string_element (removed, *name);
    else
      status = cli_finish (cli);
  cli_answer (cli, json_node_init_array (json_node_alloc (), removed));
  return status;
}

GString *
cli_read_input (Cli *cli, int fd, gsize limit, gboolean one_line, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  char block[65536];
  ssize_t count = 1;

  while (count != 0 && text->len <= limit && !(one_line && g_str_has_suffix (text->str, "\n")))
    {
      vmctl_wait_readable (fd, VMCTL_NO_DEADLINE, cli->cancellable, NULL);
      if (g_cancellable_set_error_if_cancelled (cli->cancellable, error))
        return NULL;
      count = read (fd, block, sizeof block);
      if (count < 0 && errno != EINTR && errno != EAGAIN)
        return vmctl_fail_errno_null (error, "can't read the input");
      g_string_append_len (text, block, MAX (count, 0));
    }
  return g_steal_pointer (&text);
}

gboolean
cli_confirm (Cli *cli, const char *question)
{
  fflush (stdout);
  fprintf (stderr, "%s [y/N] ", format_keep (vmctl_text_printable (question)));

  g_autoptr (GString) answer = cli_read_input (cli, STDIN_FILENO, MAX_ANSWER, TRUE, NULL);

  return answer != NULL
         && (g_ascii_strcasecmp (g_strstrip (answer->str), "y") == 0
             || g_ascii_strcasecmp (answer->str, "yes") == 0);
}
