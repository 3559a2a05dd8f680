/* vmctl session start, resume, exec and attach. */
#include "cli/offers.h"
#include "cli/relay.h"
#include "cli/settings-table.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "model/mandate.h"
#include "model/spec.h"

static gboolean dry_run, raw_terminal;

static const GOptionEntry start_flags[] = {
  { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run,
    "Only print the settings, and where each came from" },
  { NULL },
};

/* For a start, this is an option of the session. Here it holds for this process alone. */
static const GOptionEntry terminal_flags[] = {
  { "raw-terminal", 0, 0, G_OPTION_ARG_NONE, &raw_terminal,
    "Pass every control sequence on to your terminal, the clipboard's too" },
  { NULL },
};

static int
print_settings (Cli *cli)
{
  JsonObject *settings =
      cli_answer (cli, vmctl_client_plan (cli->client, cli->options, &cli->error));

  if (settings != NULL)
    settings_table_print (settings);
  return cli_finish (cli);
}

/* Takes @process, which is NULL if the session didn't start. */
static int
follow_session (Cli *cli, VmctlProcess *process)
{
  g_autoptr (VmctlProcess) owned = process;

  if (owned == NULL)
    return cli_finish (cli);

  const char *id = vmctl_process_get_session (owned);
  gboolean detach = flags_has_option ("detach");
  g_autoptr (VmctlRecord) session = cli_read_session (cli, id, detach ? &cli->error : NULL);

  if (session != NULL && !cli->quiet)
    VMCTL_FOREACH (VmctlPort, port, session->ports)
      summary_print_port (stderr, port);
  if (session != NULL && session->start.display)
    cli_notice (cli, "see its desktop with `vmctl session view %s`", session->start.settings.name);
  if (detach)
    {
      if (session != NULL && cli_answer (cli, json_node_ref (cli->result)) != NULL)
        puts (id);
      return cli_finish (cli);
    }

  int status = relay_run (cli, owned, RELAY_OWNER, flags_has_option ("raw-terminal"));

  summary_print (cli, id, SUMMARY_ASKS);
  return status;
}

/* Signs in first if the agent needs that. With @may_approve, a project's file that the user has
 * yet to approve leads to a question and a second try. */
static int
start (Cli *cli, gboolean may_approve)
{
  int status = login_offer (cli);

  if (status != 0)
    return status;
  my_settings_offer (cli);

  VmctlProcess *process = cli_call (cli, vmctl_client_start, cli->options);

  if (!may_approve || !g_error_matches (cli->error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED)
      || !project_offer_approval (cli))
    return follow_session (cli, process);
  g_clear_error (&cli->error);
  return start (cli, FALSE);
}

static int
session_start (Cli *cli)
{
  vmctl_options_set_agent (cli->options, cli->arguments[0]);
  vmctl_options_set_command (cli->options, (const char *const *) cli->guest_command);
  if (dry_run)
    return print_settings (cli);
  project_offer_devcontainer (cli);
  relay_choose_streams (cli->options);
  return start (cli, TRUE);
}

static int
session_resume (Cli *cli)
{
  vmctl_options_set_command (cli->options, (const char *const *) cli->guest_command);
  relay_choose_streams (cli->options);
  return follow_session (cli, cli_call (cli, vmctl_client_resume, cli->arguments[0], cli->options));
}

/* Whether --raw-terminal holds, as it would for a start. If the computer's policy overrules it, the
 * library says so. */
static gboolean
settle_raw_terminal (Cli *cli)
{
  if (!raw_terminal || access (VMCTL_MANDATE_PATH, F_OK) < 0)
    return raw_terminal;

  g_autoptr (VmctlOptions) options = vmctl_options_new ();

  vmctl_options_add (options, "share", "none");
  vmctl_options_add (options, "raw-terminal", "true");

  g_autoptr (JsonNode) plan = vmctl_client_plan (cli->client, options, NULL);
  JsonObject *shown =
      plan != NULL ? json_object_get_object_member (json_node_get_object (plan), "raw-terminal")
                   : NULL;
  g_autoptr (VmctlShownSetting) setting = vmctl_shown_setting_from_json (shown, NULL);

  if (setting == NULL)
    cli_notice (cli, "--raw-terminal is left out, since " VMCTL_MANDATE_NAME " may forbid it");
  return setting != NULL && json_node_get_boolean (setting->value);
}

static int
session_exec (Cli *cli)
{
  char **command = cli->guest_command != NULL ? cli->guest_command : cli->arguments + 1;

  if (cli->guest_command != NULL && cli->arguments[1] != NULL)
    return cli_usage_error (cli, "unexpected argument '%s'", cli->arguments[1]);
  vmctl_options_set_command (cli->options, (const char *const *) command);
  relay_choose_streams (cli->options);
  raw_terminal = settle_raw_terminal (cli);

  g_autoptr (VmctlProcess) process =
      cli_call (cli, vmctl_client_exec, cli->arguments[0], cli->options);

  return process != NULL ? relay_run (cli, process, RELAY_EXEC, raw_terminal) : cli_finish (cli);
}

static int
session_attach (Cli *cli)
{
  struct winsize size = terminal_get_size (STDOUT_FILENO);
  g_autoptr (VmctlProcess) process =
      cli_call (cli, vmctl_client_attach, cli->arguments[0], size.ws_row, size.ws_col);

  if (process == NULL)
    return cli_finish (cli);
  cli_notice (cli, "attached; Ctrl-] leaves the session running");

  int status = relay_run (cli, process, RELAY_ATTACHED, settle_raw_terminal (cli));

  /* The guest's cursor may be in the middle of a line. */
  if (!cli->quiet && isatty (STDERR_FILENO))
    fputc ('\n', stderr);
  summary_print (cli, vmctl_process_get_session (process), SUMMARY_NAMES);
  return status;
}

const Command run_commands[] = {
  { "session start", "[AGENT] [-- COMMAND...]", "Run a command in a clean VM that sees one folder",
    session_start, 0, 1, start_flags, VMCTL_FOR_START, TRUE },
  { "session resume", "SESSION [-- COMMAND...]", "Start a new session from an ended one's disk",
    session_resume, 1, 1, NULL, VMCTL_FOR_START, TRUE },
  { "session exec", "SESSION -- COMMAND...", "Run a further command in a running session",
    session_exec, 1, ANY_NUMBER, terminal_flags, VMCTL_FOR_EXEC, TRUE },
  { "session attach", "SESSION", "Open the terminal of a detached session; Ctrl-] leaves it",
    session_attach, 1, 1, terminal_flags },
  { NULL },
};
