/* The report's frame: the verdict in plain words, the session's facts, and its seal. */
#include "evidence/report.h"

#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "base/units.h"
#include "evidence/html.h"
#include "evidence/risk.h"

#define HIGH 3
#define MEDIUM 2
#define MAX_NAMED_FILES 5

guint
vmctl_report_count (JsonObject *object, const char *key)
{
  JsonArray *array = vmctl_json_array (object, key);

  return array != NULL ? json_array_get_length (array) : 0;
}

JsonObject *
vmctl_report_item (JsonObject *object, const char *key, guint index)
{
  JsonNode *node = json_array_get_element (vmctl_json_array (object, key), index);

  return JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
}

char *
vmctl_report_join (JsonObject *object, const char *key)
{
  g_auto (GStrv) words = vmctl_json_dup_strv (object, key);

  for (GStrv word = words; *word != NULL; word++)
    if (**word == '\0' || strpbrk (*word, " '\"$;|&<>*\n") != NULL)
      {
        g_autofree char *plain = *word;

        *word = g_shell_quote (plain);
      }
  return g_strjoinv (" ", words);
}

static const char *
plural (gint64 count)
{
  return count == 1 ? "" : "s";
}

static void
count_findings (const VmctlReport *report, guint *by_rank)
{
  for (const char *const *part = VMCTL_ARGV ("project", "disk"); *part != NULL; part++)
    for (guint i = 0; i < vmctl_report_count (report->diff, *part); i++)
      by_rank[vmctl_risk_rank_change (vmctl_report_item (report->diff, *part, i))]++;
  for (guint i = 0; i < vmctl_report_count (report->activity, "flags"); i++)
    by_rank[vmctl_risk_rank (
        vmctl_json_string (vmctl_report_item (report->activity, "flags", i), "level"))]++;
}

static void
add_headline (GString *page, const VmctlReport *report)
{
  guint found[HIGH + 1] = { 0 };

  count_findings (report, found);
  if (found[HIGH] > 0)
    vmctl_html (
        page,
        "<section class='verdict high'><h2>Review this session: %u finding%s of high risk.</h2>\n",
        found[HIGH], plural (found[HIGH]));
  else if (!vmctl_json_bool (report->verified, "ok"))
    vmctl_html (page, "<section class='verdict high'><h2>This evidence can't be relied on.</h2>\n");
  else if (report->problems[0] != NULL)
    vmctl_html (page,
                "<section class='verdict high'><h2>Not all of the evidence could be read.</h2>\n");
  else if (found[MEDIUM] > 0)
    vmctl_html (page,
                "<section class='verdict medium'><h2>Nothing of high risk; %u finding%s worth a "
                "look.</h2>\n",
                found[MEDIUM], plural (found[MEDIUM]));
  else
    vmctl_html (page, "<section class='verdict fine'><h2>No rule found anything risky.</h2>\n");
}

static void
add_carried (GString *page, const VmctlReport *report, const char *key, const char *direction)
{
  g_auto (GStrv) paths = vmctl_json_dup_strv (report->activity, key);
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

static void
add_verdict (GString *page, const VmctlReport *report)
{
  g_auto (GStrv) warnings = vmctl_json_dup_strv (report->record, "warnings");
  guint files = vmctl_report_count (report->diff, "project");
  long on_disk = vmctl_json_int (vmctl_json_object (report->diff, "disk_summary"), "changes");
  guint reached = 0;
  guint denied = 0;

  for (guint i = 0; i < vmctl_report_count (report->activity, "hosts"); i++)
    {
      JsonObject *host = vmctl_report_item (report->activity, "hosts", i);

      reached += vmctl_report_was_reached (host) ? 1 : 0;
      denied += g_strcmp0 (vmctl_json_string (host, "verdict"), "deny") == 0;
    }
  add_headline (page, report);
  vmctl_html (page, "<ul>");
  if (vmctl_json_array (report->diff, "project") != NULL)
    vmctl_html (page, "<li>It changed %u path%s in the project.", files, plural (files));
  if (vmctl_json_array (report->diff, "disk") != NULL)
    vmctl_html (page,
                "<li>It changed %ld path%s on the VM's own disk, which a new session doesn't see.",
                on_disk, plural (on_disk));
  vmctl_html (page, "<li>It reached %u host%s, and was denied %u.", reached, plural (reached),
              denied);
  add_carried (page, report, "carried_in", "in from earlier sessions");
  add_carried (page, report, "carried_out", "out to later sessions");
  if (vmctl_report_count (report->record, "cache") > 0)
    {
      g_autofree char *folders = vmctl_report_join (report->record, "cache");

      vmctl_html (page, "<li><b>Its cache outlives the revert, and is not in this report:</b> %s",
                  folders);
    }
  if (vmctl_json_string (report->record, "parent") != NULL)
    vmctl_html (
        page,
        "<li><b>It went on from the disk of session %s,</b> whose changes are not in this report.",
        vmctl_json_string (report->record, "parent"));
  for (GStrv problem = report->problems; *problem != NULL; problem++)
    vmctl_html (page, "<li><b>Missing:</b> %s", *problem);
  for (GStrv warning = warnings; *warning != NULL; warning++)
    vmctl_html (page, "<li>%s", *warning);
  vmctl_html (page, vmctl_json_bool (report->verified, "ok")
                        ? "<li>The evidence is as it was sealed."
                        : "<li><b>The evidence fails its <a href=#seal>checks</a>.</b>");
  if (g_strcmp0 (vmctl_json_string (report->record, "accelerator"), "tcg") == 0)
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

static GDateTime *
time_of (JsonObject *record, const char *key)
{
  return vmctl_json_string (record, key) != NULL
             ? g_date_time_new_from_iso8601 (vmctl_json_string (record, key), NULL)
             : NULL;
}

static void
add_facts (GString *page, JsonObject *record)
{
  g_autofree char *command = vmctl_report_join (record, "command");
  g_autoptr (GDateTime) started = time_of (record, "started");
  g_autoptr (GDateTime) ended = time_of (record, "ended");
  g_autofree char *when = started != NULL ? g_date_time_format (started, "%F %T UTC") : NULL;
  g_autofree char *length =
      started != NULL && ended != NULL
          ? vmctl_format_time (MAX (1, g_date_time_difference (ended, started) / G_USEC_PER_SEC))
          : NULL;

  vmctl_html (page, "<h2 id=session>Session</h2><dl>");
  add_fact (page, "Agent", vmctl_json_string (record, "agent"));
  add_fact (page, "Command", command);
  add_fact (page, "Project", vmctl_json_string (record, "project"));
  add_fact (page, "Share", vmctl_json_string (record, "share"));
  add_fact (page, "Started", when);
  add_fact (page, "Lasted", length);
  if (ended != NULL)
    vmctl_html (page, "<dt>Ended by<dd>%s, with status %ld", vmctl_json_string (record, "reason"),
                vmctl_json_int (record, "exit_code"));
  add_fact (page, "Id", vmctl_json_string (record, "id"));
  vmctl_html (page, "</dl>\n");
}

static void
add_seal (GString *page, JsonObject *verified)
{
  vmctl_html (page,
              "<h2 id=seal>Seal</h2><p>Compare this digest with the one that was printed when the "
              "session ended: <code>%s</code><table>",
              vmctl_json_string (verified, "digest"));
  for (guint i = 0; i < vmctl_report_count (verified, "checks"); i++)
    {
      JsonObject *check = vmctl_report_item (verified, "checks", i);
      gboolean ok = vmctl_json_bool (check, "ok");

      vmctl_html (
          page,
          "<tr><td class=narrow><span class='tag %s'>%s</span><th scope=row class=narrow>%s<td>%s",
          ok ? "fine" : "high", ok ? "ok" : "failed", vmctl_json_string (check, "name"),
          vmctl_json_string (check, "detail"));
    }
  vmctl_html (page, "</table>\n");

  g_auto (GStrv) uncovered = vmctl_json_dup_strv (verified, "uncovered");

  for (GStrv part = uncovered; *part != NULL; part++)
    vmctl_html (page, "<p>Not covered: %s.\n", *part);
}

char *
vmctl_report_render (const VmctlReport *report, GError **error)
{
  g_autofree char *style_path = vmctl_data_path ("share/report.css");
  g_autofree char *style = vmctl_read_text (style_path, error);
  const char *name = vmctl_json_string (report->record, "name");

  if (style == NULL)
    return NULL;

  GString *page = g_string_new (NULL);

  /* The policy is a second line of defence, behind the escaping. */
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
              "href=#flags>Flags</a> <a href=#project>Project</a> <a href=#disk>Disk</a> "
              "<a href=#hosts>Hosts</a> <a href=#timeline>Timeline</a> <a "
              "href=#seal>Seal</a></nav></header>\n<main>\n",
              name);
  add_verdict (page, report);
  vmctl_report_add_flags (page, report);
  vmctl_report_add_project (page, report);
  vmctl_report_add_disk (page, report);
  vmctl_report_add_hosts (page, report);
  vmctl_report_add_timeline (page, report);
  add_facts (page, report->record);
  add_seal (page, report->verified);
  vmctl_html (page, "</main>\n<footer>This report may hold private data: the content of files, "
                    "commands and host names. Only tokens of known formats and the session's own "
                    "secrets are masked. Read it before you pass it on.</footer></html>\n");
  return g_string_free (page, FALSE);
}
