/* The page that lists the sessions, each leading to its result. */
#include "app/calls.h"
#include "app/widgets.h"
#include "app/words.h"
#include "base/text.h"

#define MAX_ROWS 200

static void
on_activated (App *app, GObject *row)
{
  const VmctlRecord *session = g_object_get_data (row, "session");

  (session->state == VMCTL_SESSION_RUNNING ? running_show : result_show) (app, session->start.id);
}

/* Takes @session. */
static GtkWidget *
new_row (VmctlRecord *session)
{
  const VmctlRecorded *settings = &session->start.settings;
  GtkWidget *row = gtk_list_box_row_new ();
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 2, "margin", 8, NULL);
  g_autoptr (GDateTime) started = session->start.started != NULL
                                      ? g_date_time_new_from_iso8601 (session->start.started, NULL)
                                      : NULL;
  g_autoptr (GDateTime) local = started != NULL ? g_date_time_to_local (started) : NULL;
  g_autofree char *when =
      local != NULL ? g_date_time_format (local, _ ("%-e %B, %H:%M")) : g_strdup ("");
  g_autofree char *folder =
      vmctl_text_printable (settings->project != NULL ? settings->project : _ ("No folder"));
  g_autofree char *task = words_for_task (settings);
  const char *state = session->state == VMCTL_SESSION_RUNNING ? _ ("Still working")
                      : session->waiting ? _ ("Changes wait for you to allow them")
                                         : words_for_end (session->end.reason, 0);
  g_autofree char *facts = g_strjoin (" · ", when, state, folder, NULL);

  g_object_set (widgets_add_text (box, task, "section"), "wrap", FALSE, "ellipsize",
                PANGO_ELLIPSIZE_END, NULL);
  widgets_add_text (box, facts, NULL);
  gtk_container_add (GTK_CONTAINER (row), box);
  g_object_set_data_full (G_OBJECT (row), "session", session, (GDestroyNotify) vmctl_record_free);
  return row;
}

static void
on_listed (GtkWidget *column, GAsyncResult *result)
{
  App *app = g_object_get_data (G_OBJECT (column), "app");
  g_autoptr (JsonNode) sessions = vmctl_client_list_sessions_finish (app->client, result, NULL);
  guint count = sessions != NULL ? json_array_get_length (json_node_get_array (sessions)) : 0;

  gtk_window_set_title (app->window, _ ("History"));
  widgets_add_text (column,
                    count > 0 ? _ ("Choose one to see what it changed, to undo that, or to open "
                                   "its report. They are kept for 30 days.")
                              : _ ("No agent has worked yet."),
                    NULL);
  if (count == 0)
    return;

  GtkWidget *list = gtk_list_box_new ();

  for (guint i = 0; i < MIN (count, MAX_ROWS); i++)
    {
      VmctlRecord *session =
          calls_read_session (json_array_dup_element (json_node_get_array (sessions), i), NULL);

      if (session != NULL)
        gtk_container_add (GTK_CONTAINER (list), new_row (session));
    }
  g_signal_connect_swapped (list, "row-activated", G_CALLBACK (on_activated), app);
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
  g_object_set_data (G_OBJECT (column), "app", app);
  vmctl_client_list_sessions_async (app->client, FOR_WIDGET (column, on_listed, column));
}
