/* The report's hosts and timeline. */
#include "base/json.h"
#include "base/program.h"
#include "evidence/html.h"
#include "evidence/report.h"
#include "evidence/screenshots.h"

/* A longer run of one kind of entry is folded. */
#define MAX_RUN 8

/* Beyond this many, an even choice of them is shown. */
#define MAX_SCREENSHOTS 60

/* One that was allowed may still have been out of reach. */
gboolean
vmctl_report_was_reached (JsonObject *host)
{
  return g_strcmp0 (vmctl_json_string (host, "verdict"), "allow") == 0
         && (g_strcmp0 (vmctl_json_string (host, "reason"), "") == 0
             || vmctl_json_int (host, "bytes_sent") > 0
             || vmctl_json_int (host, "bytes_received") > 0);
}

static void
add_host (GString *page, JsonObject *host, gboolean denied)
{
  gboolean reached = vmctl_report_was_reached (host);
  g_autofree char *sent = g_format_size ((guint64) vmctl_json_int (host, "bytes_sent"));
  g_autofree char *received = g_format_size ((guint64) vmctl_json_int (host, "bytes_received"));

  vmctl_html (page, "\n<tr><td class=narrow><span class='tag %s'>%s</span><td><code>%s",
              denied    ? "medium"
              : reached ? "fine"
                        : "low",
              denied    ? "denied"
              : reached ? "reached"
                        : "failed",
              vmctl_json_string (host, "host"));
  if (vmctl_json_int (host, "port") != 0)
    vmctl_html (page, ":%ld", vmctl_json_int (host, "port"));
  vmctl_html (page, "</code> <small>%s</small><td>%ld<td>%s<td>%s",
              vmctl_json_string (host, "reason"), vmctl_json_int (host, "count"),
              denied ? "" : sent, denied ? "" : received);
}

void
vmctl_report_add_hosts (GString *page, const VmctlReport *report)
{
  guint count = vmctl_report_count (report->activity, "hosts");

  vmctl_html (
      page,
      count > 0
          ? "<h2 id=hosts>Hosts</h2><table><tr><th>Verdict<th>Host<th>Attempts<th>Sent<th>Received"
          : "<h2 id=hosts>Hosts</h2><p>It tried to reach none.<table>");
  for (gboolean denied = FALSE; denied <= TRUE; denied++)
    for (guint i = 0; i < count; i++)
      {
        JsonObject *host = vmctl_report_item (report->activity, "hosts", i);

        if ((g_strcmp0 (vmctl_json_string (host, "verdict"), "deny") == 0) == denied)
          add_host (page, host, denied);
      }
  vmctl_html (page, "</table>\n");
}

static void
add_rules (GString *page, JsonObject *entry)
{
  if (vmctl_report_count (entry, "rules") == 0)
    vmctl_html (page, "no host is allowed");
  for (guint i = 0; i < vmctl_report_count (entry, "rules"); i++)
    {
      JsonObject *rule = vmctl_report_item (entry, "rules", i);

      vmctl_html (page, "%s%s <code>%s</code>", i > 0 ? ", " : "",
                  vmctl_json_bool (rule, "deny") ? "deny" : "allow",
                  vmctl_json_string (rule, "rule"));
    }
}

/* By key and not by type, so that a type from a newer vmctl shows too. */
static void
add_details (GString *page, JsonObject *entry)
{
  static const char *const bare[] = { "argv", "command", "verdict", "action", "state", "limit",
                                      "part", "method",  "host",    "path",   "name",  NULL };
  static const char *const named[] = { "port",   "host_port", "status",  "exit_code", "uid",
                                       "count",  "hosts",     "secrets", "from",      "flag",
                                       "reason", "value",     "detail",  NULL };

  if (json_object_has_member (entry, "rules"))
    add_rules (page, entry);
  for (int pass = 0; pass < 2; pass++)
    for (const char *const *key = pass == 0 ? bare : named; *key != NULL; key++)
      {
        JsonNode *node = json_object_get_member (entry, *key);
        g_autofree char *text =
            node == NULL ? NULL
            : json_node_get_value_type (node) == G_TYPE_INT64
                ? g_strdup_printf ("%" G_GINT64_FORMAT, json_node_get_int (node))
            : JSON_NODE_HOLDS_ARRAY (node) ? vmctl_report_join (entry, *key)
                                           : vmctl_json_dup_bytes (entry, *key);

        if (text == NULL || *text == '\0')
          continue;
        if (pass == 0)
          vmctl_html (page, "<code>%s</code> ", text);
        else
          vmctl_html (page, "<small>%s %s</small> ", *key, text);
      }
}

static gboolean
is_alike (JsonObject *a, JsonObject *b)
{
  return g_strcmp0 (vmctl_json_string (a, "type"), vmctl_json_string (b, "type")) == 0
         && g_strcmp0 (vmctl_json_string (a, "source"), vmctl_json_string (b, "source")) == 0;
}

static gboolean
is_screenshot (JsonObject *entry)
{
  return g_strcmp0 (vmctl_json_string (entry, "type"), "screenshot") == 0;
}

static gint64
count_screenshots (const VmctlReport *report)
{
  gint64 count = 0;

  for (guint i = 0; i < vmctl_report_count (report->activity, "timeline"); i++)
    count += is_screenshot (vmctl_report_item (report->activity, "timeline", i));
  return count;
}

static void
add_screenshot (GString *page, const VmctlReport *report, JsonObject *entry, gint64 count)
{
  gint64 number = vmctl_json_int (entry, "number");
  gboolean is_chosen =
      number >= 1 && number <= count && (count - number) % (count / MAX_SCREENSHOTS + 1) == 0;
  g_autoptr (GString) png = is_chosen ? vmctl_screenshot_load (report->dir, entry) : NULL;
  g_autofree char *text =
      png != NULL ? g_base64_encode ((const guchar *) png->str, png->len) : NULL;

  if (text != NULL)
    g_string_append_printf (
        page, "<img class=screen alt='The screen at this time' src='data:image/png;base64,%s'>",
        text);
  else
    vmctl_html (page, "<small>screenshot-%ld.png %s</small>", number,
                is_chosen ? "has changed, or is missing" : "is in the session's folder");
}

static void
add_entry (GString *page, const VmctlReport *report, JsonObject *entry, gint64 screenshots)
{
  const char *time = vmctl_json_string (entry, "time");
  const char *clock = time != NULL ? strchr (time, 'T') : NULL;
  g_autofree char *seconds = clock != NULL ? g_strndup (clock + 1, strlen ("00:00:00")) : NULL;

  vmctl_html (page, "<div class=event><time>%s</time><b>%s%s</b><span>", seconds,
              g_strcmp0 (vmctl_json_string (entry, "source"), "guest") == 0 ? "guest " : "",
              vmctl_json_string (entry, "type"));
  add_details (page, entry);
  if (is_screenshot (entry))
    add_screenshot (page, report, entry, screenshots);
  vmctl_html (page, "</span></div>\n");
}

void
vmctl_report_add_timeline (GString *page, const VmctlReport *report)
{
  guint count = vmctl_report_count (report->activity, "timeline");
  gint64 screenshots = count_screenshots (report);

  vmctl_html (page,
              "<h2 id=timeline>Timeline</h2><p class=note>Times are the host's, in UTC. The host "
              "saw all of this itself, except the %ld programs marked <b>guest</b>, which the "
              "guest reported.</p>\n",
              vmctl_json_int (report->activity, "programs"));
  for (guint first = 0, end = 0; first < count; first = end)
    {
      JsonObject *entry = vmctl_report_item (report->activity, "timeline", first);

      while (end < count && is_alike (entry, vmctl_report_item (report->activity, "timeline", end)))
        end++;
      for (guint i = first; i < end; i++)
        {
          if (end - first > MAX_RUN && i == first + MAX_RUN / 2)
            vmctl_html (page, "<details class=fold><summary>%u more like these</summary>", end - i);
          add_entry (page, report, vmctl_report_item (report->activity, "timeline", i),
                     screenshots);
        }
      if (end - first > MAX_RUN)
        vmctl_html (page, "</details>\n");
    }
  if (vmctl_json_int (report->activity, "omitted") > 0)
    vmctl_html (page,
                "<p>%ld further entries are left out; <code>vmctl session log</code> has them.",
                vmctl_json_int (report->activity, "omitted"));
}
