/* What vmctl says of a session on standard error, before its command and after it. */
#include "cli/summary.h"

#include "cli/changes.h"
#include "cli/question.h"
#include "model/held.h"

void
summary_print_port (FILE *stream, const VmctlPort *port)
{
  output_print (stream, "", "127.0.0.1:%u leads to the guest's port %u", port->host, port->guest);
}

GStrv
summary_describe_network (const VmctlRecord *session)
{
  const char *how = session->state == VMCTL_SESSION_RUNNING
                        ? format_text ("vmctl session allow %s ", session->start.settings.name)
                        : "--allow ";

  return vmctl_denials_describe (session->denied, session->failures, how, "");
}

void
summary_list_problems (const VmctlRecord *session)
{
  g_auto (GStrv) lines = summary_describe_network (session);

  for (GStrv line = lines; *line != NULL; line++)
    output_notice ("%s", *line);
  for (GStrv warning = session->warnings; *warning != NULL; warning++)
    output_notice ("%s", g_strdelimit (*warning, "\n", ' '));
}

static void
list_refusals (const VmctlRecord *session)
{
  VMCTL_FOREACH (VmctlRefused, refused, session->refusals)
    output_notice ("%s", format_keep (vmctl_refused_describe (
                             refused, vmctl_refusal_words (refused->reason))));
}

static void
list_taken_back (const VmctlRecord *session)
{
  if (session->taken_back[0] != NULL)
    output_notice ("%s", changes_describe_taken_back (session->taken_back));
}

static void
count_project (const VmctlRecord *session, const VmctlDiff *diff)
{
  if (diff->project->len > 0)
    output_notice ("%s: %s",
                   session->start.settings.share == VMCTL_SHARE_REVIEW
                       ? "to review, with the project untouched"
                       : "project",
                   changes_count_project (diff));
}

static void
advise_on_project (const VmctlRecord *session, const VmctlDiff *diff)
{
  const char *name = OR_DASH (session->start.settings.name);
  gboolean review = session->start.settings.share == VMCTL_SHARE_REVIEW;
  gboolean is_all_held = !review || diff->project->len == 0;

  VMCTL_FOREACH (VmctlChange, change, diff->project)
    is_all_held &= change->held;
  if (!is_all_held)
    output_notice ("see them with `vmctl session diff %s`; %s with `vmctl session %s %s`", name,
                   review ? "take them" : "take them back", review ? "apply" : "undo", name);
}

static gboolean
is_routine (const GPtrArray *changes)
{
  VMCTL_FOREACH (VmctlChange, change, changes)
    if (!change->routine)
      return FALSE;
  return TRUE;
}

/* A diff without a disk has one note that says so. */
static gboolean
is_uneventful (const VmctlDiff *diff)
{
  return diff->project->len == 0
         && g_strv_length (diff->verdict.unexamined) == (diff->disk_summary == NULL ? 1 : 0);
}

/* With @unchanged, the project's being unchanged is not printed. The words for it are put there,
 * for the closing line. */
static void
list_changes (Cli *cli, const VmctlRecord *session, const char **unchanged)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlDiff) diff = changes_read_quickly (cli, session->start.id, &error);

  if (diff == NULL)
    {
      output_message ("can't list the session's changes: %s", error->message);
      return;
    }
  count_project (session, diff);
  if (diff->disk_summary != NULL && (unchanged == NULL || !is_routine (diff->disk)))
    output_notice ("the VM's disk: %s", changes_count_disk (diff));
  changes_list_findings (&diff->verdict);
  advise_on_project (session, diff);
  if (unchanged != NULL && is_uneventful (diff))
    *unchanged = diff->disk_summary != NULL
                     ? "the project is unchanged"
                     : "the project is unchanged; the disk is not yet examined";
  else
    for (GStrv part = diff->verdict.unexamined; *part != NULL; part++)
      output_notice ("%c%s", g_ascii_tolower (**part), *part + (**part != '\0'));
}

/* All of a review waits for an apply, so its held changes need no word of their own. */
static gboolean
may_hold (const VmctlRecord *session)
{
  return session->start.settings.share == VMCTL_SHARE_LIVE
         && (session->waiting || session->state == VMCTL_SESSION_RUNNING);
}

GStrv
summary_list_waiting (Cli *cli, const VmctlRecord *session)
{
  g_autoptr (GError) error = NULL;
  /* After a Ctrl-C at the question, the changes must still be named. */
  Cli uncancelled = { .client = cli->client };
  g_autoptr (VmctlDiff) diff = may_hold (session)
                                   ? changes_read_held (&uncancelled, session->start.id, 0, &error)
                                   : vmctl_diff_new ();
  g_autoptr (GPtrArray) waiting =
      diff != NULL ? vmctl_changes_list_waiting (diff->project) : g_ptr_array_new ();
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  if (error != NULL)
    output_message ("can't list the held changes: %s", error->message);
  VMCTL_FOREACH (VmctlChange, change, waiting)
    g_strv_builder_add (paths, change->path);
  return g_strv_builder_end (paths);
}

static void
name_waiting (Cli *cli, const VmctlRecord *session)
{
  const char *name = OR_DASH (session->start.settings.name);
  g_auto (GStrv) paths = summary_list_waiting (cli, session);

  if (*paths == NULL)
    return;
  output_notice ("held, and not in your project: %s", changes_name_some (paths));
  output_notice ("read with `vmctl session diff %s --only held --patch`, and then take with `vmctl "
                 "session apply %s`",
                 name, name);
}

void
summary_print_stopped (Cli *cli, const VmctlRecord *session)
{
  if (cli->quiet)
    return;
  summary_list_problems (session);
  list_refusals (session);
  list_changes (cli, session, NULL);
  list_taken_back (session);
  name_waiting (cli, session);
}

static void
print_closing_line (const VmctlRecord *session, const char *outcome)
{
  output_notice ("session %s %s (status %s); %s%s", OR_DASH (session->start.settings.name),
                 session->end.reason == VMCTL_END_EXIT      ? "ended"
                 : session->end.reason == VMCTL_END_TIMEOUT ? "reached its time limit"
                                                            : "was stopped",
                 OR_DASH (format_number (session->end.exit_code)), outcome,
                 session->digest != NULL ? format_text ("; evidence digest %s", session->digest)
                                         : "");
}

void
summary_print (Cli *cli, const char *id, SummaryOfHeld of_held)
{
  g_autoptr (VmctlRecord) session = cli->quiet ? NULL : cli_read_session (cli, id, NULL);

  if (session == NULL)
    return;

  const char *name = OR_DASH (session->start.settings.name);
  gboolean is_running = session->state == VMCTL_SESSION_RUNNING;
  gboolean has_ended = session->state == VMCTL_SESSION_ENDED;
  const char *unchanged = NULL;

  summary_list_problems (session);
  list_refusals (session);
  if (!is_running)
    list_changes (cli, session, has_ended ? &unchanged : NULL);
  list_taken_back (session);
  if (is_running)
    output_notice ("session %s keeps running; `vmctl session attach %s` opens it", name, name);
  else if (has_ended)
    print_closing_line (session, unchanged != NULL ? unchanged : "the next one starts clean");
  else if (session->digest != NULL)
    output_notice ("evidence digest %s", session->digest);
  /* Whoever stopped the session, by a signal or from elsewhere, wants this command to end. */
  if (of_held == SUMMARY_ASKS && !is_running && session->end.reason != VMCTL_END_STOP
      && may_hold (session) && question_is_possible (cli))
    question_ask (cli, session);
  name_waiting (cli, session);
}
