/* The window: its title bar, its one page at a time, and what closing it does. */
#include "app/calls.h"
#include "app/widgets.h"

#define WIDTH 1240
#define HEIGHT 780

enum
{
  LEAVE_RUNNING = 1,
  STOP_AND_CLOSE,
};

static void
on_progress (VmctlProgressKind kind, const char *text, double fraction, gpointer data)
{
  const App *app = data;

  if (app->on_progress != NULL)
    app->on_progress (app->page, kind, text, fraction);
}

static void
drop_page (App *app)
{
  app->on_progress = NULL;
  app->running = NULL;
  g_clear_pointer (&app->page, gtk_widget_destroy);
}

void
window_show (App *app, GtkWidget *page, gboolean may_leave)
{
  drop_page (app);
  app->page = page;
  gtk_container_add (GTK_CONTAINER (app->window), page);
  gtk_widget_show_all (page);
  gtk_widget_set_visible (app->navigation, may_leave);
}

static void
on_close_answered (App *app, int response)
{
  if (response == STOP_AND_CLOSE && app->running != NULL)
    {
      GtkWidget *window = GTK_WIDGET (app->window);

      gtk_widget_hide (window);
      vmctl_client_stop_session_async (app->client, app->running,
                                       UNCANCELLED (window, gtk_widget_destroy, window));
    }
  else if (response > 0)
    {
      app->running = NULL;
      gtk_window_close (app->window);
    }
}

static gboolean
on_close (App *app)
{
  if (app->running == NULL)
    return GDK_EVENT_PROPAGATE;

  GtkDialog *dialog =
      widgets_new_question (app, _ ("The agent is still working"),
                            _ ("If you let it go on, it stops when its time is up. Either way, you "
                               "find it under History, where you can undo what it did."));

  gtk_dialog_add_buttons (dialog, _ ("_Cancel"), GTK_RESPONSE_CANCEL, _ ("_Let it go on"),
                          LEAVE_RUNNING, _ ("_Stop it"), STOP_AND_CLOSE, NULL);
  gtk_dialog_set_default_response (dialog, STOP_AND_CLOSE);
  g_signal_connect_swapped (dialog, "response", G_CALLBACK (on_close_answered), app);
  gtk_widget_show (GTK_WIDGET (dialog));
  return GDK_EVENT_STOP;
}

static gboolean
on_quit_key (GtkAccelGroup *keys, GObject *window)
{
  gtk_window_close (GTK_WINDOW (window));
  return TRUE;
}

void
window_open (App *app)
{
  GtkWidget *bar = g_object_new (GTK_TYPE_HEADER_BAR, "title", "vmctl", "subtitle", "vmctl",
                                 "show-close-button", TRUE, NULL);
  g_autoptr (GtkAccelGroup) keys = gtk_accel_group_new ();

  app->window = g_object_new (GTK_TYPE_WINDOW, "title", "vmctl", "default-width", WIDTH,
                              "default-height", HEIGHT, NULL);
  app->navigation = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  widgets_add_button (app->navigation, _ ("_New task"), NULL, G_CALLBACK (start_show), app);
  widgets_add_button (app->navigation, _ ("_History"), NULL, G_CALLBACK (history_show), app);
  gtk_header_bar_pack_start (GTK_HEADER_BAR (bar), app->navigation);
  gtk_window_set_titlebar (app->window, bar);
  gtk_accel_group_connect (keys, GDK_KEY_q, GDK_CONTROL_MASK, 0,
                           g_cclosure_new (G_CALLBACK (on_quit_key), NULL, NULL));
  gtk_window_add_accel_group (app->window, keys);
  g_signal_connect_swapped (app->window, "delete-event", G_CALLBACK (on_close), app);
  g_signal_connect_swapped (app->window, "destroy", G_CALLBACK (drop_page), app);
  vmctl_client_set_progress (app->client, on_progress, app, NULL);
  gtk_widget_show_all (GTK_WIDGET (app->window));
  prepare_show (app, DEFAULT_AGENT, NULL);
}
