/* The report's hosts and timeline. */
#include "base/text.h"
#include "base/units.h"
#include "evidence/html.h"
#include "evidence/report.h"
#include "evidence/screenshots.h"

/* A longer run of one type of entry is folded. */
#define MAX_RUN 8

/* Once the timeline has this many bytes, it leaves out the entries that come by the thousand. */
#define TIMELINE_ROOM (300u << 10)

/* Of more screenshots than this, only every n-th is shown. */
#define MAX_SCREENSHOTS 60

/* A host that was allowed may still have been out of reach. */
gboolean
vmctl_report_was_reached (const VmctlTraffic *traffic)
{
  return traffic->verdict == VMCTL_ALLOW
         && (traffic->reason == NULL || traffic->bytes_sent > 0 || traffic->bytes_received > 0);
}

static void
add_host (GString *page, const VmctlTraffic *traffic)
{
  gboolean denied = traffic->verdict == VMCTL_DENY;
  gboolean reached = vmctl_report_was_reached (traffic);
  g_autofree char *sent = vmctl_format_size ((gint64) traffic->bytes_sent);
  g_autofree char *received = vmctl_format_size ((gint64) traffic->bytes_received);

  vmctl_html (page, "\n<tr><td class=narrow><span class='tag %s'>%s</span><td><code>%s",
              denied    ? "medium"
              : reached ? "fine"
                        : "low",
              denied    ? "denied"
              : reached ? "reached"
                        : "failed",
              traffic->host);
  if (traffic->port != 0)
    vmctl_html (page, ":%u", traffic->port);
  vmctl_html (page, "</code> <small>%s</small><td>%ld<td>%s<td>%s", traffic->reason,
              (long) traffic->count, denied ? "" : sent, denied ? "" : received);
}

static void
add_hosts (GString *page, const GPtrArray *hosts)
{
  vmctl_html (page, "<h2 id=hosts>Hosts</h2>");
  vmctl_html (page, hosts->len > 0
                        ? "<table><tr><th>Verdict<th>Host<th>Attempts<th>Sent<th>Received"
                        : "<p>It tried to reach none.<table>");
  for (gboolean denied = FALSE; denied <= TRUE; denied++)
    VMCTL_FOREACH (VmctlTraffic, traffic, hosts)
      if ((traffic->verdict == VMCTL_DENY) == denied)
        add_host (page, traffic);
  vmctl_html (page, "</table>\n");
}

/* The table of hosts has the connections. This adds what happened within them. */
static void
add_requests (GString *page, const VmctlRecord *record)
{
  g_autoptr (GPtrArray) refused = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlDenial, denial, record->denied)
    if (denial->kind != VMCTL_DENIED_HOST)
      g_ptr_array_add (refused, denial);

  g_auto (GStrv) lines = vmctl_denials_describe (refused, record->failures, NULL, NULL);

  if (*lines == NULL)
    return;
  vmctl_html (page, "<h3>Refusals and failures</h3><ul>");
  for (GStrv line = lines; *line != NULL; line++)
    {
      **line = g_ascii_toupper (**line);
      vmctl_html (page, "<li>%s.", *line);
    }
  vmctl_html (page, "</ul>\n");
}

/* A refusal must not be folded away in a run of downloads. */
static gboolean
are_alike (const VmctlEvent *a, const VmctlEvent *b)
{
  return a->type == b->type && a->source == b->source
         && (a->type != VMCTL_EVENT_HTTP
             || vmctl_event_classify_request (a) == vmctl_event_classify_request (b));
}

static void
add_rules (GString *page, const GPtrArray *rules)
{
  if (rules->len == 0)
    vmctl_html (page, "no host is allowed");
  VMCTL_FOREACH (VmctlPolicyRule, rule, rules)
    vmctl_html (page, "%s%s <code>%s</code>", rule != rules->pdata[0] ? ", " : "",
                rule->deny ? "deny" : "allow", rule->rule);
}

/* A text without a @label says what happened, and so stands out. */
static void
add_text (GString *page, const char *label, const char *text)
{
  if (text != NULL && *text != '\0' && label == NULL)
    vmctl_html (page, "<code>%s</code> ", text);
  else if (text != NULL && *text != '\0')
    vmctl_html (page, "<small>%s %s</small> ", label, text);
}

static void
add_words (GString *page, const char *label, const char *const *words)
{
  g_autofree char *text = vmctl_text_join_words (words);

  add_text (page, label, text);
}

static void
add_number (GString *page, const char *label, VmctlMaybe number)
{
  if (number.is_set)
    vmctl_html (page, "<small>%s %ld</small> ", label, number.value);
}

/* The members that the event's type doesn't have are unset, and so add nothing. */
static void
add_details (GString *page, const VmctlEvent *event)
{
  gboolean is_limit = event->type == VMCTL_EVENT_LIMIT;
  gboolean is_tally = event->since != NULL && event->type != VMCTL_EVENT_HTTP;

  if (event->rules != NULL)
    add_rules (page, event->rules);
  add_words (page, NULL, event->argv);
  add_words (page, NULL, (const char *const *) event->start.settings.command);
  add_text (page, NULL, is_tally ? vmctl_decisions[event->verdict] : NULL);
  add_text (page, NULL, event->refused ? "refused" : NULL);
  add_text (page, NULL, event->input != NULL ? event->input : vmctl_actions[event->action]);
  add_text (page, NULL, event->type == VMCTL_EVENT_FEED ? vmctl_feed_states[event->state] : NULL);
  add_text (page, NULL, is_limit ? vmctl_limits[event->limit] : NULL);
  add_text (page, NULL, event->part);
  add_text (page, NULL, event->method);
  add_text (page, NULL, event->host);
  add_text (page, NULL, event->path);
  add_text (page, NULL, event->name != NULL ? event->name : event->start.settings.name);
  add_number (page, "port", (VmctlMaybe){ event->port != 0, event->port });
  add_number (page, "host_port", (VmctlMaybe){ event->host_port != 0, event->host_port });
  add_number (page, "status", event->status);
  add_number (page, "exit_code", event->end.exit_code);
  add_number (page, "uid", event->uid);
  add_number (page, "count", (VmctlMaybe){ is_tally || event->count > 0, (gint64) event->count });
  add_words (page, "hosts", event->hosts);
  add_words (page, "secrets", event->secrets);
  add_text (page, "from", event->from);
  add_text (page, "flag", event->flag);
  add_text (page, "notice", event->notice);
  add_text (page, "rule", event->refused ? event->rule : NULL);
  add_text (page, "reason",
            event->reason != NULL ? event->reason : vmctl_end_reasons[event->end.reason]);
  add_number (page, "value", (VmctlMaybe){ is_limit, event->value });
  add_text (page, "detail", event->detail);
}

static void
add_screenshot (GString *page, const char *dir, const VmctlEvent *event, gint64 count)
{
  gint64 number = event->number;
  gboolean is_chosen =
      number >= 1 && number <= count && (count - number) % (count / MAX_SCREENSHOTS + 1) == 0;
  g_autoptr (GString) png = is_chosen ? vmctl_screenshot_load (dir, event) : NULL;
  g_autofree char *text =
      png != NULL ? g_base64_encode ((const guchar *) png->str, png->len) : NULL;

  if (text != NULL)
    g_string_append_printf (
        page, "<img class=screen alt='The screen at this time' src='data:image/png;base64,%s'>",
        text);
  else
    vmctl_html (page, "<small>screenshot-%ld.png %s</small>", number,
                is_chosen ? "has changed, is missing, or was not exported"
                          : "is in the session's folder");
}

static void
add_event (GString *page, const char *dir, const VmctlEvent *event, gint64 screenshots)
{
  const char *clock = event->time != NULL ? strchr (event->time, 'T') : NULL;
  g_autofree char *seconds = clock != NULL ? g_strndup (clock + 1, strlen ("00:00:00")) : NULL;

  vmctl_html (page, "<div class=event><time>%s</time><b>%s%s</b><span>", seconds,
              event->source == VMCTL_FROM_GUEST ? "guest " : "",
              event->type != VMCTL_EVENT_UNREADABLE ? vmctl_event_types[event->type]
                                                    : "unreadable");
  add_details (page, event);
  if (event->type == VMCTL_EVENT_SCREENSHOT)
    add_screenshot (page, dir, event, screenshots);
  vmctl_html (page, "</span></div>\n");
}

static gboolean
is_commonplace (const VmctlEvent *event)
{
  return event->source == VMCTL_FROM_GUEST || event->action == VMCTL_ACTION_READ
         || event->action == VMCTL_ACTION_CHANGED
         || (event->type == VMCTL_EVENT_HTTP
             && vmctl_event_classify_request (event) == VMCTL_REQUEST_READ);
}

void
vmctl_report_add_activity (GString *page, const VmctlReportParts *report)
{
  const VmctlActivity *activity = report->activity;
  VmctlEvent **events = (VmctlEvent **) activity->timeline->pdata;
  guint count = activity->timeline->len;
  gint64 screenshots = 0;
  gint64 omitted = activity->omitted;

  add_hosts (page, activity->hosts);
  add_requests (page, report->record);
  for (guint i = 0; i < count; i++)
    screenshots += events[i]->type == VMCTL_EVENT_SCREENSHOT;
  vmctl_html (page,
              "<h2 id=timeline>Timeline</h2><p class=note>Times are the host's, in UTC. The host "
              "saw all of this itself, except the %ld programs marked <b>guest</b>, which the "
              "guest reported.</p>\n",
              activity->programs);

  gsize full = page->len + TIMELINE_ROOM;

  for (guint first = 0, end = 0; first < count; first = end)
    {
      while (end < count && are_alike (events[end], events[first]))
        end++;
      for (guint i = first; i < end; i++)
        {
          if (end - first > MAX_RUN && i == first + MAX_RUN / 2)
            vmctl_html (page, "<details class=fold><summary>%u more like these</summary>", end - i);
          if (page->len > full && is_commonplace (events[i]))
            omitted++;
          else
            add_event (page, report->record->dir, events[i], screenshots);
        }
      if (end - first > MAX_RUN)
        vmctl_html (page, "</details>\n");
    }
  if (omitted > 0)
    vmctl_html (page,
                "<p>%ld further entries are left out; <code>vmctl session log</code> has them.",
                omitted);
}
