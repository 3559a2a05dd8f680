/* The page that lists the sessions, each leading to its result. */
#include "app/job.h"
#include "app/widgets.h"
#include "app/words.h"

#define MAX_ROWS 200

static void
on_activated (App *app, GObject *row)
{
  g_autoptr (JsonObject) session = json_object_ref (g_object_get_data (row, "session"));

  (g_str_equal (text_of (session, "state"), "running") ? running_show : result_show) (
      app, text_of (session, "id"));
}

static GtkWidget *
new_row (JsonObject *session)
{
  GtkWidget *row = gtk_list_box_row_new ();
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 2, "margin", 8, NULL);
  g_autoptr (GDateTime) started = g_date_time_new_from_iso8601 (text_of (session, "started"), NULL);
  g_autoptr (GDateTime) local = started != NULL ? g_date_time_to_local (started) : NULL;
  g_autofree char *when =
      local != NULL ? g_date_time_format (local, _ ("%-e %B, %H:%M")) : g_strdup ("");
  g_autofree char *folder = words_for_name (
      *text_of (session, "project") != '\0' ? text_of (session, "project") : _ ("No folder"));
  g_autofree char *task =
      words_for_name (text_of (session, *text_of (session, "prompt") != '\0' ? "prompt" : "agent"));
  gboolean runs = g_str_equal (text_of (session, "state"), "running");
  g_autofree char *facts = g_strjoin (
      " · ", when, runs ? _ ("Still working") : words_for_end (text_of (session, "reason"), 0),
      folder, NULL);

  g_object_set (widgets_add_text (box, task, "section"), "wrap", FALSE, "ellipsize",
                PANGO_ELLIPSIZE_END, NULL);
  widgets_add_text (box, facts, NULL);
  gtk_container_add (GTK_CONTAINER (row), box);
  g_object_set_data_full (G_OBJECT (row), "session", json_object_ref (session),
                          (GDestroyNotify) json_object_unref);
  return row;
}

static void
list_sessions (Job *job)
{
  job_keep (job, "sessions", vmctl_client_list_sessions (job->client, &job->error));
}

static void
on_listed (Job *job, GtkWidget *column)
{
  guint count = MIN (length_of (job->data, "sessions"), MAX_ROWS);

  gtk_window_set_title (job->app->window, _ ("History"));

  widgets_add_text (column,
                    count > 0 ? _ ("Choose one to see what it changed, to undo that, or to open "
                                   "its report. They are kept for 30 days.")
                              : _ ("No agent has worked yet."),
                    NULL);
  if (count == 0)
    return;

  GtkWidget *list = gtk_list_box_new ();

  for (guint i = 0; i < count; i++)
    gtk_container_add (GTK_CONTAINER (list), new_row (item_of (job->data, "sessions", i)));
  g_signal_connect_swapped (list, "row-activated", G_CALLBACK (on_activated), job->app);
  gtk_style_context_add_class (gtk_widget_get_style_context (list), "frame");
  widgets_add (column, list, FALSE);
  gtk_widget_grab_focus (GTK_WIDGET (gtk_list_box_get_row_at_index (GTK_LIST_BOX (list), 0)));
}

void
history_show (App *app)
{
  GtkWidget *column = NULL;
  GtkWidget *widget = widgets_new_page (&column);

  widgets_add_text (column, _ ("History"), "heading");
  window_show (app, widget, TRUE);
  job_start (job_new (app), column, list_sessions, on_listed);
}
