/* vmctl session start, resume, exec and attach. */
#include "cli/diff.h"
#include "cli/login.h"
#include "cli/network.h"
#include "cli/output.h"
#include "cli/relay.h"
#include "cli/terminal.h"

#include <stdio.h>

static GOptionEntry
raw_terminal_option (gboolean *given)
{
  return (GOptionEntry){
    "raw-terminal",    0,     0,
    G_OPTION_ARG_NONE, given, "Pass every control sequence on to your terminal, the clipboard's too"
  };
}

static void
add_plan_row (JsonArray *rows, const char *key, JsonObject *setting)
{
  JsonObject *row = json_object_new ();

  json_object_set_string_member (row, "setting", key);
  json_object_set_member (row, "value",
                          json_object_dup_member (setting, json_object_has_member (setting, "text")
                                                               ? "text"
                                                               : "value"));
  json_object_set_member (row, "from", json_object_dup_member (setting, "source"));
  json_array_add_object_element (rows, row);
}

static void
add_plan_rows (JsonObject *plan, const char *key, JsonNode *node, gpointer rows)
{
  if (g_str_equal (key, "cloud-init"))
    return;
  if (JSON_NODE_HOLDS_OBJECT (node))
    add_plan_row (rows, key, json_node_get_object (node));
  else
    for (guint i = 0; i < json_array_get_length (json_node_get_array (node)); i++)
      add_plan_row (rows, key, json_array_get_object_element (json_node_get_array (node), i));
}

static void
print_plan (JsonNode *plan)
{
  g_autoptr (JsonArray) rows = json_array_new ();
  g_autoptr (JsonNode) table = json_node_init_array (json_node_alloc (), rows);

  json_object_foreach_member (json_node_get_object (plan), add_plan_rows, rows);
  output_table (table, (const char *const[]){ "setting", "value", "from", NULL });
}

static void
print_id (JsonNode *session)
{
  puts (json_object_get_string_member (json_node_get_object (session), "id"));
}

static void
print_summary (Cli *cli, const char *id)
{
  g_autoptr (JsonNode) node = cli->quiet ? NULL : vmctl_client_show_session (cli->client, id, NULL);

  if (node == NULL)
    return;

  JsonObject *session = json_node_get_object (node);
  g_autofree char *name = output_format (session, "name");
  g_autofree char *state = output_format (session, "state");
  g_autofree char *reason = output_format (session, "reason");
  g_autofree char *status = output_format (session, "exit_code");
  g_autofree char *digest = output_format (session, "digest");
  const char *how = g_str_equal (reason, "exit") ? "ended" : "was stopped";

  network_list_denials (session);
  output_warnings (session);
  if (!g_str_equal (state, "running"))
    diff_summarize (cli, session);
  if (!g_str_equal (digest, "-"))
    output_notice ("evidence digest %s", digest);
  if (g_str_equal (state, "running"))
    output_notice ("session %s keeps running; `vmctl session attach %s` opens it", name, name);
  else if (g_str_equal (state, "ended"))
    output_notice ("session %s %s (status %s); the next one starts clean", name,
                   g_str_equal (reason, "timeout") ? "reached its time limit" : how, status);
}

/* Gives NULL with no error, and sets *@status, if a sign-in came first and failed. */
static VmctlProcess *
start_signed_in (Cli *cli, VmctlOptions *options, int *status, GError **error)
{
  *status = login_offer (cli, options);
  return *status == 0 ? vmctl_client_start (cli->client, options, cli->cancellable, error) : NULL;
}

static VmctlProcess *
start (Cli *cli, VmctlOptions *options, int *status, GError **error)
{
  VmctlProcess *process = start_signed_in (cli, options, status, error);

  if (!g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED)
      || !project_offer_approval (cli, options))
    return process;
  g_clear_error (error);
  return start_signed_in (cli, options, status, error);
}

static int
run_session (Cli *cli, gboolean resumes)
{
  gboolean detach = FALSE;
  gboolean dry_run = FALSE;
  gboolean fresh = FALSE;
  gboolean no_record = FALSE;
  gboolean no_project_file = FALSE;
  gboolean raw_terminal = FALSE;
  const GOptionEntry own[] = {
    { "detach", 'd', 0, G_OPTION_ARG_NONE, &detach,
      "Run on a terminal of its own, to attach to later; print the id", NULL },
    { "fresh", 0, 0, G_OPTION_ARG_NONE, &fresh, "Start without the agent's earlier conversations",
      NULL },
    { "no-record", 0, 0, G_OPTION_ARG_NONE, &no_record, "Don't record the terminal", NULL },
    { "no-project-file", 0, 0, G_OPTION_ARG_NONE, &no_project_file,
      "Leave the project's .vmctl.yaml aside", NULL },
    raw_terminal_option (&raw_terminal),
    { resumes ? NULL : "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run,
      "Only print the settings, and where each came from", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_START, own);
  g_autoptr (GError) error = NULL;

  if (options == NULL)
    return cli_usage_status (cli);
  vmctl_options_set_agent (options, resumes ? NULL : cli->arguments[0]);
  vmctl_options_set_command (options, (const char *const *) cli->rest);
  if (detach)
    vmctl_options_add (options, "detach", "true");
  if (fresh)
    vmctl_options_add (options, "fresh", "true");
  if (no_record)
    vmctl_options_add (options, "no-record", "true");
  if (no_project_file)
    vmctl_options_add (options, "no-project-file", "true");
  if (raw_terminal)
    vmctl_options_add (options, "raw-terminal", "true");
  if (dry_run)
    return cli_finish (cli, vmctl_client_plan (cli->client, options, &error), &error, print_plan);
  relay_choose_streams (options);

  int status = 0;
  g_autoptr (VmctlProcess) process =
      resumes
          ? vmctl_client_resume (cli->client, cli->arguments[0], options, cli->cancellable, &error)
          : start (cli, options, &status, &error);

  if (process == NULL)
    return error != NULL ? cli_fail (cli, error) : status;

  g_autoptr (JsonNode) session =
      vmctl_client_show_session (cli->client, vmctl_process_get_session (process), &error);

  if (session != NULL && !cli->quiet)
    network_announce_ports (json_node_get_object (session));
  if (session != NULL && !cli->quiet
      && json_object_get_boolean_member (json_node_get_object (session), "display"))
    output_notice ("see its desktop with `vmctl session view %s`",
                   json_object_get_string_member (json_node_get_object (session), "name"));
  if (detach)
    return cli_finish (cli, g_steal_pointer (&session), &error, print_id);
  status = relay_run (cli, process, RELAY_OWNER, raw_terminal);
  print_summary (cli, vmctl_process_get_session (process));
  return status;
}

int
command_session_start (Cli *cli)
{
  return run_session (cli, FALSE);
}

int
command_session_resume (Cli *cli)
{
  return run_session (cli, TRUE);
}

int
command_session_exec (Cli *cli)
{
  gboolean raw_terminal = FALSE;
  const GOptionEntry own[] = { raw_terminal_option (&raw_terminal), G_OPTION_ENTRY_NULL };
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_EXEC, own);
  g_autoptr (GError) error = NULL;

  if (options == NULL)
    return cli_usage_status (cli);
  if (cli->rest != NULL && cli->arguments[1] != NULL)
    return cli_usage_error (cli, "unexpected argument '%s'", cli->arguments[1]);
  vmctl_options_set_command (
      options, (const char *const *) (cli->rest != NULL ? cli->rest : cli->arguments + 1));
  relay_choose_streams (options);

  g_autoptr (VmctlProcess) process =
      vmctl_client_exec (cli->client, cli->arguments[0], options, cli->cancellable, &error);

  return process != NULL ? relay_run (cli, process, RELAY_EXEC, raw_terminal)
                         : cli_fail (cli, error);
}

int
command_session_attach (Cli *cli)
{
  gboolean raw_terminal = FALSE;
  const GOptionEntry own[] = { raw_terminal_option (&raw_terminal), G_OPTION_ENTRY_NULL };
  g_autoptr (GError) error = NULL;
  guint rows = 0;
  guint columns = 0;

  if (!cli_parse (cli, own))
    return EXIT_USAGE;
  terminal_get_size (&rows, &columns);

  g_autoptr (VmctlProcess) process =
      vmctl_client_attach (cli->client, cli->arguments[0], rows, columns, cli->cancellable, &error);

  if (process == NULL)
    return cli_fail (cli, error);
  if (!cli->quiet)
    output_notice ("attached; Ctrl-] leaves the session running");

  int status = relay_run (cli, process, RELAY_ATTACHED, raw_terminal);

  /* The guest's cursor may be in the middle of a line. */
  if (!cli->quiet && isatty (STDERR_FILENO))
    fputc ('\n', stderr);
  print_summary (cli, vmctl_process_get_session (process));
  return status;
}
