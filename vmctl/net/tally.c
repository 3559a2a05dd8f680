/* Turns network events into log entries, in bounded space. */
#include "net/tally.h"

#include "base/units.h"

#define LONGEST_INTERVAL 600
#define MAX_LINES 50000

/* New entries that one domain, and all together, may have at once. Both regain one a second. */
#define DOMAIN_BUDGET 200
#define TOTAL_BUDGET 5000

typedef struct
{
  VmctlEvent *event; /* Its sums, and its time "since", are of what is not written yet. */
  gint64 due;
  gint64 interval;
} Line;

typedef struct
{
  gint64 spent;
  gint64 updated;
} Budget;

struct VmctlTally
{
  VmctlReportFunc write;
  gpointer data;
  gboolean is_timed;
  guint timer;
  gint64 ticks;
  GHashTable *lines;
  GQueue waiting;
  GHashTable *budgets;
};

static void
free_line (gpointer data)
{
  vmctl_event_free (((Line *) data)->event);
  g_free (data);
}

VmctlTally *
vmctl_tally_new (VmctlReportFunc write, gpointer data, gboolean is_timed)
{
  VmctlTally *tally = g_new0 (VmctlTally, 1);

  *tally = (VmctlTally){ write, data, is_timed };
  tally->lines = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_line);
  tally->budgets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return tally;
}

void
vmctl_tally_free (VmctlTally *tally)
{
  g_clear_handle_id (&tally->timer, g_source_remove);
  g_queue_clear (&tally->waiting);
  g_hash_table_unref (tally->lines);
  g_hash_table_unref (tally->budgets);
  g_free (tally);
}

/* The timer rests while nothing is waiting, so a timed tally goes by the clock. */
static gint64
now (const VmctlTally *tally)
{
  return tally->is_timed ? g_get_monotonic_time () / G_USEC_PER_SEC : tally->ticks;
}

/* "*.example.com" for what lies below that, "*.com" for example.com, and an address's /16. */
static char *
domain_of (const char *host)
{
  g_auto (GStrv) labels = g_strsplit (host, ".", -1);
  guint count = g_strv_length (labels);

  if (count < 2)
    return g_strdup ("*");
  if (g_hostname_is_ip_address (host))
    return g_strdup_printf ("%s.%s.0.0/16", labels[0], labels[1]);
  return count == 2 ? g_strconcat ("*.", labels[1], NULL)
                    : g_strjoin (".", "*", labels[count - 2], labels[count - 1], NULL);
}

/* Each type and verdict has its own budgets, so that denials can't crowd out what got through. */
static Budget *
find_budget (VmctlTally *tally, const VmctlEvent *event, const char *domain, gboolean make)
{
  g_autofree char *key = g_strdup_printf ("%u %u %s", event->type, event->verdict, domain);
  Budget *budget = g_hash_table_lookup (tally->budgets, key);

  if (budget == NULL && make)
    {
      budget = g_new0 (Budget, 1);
      g_hash_table_insert (tally->budgets, g_steal_pointer (&key), budget);
    }
  if (budget != NULL)
    *budget = (Budget){ MAX (0, budget->spent - (now (tally) - budget->updated)), now (tally) };
  return budget;
}

static const char *
or_empty (const char *text)
{
  return text != NULL ? text : "";
}

static char *
key_of (const VmctlEvent *event)
{
  return g_strdup_printf (
      "%u %u %s %u %s %s %s %s %d %s %s %s %d", event->type, event->verdict, event->host,
      event->port, or_empty (event->protocol), or_empty (event->rule), or_empty (event->reason),
      or_empty (event->method), (int) event->status.value, or_empty (event->flag),
      or_empty (event->notice), or_empty (event->record), event->harmless);
}

static Line *
ensure_line (VmctlTally *tally, const VmctlEvent *event)
{
  g_autofree char *key = key_of (event);
  Line *line = g_hash_table_lookup (tally->lines, key);

  if (line != NULL)
    return line;
  line = g_new0 (Line, 1);
  line->event = vmctl_event_copy (event);
  line->event->count = line->event->bytes_sent = line->event->bytes_received = 0;
  g_hash_table_insert (tally->lines, g_steal_pointer (&key), line);
  return line;
}

static Line *
find_line (VmctlTally *tally, const VmctlEvent *event)
{
  g_autofree char *key = key_of (event);
  Line *line = g_hash_table_lookup (tally->lines, key);

  if (line != NULL)
    return line;

  g_autofree char *domain = domain_of (event->host);
  Budget *total = find_budget (tally, event, "", TRUE);
  Budget *own = find_budget (tally, event, domain, total->spent < TOTAL_BUDGET);

  if (own != NULL && own->spent < DOMAIN_BUDGET && total->spent < TOTAL_BUDGET)
    {
      own->spent++;
      total->spent++;
      return ensure_line (tally, event);
    }
  return ensure_line (tally,
                      &(VmctlEvent){ event->type, .host = own != NULL ? domain : "*",
                                     .protocol = event->protocol, .verdict = event->verdict,
                                     .reason = VMCTL_TALLY_FOLDED, .harmless = event->harmless,
                                     .refused = event->refused });
}

static void
write_line (VmctlTally *tally, Line *line)
{
  VmctlEvent sums = *line->event;

  line->event->since = NULL;
  line->event->count = line->event->bytes_sent = line->event->bytes_received = 0;
  line->interval = CLAMP (line->interval * 2, 1, LONGEST_INTERVAL);
  line->due = now (tally) + line->interval;
  tally->write (&sums, tally->data);
  g_free ((char *) sums.since);
}

static void
write_waiting (VmctlTally *tally, gint64 due_by)
{
  for (guint left = tally->waiting.length; left > 0; left--)
    {
      Line *line = g_queue_pop_head (&tally->waiting);

      if (line->due <= due_by)
        write_line (tally, line);
      else
        g_queue_push_tail (&tally->waiting, line);
    }
}

void
vmctl_tally_flush (VmctlTally *tally)
{
  write_waiting (tally, G_MAXINT64);
}

gboolean
vmctl_tally_tick (VmctlTally *tally)
{
  tally->ticks++;
  write_waiting (tally, now (tally));
  return tally->waiting.length > 0;
}

static gboolean
on_timer (gpointer data)
{
  VmctlTally *tally = data;

  if (!vmctl_tally_tick (tally))
    tally->timer = 0;
  return tally->timer != 0;
}

void
vmctl_tally_add (VmctlTally *tally, const VmctlEvent *event)
{
  /* With the budgets, filling the table takes hours, and starting over loses nothing. */
  if (g_hash_table_size (tally->lines) >= MAX_LINES)
    {
      vmctl_tally_flush (tally);
      g_hash_table_remove_all (tally->lines);
      g_hash_table_remove_all (tally->budgets);
    }

  Line *line = find_line (tally, event);

  line->event->count += event->count;
  line->event->bytes_sent += event->bytes_sent;
  line->event->bytes_received += event->bytes_received;
  if (line->event->since == NULL)
    {
      line->event->since = vmctl_timestamp_now ();
      g_queue_push_tail (&tally->waiting, line);
    }
  if (tally->is_timed && tally->timer == 0)
    tally->timer = g_timeout_add (1000, on_timer, tally);
}
