/* The report's frame: the verdict in plain words, the session's facts, and its seal. */
#include "evidence/report.h"

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "evidence/conversation/conversation.h"
#include "evidence/html.h"
#include "model/overview.h"

#define MAX_NAMED_FILES 5

static const char *
plural (gint64 count)
{
  return count == 1 ? "" : "s";
}

static void
add_headline (GString *page, const VmctlReportParts *report)
{
  const VmctlSessionVerdict *verdict = &report->diff->verdict;
  guint high = vmctl_verdict_count_level (verdict, VMCTL_LEVEL_HIGH);
  guint medium = vmctl_verdict_count_level (verdict, VMCTL_LEVEL_MEDIUM);

  if (high > 0)
    vmctl_html (
        page,
        "<section class='verdict high'><h2>Review this session: %u finding%s of high risk.</h2>\n",
        high, plural (high));
  else if (!report->verified->ok)
    vmctl_html (page, "<section class='verdict high'><h2>This evidence can't be relied on.</h2>\n");
  else if (verdict->unreadable)
    vmctl_html (page,
                "<section class='verdict high'><h2>Not all of the evidence could be read.</h2>\n");
  else if (medium > 0)
    vmctl_html (page,
                "<section class='verdict medium'><h2>Nothing of high risk; %u finding%s worth a "
                "look.</h2>\n",
                medium, plural (medium));
  else if (*verdict->loosened != NULL)
    vmctl_html (page, "<section class='verdict medium'><h2>No rule found anything risky, but "
                      "protections were loosened.</h2>\n");
  else
    vmctl_html (page, "<section class='verdict fine'><h2>No rule found anything risky.</h2>\n");
}

static void
add_circumstances (GString *page, const VmctlSessionVerdict *verdict)
{
  g_autoptr (GPtrArray) list = vmctl_verdict_list_circumstances (verdict);

  VMCTL_FOREACH (VmctlCircumstance, each, list)
    vmctl_html (page, "<li><b>%s:</b> %s", each->label, each->sentence);
}

static void
add_carried (GString *page, GStrv paths, const char *direction)
{
  guint count = g_strv_length (paths);

  if (count == 0)
    return;
  vmctl_html (page, "<li>%u kept file%s carried %s:", count, count == 1 ? " was" : "s were",
              direction);
  for (guint i = 0; i < MIN (count, MAX_NAMED_FILES); i++)
    vmctl_html (page, " <code>%s</code>", paths[i]);
  if (count > MAX_NAMED_FILES)
    vmctl_html (page, " and more, which the timeline has");
}

/* Files that are folded are not the agent's own work, and so are counted apart. */
static void
add_project (GString *page, const VmctlDiff *diff)
{
  guint own = 0;
  guint folded = 0;
  guint held = 0;
  guint notes = 0;

  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (change->memory && !change->held)
      notes++;
    else if (change->ignored || change->package != NULL || change->fold != NULL)
      *(change->held ? &held : &folded) += 1;
    else if (change->routine == NULL && !change->only_in_git)
      *(change->held ? &held : &own) += 1;
  vmctl_html (page, "<li>It ");
  if (vmctl_diff_count_commits (diff) > 0)
    vmctl_html (page, "made %u commit%s, and ", vmctl_diff_count_commits (diff),
                plural (vmctl_diff_count_commits (diff)));
  vmctl_html (page, "changed %u path%s in the project", own, plural (own));
  if (folded > 0)
    vmctl_html (page, ", besides %u that %s installed or ignored", folded,
                folded == 1 ? "is" : "are");
  vmctl_html (page, ".");
  if (notes > 0)
    vmctl_html (page, " It changed %u file%s in the agent's memory, which later sessions read.",
                notes, plural (notes));
  if (held > 0)
    vmctl_html (page, " <b>%u further change%s held,</b> and not in the project until applied.",
                held, held == 1 ? " is" : "s are");
}

static void
add_refusals (GString *page, const GPtrArray *refusals)
{
  for (guint i = 0; refusals != NULL && i < refusals->len; i++)
    {
      const VmctlRefused *refused = refusals->pdata[i];
      g_autofree char *line =
          vmctl_refused_describe (refused, vmctl_refusal_words (refused->reason));

      *line = g_ascii_toupper (*line);
      vmctl_html (page, "<li>%s.", line);
    }
}

static void
add_verdict (GString *page, const VmctlReportParts *report)
{
  const VmctlSessionStart *start = &report->record->start;
  const VmctlDiff *diff = report->diff;
  guint reached = 0;
  guint denied = 0;
  gint64 requests = report->activity->refused_requests;

  VMCTL_FOREACH (VmctlTraffic, traffic, report->activity->hosts)
    {
      reached += vmctl_report_was_reached (traffic) ? 1 : 0;
      denied += traffic->verdict == VMCTL_DENY;
    }
  add_headline (page, report);
  vmctl_html (page, "<ul>");
  vmctl_report_name_findings (page, &diff->verdict);
  add_circumstances (page, &diff->verdict);
  if (diff->index_entries.is_set)
    add_project (page, diff);
  if (diff->disk_summary != NULL)
    vmctl_html (page,
                "<li>It changed %ld path%s on the VM's own disk, which a new session doesn't see.",
                diff->disk_summary->changes, plural (diff->disk_summary->changes));
  vmctl_html (page, "<li>It reached %u host%s, and was denied %u.", reached, plural (reached),
              denied);
  if (requests > 0)
    vmctl_html (page, "<li><b>%ld of its <a href=#hosts>requests</a> %s refused.</b>", requests,
                requests == 1 ? "was" : "were");
  vmctl_report_sum_up_conversation (page, report->activity->conversation);
  add_carried (page, report->activity->carried_in, "in from earlier sessions");
  add_carried (page, report->activity->carried_out, "out to later sessions");
  add_refusals (page, report->record->refusals);
  for (GStrv warning = report->record->warnings; *warning != NULL; warning++)
    vmctl_html (page, "<li>%s", *warning);
  vmctl_html (page, !report->verified->ok
                        ? "<li><b>The evidence fails its <a href=#seal>checks</a>.</b>"
                    : report->verified->redacted
                        ? "<li>This is from a <a href=#seal>redacted copy</a>, which is as it was "
                          "exported."
                        : "<li>The evidence is as it was sealed.");
  if (g_strcmp0 (start->accelerator, "tcg") == 0)
    vmctl_html (page, "<li>It ran under emulation, where QEMU promises no isolation and its jail "
                      "is the boundary.");
  vmctl_html (page, "</ul></section>\n");
}

static void
add_fact (GString *page, const char *name, const char *value)
{
  if (value != NULL)
    vmctl_html (page, "<dt>%s<dd>%s", name, value);
}

static void
add_facts (GString *page, const VmctlRecord *record)
{
  const VmctlRecorded *settings = &record->start.settings;
  g_autofree char *command = vmctl_text_join_words ((const char *const *) settings->command);
  g_autoptr (GDateTime) started = g_date_time_new_from_iso8601 (record->start.started, NULL);
  g_autofree char *when = started != NULL ? g_date_time_format (started, "%F %T UTC") : NULL;
  gint64 seconds = vmctl_record_seconds (record);
  g_autofree char *length = seconds > 0 ? vmctl_format_time (seconds) : NULL;

  vmctl_html (page, "<h2 id=session>Session</h2><dl>");
  add_fact (page, "Agent", settings->agent);
  add_fact (page, "Command", command);
  add_fact (page, "Project", settings->project);
  add_fact (page, "Share",
            settings->share != VMCTL_SHARE_UNKNOWN ? vmctl_share_modes[settings->share] : NULL);
  add_fact (page, "Profile", settings->profile);
  add_fact (page, "User", record->start.user);
  add_fact (page, "Machine", record->start.machine);
  add_fact (page, "vmctl", record->start.version);
  add_fact (page, "Started", when);
  add_fact (page, "Lasted", length);
  if (record->ended != NULL)
    vmctl_html (page, "<dt>Ended by<dd>%s, with status %ld", vmctl_end_reasons[record->end.reason],
                record->end.exit_code.value);
  add_fact (page, "Id", record->start.id);
  vmctl_html (page, "</dl>\n");
}

static void
add_seal (GString *page, const VmctlVerification *verified)
{
  vmctl_html (page,
              "<h2 id=seal>Seal</h2><p>Compare this digest with the one that was printed when the "
              "session ended: <code>%s</code><table>",
              verified->digest);
  VMCTL_FOREACH (VmctlSealCheck, check, verified->checks)
    vmctl_html (
        page,
        "<tr><td class=narrow><span class='tag %s'>%s</span><th scope=row class=narrow>%s<td>%s",
        check->ok ? "fine" : "high", check->ok ? "ok" : "failed", check->name, check->detail);
  vmctl_html (page, "</table>\n");
  for (GStrv part = verified->uncovered; *part != NULL; part++)
    vmctl_html (page, "<p>Not covered: %s.\n", *part);
}

/* The findings link to the disk's changes, which come after them. */
static void
add_changes (GString *page, const VmctlReportParts *report)
{
  g_autoptr (GHashTable) in_project = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) on_disk = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) disk = g_string_new (NULL);
  VmctlAnchors anchors = { in_project, on_disk };

  vmctl_report_add_work (page, report, &anchors);
  vmctl_report_add_disk (disk, report->diff, &anchors);
  vmctl_report_add_findings (page, &report->diff->verdict, &anchors);
  g_string_append (page, disk->str);
}

char *
vmctl_report_render (const VmctlReportParts *report, GError **error)
{
  g_autofree char *style_path = vmctl_data_path ("share/report.css");
  g_autofree char *style = vmctl_read_text (style_path, error);
  const char *name = report->record->start.settings.name;

  if (style == NULL)
    return NULL;

  GString *page = g_string_new (NULL);

  /* The content security policy is a second line of defence, behind the escaping. */
  vmctl_html (page,
              "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
              "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
              "'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'\">\n"
              "<meta name=viewport content='width=device-width, initial-scale=1'><link rel=icon "
              "href='data:,'>\n<title>vmctl session %s</title>\n<style>\n",
              name);
  g_string_append (page, style);
  vmctl_html (page,
              "</style>\n<header><h1>vmctl session <b>%s</b></h1><nav aria-label=Sections><a "
              "href=#project>Work</a> <a href=#flags>Findings</a> <a href=#disk>Disk</a> ",
              name);
  if (vmctl_conversation_is_shown (report->activity->conversation))
    vmctl_html (page, "<a href=#conversation>Conversation</a> ");
  vmctl_html (page, "<a href=#hosts>Hosts</a> <a href=#timeline>Timeline</a> <a "
                    "href=#seal>Seal</a></nav></header>\n<main>\n");
  add_verdict (page, report);
  add_changes (page, report);
  vmctl_report_add_conversation (page, report->activity->conversation);
  vmctl_report_add_activity (page, report);
  add_facts (page, report->record);
  add_seal (page, report->verified);
  vmctl_html (page, "</main>\n<footer>This report may hold private data: the content of files, "
                    "commands and host names. Only tokens of known formats and the session's own "
                    "secrets are masked. Read it before you pass it on.</footer></html>\n");
  return g_string_free (page, FALSE);
}
