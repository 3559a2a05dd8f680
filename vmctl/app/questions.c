/* Asks about each site that the agent was denied, once, and one at a time. */
#include "app/calls.h"
#include "app/widgets.h"
#include "app/words.h"
#include "model/event.h"

/* A guest could otherwise keep asking for ever. */
#define MAX_SITES 200

typedef struct
{
  App *app;
  GtkWidget *widget;
  GtkWidget *row;
  GtkWidget *text;
  char *session;
  GHashTable *seen;   /* Every site so far. It owns the names. */
  GHashTable *allows; /* The set of the session's allow rules. */
  GQueue waiting;     /* The sites that have no answer yet. The first is on show. */
} Questions;

static void
clear_questions (gpointer data)
{
  Questions *questions = data;

  g_free (questions->session);
  g_hash_table_unref (questions->seen);
  g_hash_table_unref (questions->allows);
  g_queue_clear (&questions->waiting);
}

static void
show_next (Questions *questions)
{
  const char *site = g_queue_peek_head (&questions->waiting);
  g_autofree char *text = site != NULL
                              ? g_strdup_printf (_ ("The agent wants to reach %s. It could send "
                                                    "your files there. Allow that for this task?"),
                                                 site)
                              : NULL;

  gtk_label_set_text (GTK_LABEL (questions->text), text != NULL ? text : "");
  gtk_widget_set_visible (questions->row, site != NULL);
}

static void
refuse (Questions *questions)
{
  g_queue_pop_head (&questions->waiting);
  show_next (questions);
}

static void
on_allowed (Questions *questions, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) session = vmctl_client_allow_finish (questions->app->client, result, &error);

  if (session == NULL)
    widgets_add_problem (questions->widget, _ ("The site could not be allowed."), error->message);
}

static void
allow (Questions *questions)
{
  const char *rules[] = { g_queue_peek_head (&questions->waiting), NULL };

  vmctl_client_allow_async (questions->app->client, questions->session, rules,
                            FOR_WIDGET (questions->widget, on_allowed, questions));
  refuse (questions);
}

static gboolean
limits_host (gpointer rule, gpointer unused, gpointer host)
{
  return words_rule_limits (rule, host);
}

/* A denial with no fix comes from a rule of the user's, and needs no question. Nor does one at a
 * site that is open only for some requests, such as downloads: whether it was a request that was
 * refused or another port, a yes would open uploads at a site that looks harmless. */
static void
on_event (GtkWidget *widget, JsonObject *entry)
{
  Questions *questions = widgets_get_state (widget);
  g_autoptr (VmctlEvent) event = vmctl_event_from_json (entry, NULL);

  if (event != NULL && event->type == VMCTL_EVENT_POLICY)
    VMCTL_FOREACH (VmctlPolicyRule, rule, event->rules)
      if (!rule->deny)
        g_hash_table_add (questions->allows, g_strdup (rule->rule));
  if (event == NULL || (event->type != VMCTL_EVENT_DNS && event->type != VMCTL_EVENT_NET)
      || event->verdict != VMCTL_DENY || event->fix == NULL
      || g_hash_table_find (questions->allows, limits_host, (gpointer) event->host) != NULL
      || !words_is_site (event->host) || !g_str_has_prefix (event->fix, event->host)
      || g_hash_table_size (questions->seen) >= MAX_SITES
      || g_hash_table_contains (questions->seen, event->fix))
    return;
  g_queue_push_tail (&questions->waiting, g_strdup (event->fix));
  g_hash_table_add (questions->seen, g_queue_peek_tail (&questions->waiting));
  show_next (questions);
}

GtkWidget *
questions_new (App *app, const char *session, VmctlMonitor *monitor)
{
  GtkWidget *widget = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  Questions *questions = widgets_attach_state (widget, sizeof *questions, clear_questions);

  *questions = (Questions){ app, widget, widgets_add_row (widget), .session = g_strdup (session),
                            .seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  questions->allows = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gtk_style_context_add_class (gtk_widget_get_style_context (questions->row), "caution");
  questions->text = widgets_add_text (questions->row, "", "section");
  widgets_add_button (questions->row, _ ("_Allow"), NULL, G_CALLBACK (allow), questions);
  widgets_add_button (questions->row, _ ("_Don't allow"), NULL, G_CALLBACK (refuse), questions);
  gtk_widget_set_no_show_all (questions->row, TRUE);
  show_next (questions);
  g_signal_connect_object (monitor, "event", G_CALLBACK (on_event), widget, G_CONNECT_SWAPPED);
  return widget;
}
