/* vmctl session ls, show, stop, pin, unpin and rm. */
#include "base/text.h"
#include "cli/changes.h"
#include "cli/listing.h"
#include "cli/summary.h"
#include "model/overview.h"

static gboolean force, running;
static char *agent, *since, *flag, *host, *file;

static const GOptionEntry ls_flags[] = {
  { "running", 0, 0, G_OPTION_ARG_NONE, &running, "Only those that are running" },
  { "agent", 0, 0, G_OPTION_ARG_FILENAME, &agent, "Only this agent's", "NAME" },
  { "since", 0, 0, G_OPTION_ARG_FILENAME, &since,
    "Only those started within a time, like 7d, or since a date", "TIME" },
  { "flag", 0, 0, G_OPTION_ARG_FILENAME, &flag,
    "Only those with a finding that is low, medium or high, or above", "LEVEL" },
  { "host", 0, 0, G_OPTION_ARG_FILENAME, &host,
    "Only those that reached or tried this host, or *.DOMAIN", "HOST" },
  { "file", 0, 0, G_OPTION_ARG_FILENAME, &file, "Only those that changed such a file", "GLOB" },
  { NULL },
};

static const GOptionEntry rm_flags[] = {
  { "force", 0, 0, G_OPTION_ARG_NONE, &force,
    "Also one that is pinned, or has changes that were never applied" },
  { NULL },
};

static gboolean
is_partial (const VmctlSessionVerdict *verdict)
{
  return verdict != NULL && *verdict->unexamined != NULL;
}

static const char *
count_findings (const VmctlSessionVerdict *verdict)
{
  return verdict != NULL ? format_text ("%s%s", format_keep (vmctl_verdict_count (verdict)),
                                        is_partial (verdict) ? "*" : "")
                         : NULL;
}

static int
session_ls (Cli *cli)
{
  cli_answer (
      cli, cli_call (cli, vmctl_client_search_sessions, running, agent, since, flag, host, file));
  if (cli->result == NULL || cli->json)
    return cli_finish (cli);

  JsonArray *sessions = json_node_get_array (cli->result);
  Table *table = table_new ("ID", "NAME", "AGENT", "STATE", "EXIT CODE", "STARTED", "FINDINGS",
                            "PROJECT", NULL);
  gboolean has_partial = FALSE;

  for (guint i = 0; i < json_array_get_length (sessions); i++)
    {
      g_autoptr (VmctlRecord) session =
          vmctl_record_from_public (json_array_get_object_element (sessions, i), &cli->error);

      if (session == NULL)
        break;

      const VmctlRecorded *settings = &session->start.settings;

      table_add (table, session->start.id, settings->name, settings->agent,
                 vmctl_session_states[session->state], format_number (session->end.exit_code),
                 format_time (session->start.started), count_findings (session->verdict),
                 settings->project);
      has_partial |= is_partial (session->verdict);
    }
  table_print (table);
  fflush (stdout);
  if (has_partial)
    cli_notice (cli,
                "* a part is not yet examined, or can't be; `vmctl session show NAME` says which");
  return cli_finish (cli);
}

/* Takes @result, which is a session or NULL, and adds the paths of its held changes as "held". */
static VmctlRecord *
add_held (Cli *cli, JsonNode *result)
{
  JsonObject *object = cli_read (cli, result);
  VmctlRecord *session = object != NULL ? vmctl_record_from_public (object, &cli->error) : NULL;

  if (session == NULL)
    return NULL;

  g_auto (GStrv) paths = summary_list_waiting (cli, session);
  JsonArray *held = json_array_new ();

  for (GStrv path = paths; *path != NULL; path++)
    json_array_add_string_element (held, format_keep (vmctl_text_escape_bytes (*path)));
  json_object_set_array_member (object, "held", held);
  return session;
}

static void
print_verdict (const VmctlSessionVerdict *verdict)
{
  putchar ('\n');
  output_line ("findings: %s", format_keep (vmctl_verdict_count (verdict)));
  VMCTL_FOREACH (VmctlFinding, finding, verdict->findings)
    output_line ("  %s", changes_describe_finding (finding));
  listing_print_circumstances (verdict);
}

static int
session_show (Cli *cli)
{
  g_autoptr (VmctlRecord) session =
      add_held (cli, vmctl_client_show_session (cli->client, cli->arguments[0], &cli->error));
  JsonObject *members = session != NULL ? cli_answer (cli, json_node_ref (cli->result)) : NULL;

  if (members == NULL)
    return cli_finish (cli);

  g_auto (GStrv) lines = summary_describe_network (session);

  json_object_remove_member (members, "verdict");
  format_print_members (members);
  if (session->verdict != NULL)
    print_verdict (session->verdict);
  if (*lines != NULL)
    putchar ('\n');
  for (GStrv line = lines; *line != NULL; line++)
    output_line ("%s", *line);
  return cli_finish (cli);
}

/* The JSON has the verdict where the text has its summary. */
static JsonNode *
stop_and_judge (Cli *cli)
{
  g_autoptr (VmctlRecord) session = vmctl_record_from_public (
      cli_read (cli, cli_call (cli, vmctl_client_stop_session, cli->arguments[0])), &cli->error);
  g_autoptr (VmctlDiff) diff =
      session != NULL && cli->json ? changes_read_quickly (cli, session->start.id, NULL) : NULL;

  if (diff != NULL)
    json_object_set_object_member (json_node_get_object (cli->result), "verdict",
                                   vmctl_verdict_to_json (&diff->verdict));
  return session != NULL ? json_node_ref (cli->result) : NULL;
}

static int
session_stop (Cli *cli)
{
  g_autoptr (VmctlRecord) session = add_held (cli, stop_and_judge (cli));

  if (session != NULL && cli_answer (cli, json_node_ref (cli->result)) != NULL)
    summary_print_stopped (cli, session);
  return cli_finish (cli);
}

static int
session_pin (Cli *cli)
{
  gboolean pinned = cli->command->variant;

  cli_answer (cli, vmctl_client_pin_session (cli->client, cli->arguments[0], pinned, &cli->error));
  return cli_finish (cli);
}

static gboolean
remove_session (VmctlClient *client, const char *session, GCancellable *cancellable, GError **error)
{
  return vmctl_client_remove_session (client, session, force, cancellable, error);
}

const Command session_commands[] = {
  { "session ls", "", "List or search the sessions, newest first", session_ls, 0, 0, ls_flags },
  { "session show", "SESSION", "Describe a session", session_show, 1, 1 },
  { "session stop", "SESSION", "End a running session", session_stop, 1, 1 },
  { "session pin", "SESSION", "Keep a session from being pruned", session_pin, 1, 1,
    .variant = TRUE },
  { "session unpin", "SESSION", "Let a session be pruned again", session_pin, 1, 1,
    .variant = FALSE },
  { "session rm", "SESSION...", "Remove ended sessions and their disks", cli_remove_each, 1,
    ANY_NUMBER, rm_flags, .remove = remove_session },
  { NULL },
};
