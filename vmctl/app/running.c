/* The page of a session that runs: its desktop, its conversation, its time and Stop. */
#include "app/calls.h"
#include "app/widgets.h"

#define CONVERSATION_WIDTH 440

typedef struct
{
  App *app;
  char *id;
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

static void
on_ended (Page *page, GAsyncResult *result)
{
  result_show (page->app, page->id);
}

static void
stop (Page *page)
{
  gtk_widget_set_sensitive (page->stop, FALSE);
  show_time (page);
  vmctl_client_stop_session_async (page->app->client, page->id,
                                   UNCANCELLED (page->widget, on_ended, page));
}

/* F6 moves the focus, since the desktop and the conversation both take Tab for themselves. */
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
on_attached (Page *page, GAsyncResult *result)
{
  App *app = page->app;
  g_autoptr (VmctlProcess) process = vmctl_client_attach_finish (app->client, result, NULL);
  GtkWidget *panes = gtk_paned_new (GTK_ORIENTATION_HORIZONTAL);

  page->screen = screen_new (app, page->id, NULL);
  if (page->screen != NULL)
    gtk_paned_pack1 (GTK_PANED (panes), page->screen, TRUE, TRUE);
  if (process != NULL)
    {
      page->conversation = conversation_new (app, process);
      gtk_paned_pack2 (GTK_PANED (panes), page->conversation, FALSE, TRUE);
    }
  gtk_paned_set_position (GTK_PANED (panes),
                          gtk_widget_get_allocated_width (GTK_WIDGET (app->window))
                              - CONVERSATION_WIDTH);
  widgets_add (page->widget, panes, TRUE);
  gtk_window_set_title (app->window, _ ("The agent is working"));
  gtk_widget_grab_focus (page->conversation != NULL ? page->conversation : page->stop);
}

static void
on_shown (Page *page, GAsyncResult *result)
{
  App *app = page->app;
  g_autoptr (VmctlRecord) session =
      calls_read_session (vmctl_client_show_session_finish (app->client, result, NULL), NULL);
  g_autoptr (GDateTime) started = session != NULL && session->start.started != NULL
                                      ? g_date_time_new_from_iso8601 (session->start.started, NULL)
                                      : NULL;

  if (started != NULL && session->start.settings.timeout > 0)
    page->end = g_date_time_to_unix (started) + session->start.settings.timeout;
  page->ticker = g_timeout_add_seconds (5, show_time, page);
  show_time (page);
  vmctl_client_attach_async (app->client, page->id, 0, 0,
                             FOR_WIDGET (page->widget, on_attached, page));
}

static void
on_destroy (Page *page)
{
  g_clear_handle_id (&page->ticker, g_source_remove);
  g_clear_pointer (&page->id, g_free);
}

void
running_show (App *app, const char *id)
{
  GtkWidget *widget = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  Page *page = widgets_attach_state (widget, sizeof *page, NULL);
  GtkWidget *row = widgets_add_row (widget);
  GtkWidget *texts = widgets_add (row, gtk_box_new (GTK_ORIENTATION_VERTICAL, 2), TRUE);
  g_autoptr (VmctlMonitor) monitor = vmctl_monitor_new (app->client, id);

  *page = (Page){ app, g_strdup (id), widget, widgets_add_text (texts, "", "section") };
  widgets_add_text (texts,
                    _ ("Its desktop is on the left, and you can write to it on the right. F6 moves "
                       "between them. Press Stop when it is done."),
                    "dim-label");
  g_object_set (row, "margin", 10, NULL);
  widgets_add (row, screen_new_paste_button (app, id), FALSE);
  page->stop =
      widgets_add_button (row, _ ("_Stop"), "destructive-action large", G_CALLBACK (stop), page);
  widgets_add (widget, questions_new (app, id, monitor), FALSE);
  g_signal_connect_swapped (widget, "destroy", G_CALLBACK (on_destroy), page);
  g_signal_connect_object (app->window, "key-press-event", G_CALLBACK (on_key), widget, 0);
  window_show (app, widget, FALSE);
  app->running = page->id;
  vmctl_client_show_session_async (app->client, page->id, FOR_WIDGET (widget, on_shown, page));
  /* The log tells of the session's end even if another terminal has taken the conversation over. */
  vmctl_monitor_follow_async (monitor, FOR_WIDGET (widget, on_ended, page));
}
