/* The page of a session that runs: its desktop, its conversation, its time and Stop. */
#include "app/job.h"
#include "app/widgets.h"

#define CONVERSATION_WIDTH 440

typedef struct
{
  App *app;
  GtkWidget *widget;
  GtkWidget *time;
  GtkWidget *stop;
  GtkWidget *screen;
  GtkWidget *conversation;
  gint64 end; /* In seconds of the wall clock; 0 with no limit. */
  guint ticker;
} Page;

static gboolean
show_time (gpointer data)
{
  const Page *page = data;
  int minutes = (int) MAX ((page->end - g_get_real_time () / G_USEC_PER_SEC + 30) / 60, 1);
  g_autofree char *text = g_strdup_printf (
      ngettext ("The agent stops in %d minute", "The agent stops in %d minutes", (gulong) minutes),
      minutes);

  gtk_label_set_text (GTK_LABEL (page->time), !gtk_widget_get_sensitive (page->stop)
                                                  ? _ ("Stopping…")
                                              : page->end > 0 ? text
                                                              : _ ("The agent has no time limit"));
  return G_SOURCE_CONTINUE;
}

static Job *
new_job (App *app)
{
  Job *job = job_new (app);

  json_object_set_string_member (job->data, "id", app->running);
  return job;
}

static void
on_ended (Job *job, GtkWidget *widget)
{
  result_show (job->app, text_of (job->data, "id"));
}

static void
stop (Page *page)
{
  gtk_widget_set_sensitive (page->stop, FALSE);
  show_time (page);
  job_start (new_job (page->app), page->widget, job_stop_session, on_ended);
}

/* The desktop and the conversation both take Tab for themselves. */
static gboolean
on_key (GtkWidget *window, const GdkEventKey *event, GtkWidget *widget)
{
  Page *page = widgets_get_state (widget);

  if (event->keyval != GDK_KEY_F6 || page->screen == NULL || page->conversation == NULL
      || page->ticker == 0)
    return GDK_EVENT_PROPAGATE;
  gtk_widget_grab_focus (gtk_widget_is_focus (page->conversation) ? page->screen
                         : gtk_widget_is_focus (page->screen)     ? page->stop
                                                                  : page->conversation);
  return GDK_EVENT_STOP;
}

static void
attach (Job *job)
{
  job_keep (job, "session",
            vmctl_client_show_session (job->client, text_of (job->data, "id"), NULL));
  job->object = (GObject *) vmctl_client_attach (job->client, text_of (job->data, "id"), 0, 0,
                                                 job->cancellable, NULL);
}

static void
set_end (Page *page, JsonObject *session)
{
  g_autoptr (GDateTime) started = g_date_time_new_from_iso8601 (text_of (session, "started"), NULL);
  gint64 timeout =
      started != NULL ? json_object_get_int_member_with_default (session, "timeout", 0) : 0;

  page->end = timeout > 0 ? g_date_time_to_unix (started) + timeout : 0;
  page->ticker = g_timeout_add_seconds (5, show_time, page);
  show_time (page);
}

static void
on_attached (Job *job, GtkWidget *widget)
{
  Page *page = widgets_get_state (widget);
  GtkWidget *panes = gtk_paned_new (GTK_ORIENTATION_HORIZONTAL);

  set_end (page, json_object_has_member (job->data, "session")
                     ? json_object_get_object_member (job->data, "session")
                     : NULL);
  page->screen = screen_new (job->app, text_of (job->data, "id"), NULL);
  if (page->screen != NULL)
    gtk_paned_pack1 (GTK_PANED (panes), page->screen, TRUE, TRUE);
  if (job->object != NULL)
    {
      page->conversation = conversation_new (job->app, VMCTL_PROCESS (job->object));
      gtk_paned_pack2 (GTK_PANED (panes), page->conversation, FALSE, TRUE);
    }
  gtk_paned_set_position (GTK_PANED (panes),
                          gtk_widget_get_allocated_width (GTK_WIDGET (job->app->window))
                              - CONVERSATION_WIDTH);
  widgets_add (widget, panes, TRUE);
  gtk_window_set_title (job->app->window, _ ("The agent is working"));
  gtk_widget_grab_focus (page->conversation != NULL ? page->conversation : page->stop);
}

static void
on_destroy (Page *page)
{
  g_clear_handle_id (&page->ticker, g_source_remove);
}

void
running_show (App *app, const char *id)
{
  GtkWidget *widget = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  Page *page = widgets_attach_state (widget, sizeof *page, NULL);
  GtkWidget *row = widgets_add_row (widget);
  GtkWidget *texts = widgets_add (row, gtk_box_new (GTK_ORIENTATION_VERTICAL, 2), TRUE);

  *page = (Page){ app, widget, widgets_add_text (texts, "", "section") };
  widgets_add_text (texts,
                    _ ("Its desktop is on the left, and you can write to it on the right. F6 moves "
                       "between them. Press Stop when it is done."),
                    "dim-label");
  g_object_set (row, "margin", 10, NULL);
  widgets_add (row, screen_new_paste_button (app, id), FALSE);
  page->stop =
      widgets_add_button (row, _ ("_Stop"), "destructive-action large", G_CALLBACK (stop), page);
  widgets_add (widget, questions_new (app, id), FALSE);
  g_signal_connect_swapped (widget, "destroy", G_CALLBACK (on_destroy), page);
  g_signal_connect_object (app->window, "key-press-event", G_CALLBACK (on_key), widget, 0);

  char *running = g_strdup (id);

  window_show (app, widget, FALSE);
  app->running = running;
  job_start (new_job (app), widget, attach, on_attached);
  job_start (new_job (app), widget, job_await_session, on_ended);
}
