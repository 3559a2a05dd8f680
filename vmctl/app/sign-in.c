/* The page on which a person signs an agent in, before its first task. */
#include "app/calls.h"
#include "app/widgets.h"

/* The terminal's size until the widget has its own. It is wide, since a link that the agent had
 * wrapped could not be opened. */
#define ROWS 24
#define COLUMNS 500

typedef struct
{
  App *app;
  GtkWidget *column;
  char *agent;
  VmctlOptions *task;
  char *session;
} Page;

static void
clear_page (gpointer data)
{
  Page *page = data;

  g_free (page->agent);
  g_object_unref (page->task);
  g_free (page->session);
}

/* The preparation comes back to this page if there is still no login. */
static void
start_task (Page *page)
{
  g_autofree char *agent = g_strdup (page->agent);
  g_autoptr (VmctlOptions) task = g_object_ref (page->task);

  prepare_show (page->app, agent, task);
}

static void
show_failure (Page *page, const char *details)
{
  widgets_add_problem (page->column,
                       _ ("The sign-in did not finish. Try again, or go back and paste a key."),
                       details);
  gtk_widget_grab_focus (widgets_add_button (widgets_add_row (page->column), _ ("_Try again"),
                                             "suggested-action large", G_CALLBACK (start_task),
                                             page));
  gtk_window_set_title (page->app->window, _ ("That did not work"));
}

static void
on_shown (Page *page, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlRecord) session = calls_read_session (
      vmctl_client_show_session_finish (page->app->client, result, &error), &error);
  guint count = session != NULL ? g_strv_length (session->warnings) : 0;

  if (session == NULL)
    show_failure (page, error->message);
  else if (session->end.exit_code.is_set && session->end.exit_code.value == 0)
    start_task (page);
  else
    show_failure (page, count > 0 ? session->warnings[count - 1] : NULL);
}

static void
on_ended (Page *page, GAsyncResult *result)
{
  vmctl_client_show_session_async (page->app->client, page->session,
                                   FOR_WIDGET (page->column, on_shown, page));
}

static void
on_started (Page *page, GAsyncResult *result)
{
  App *app = page->app;
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlProcess) process = vmctl_client_login_agent_finish (app->client, result, &error);

  if (process == NULL)
    {
      show_failure (page, error->message);
      return;
    }
  page->session = g_strdup (vmctl_process_get_session (process));

  g_autoptr (VmctlMonitor) monitor = vmctl_monitor_new (app->client, page->session);

  gtk_widget_grab_focus (widgets_add (page->column, conversation_new (app, process), TRUE));
  gtk_window_set_title (app->window, _ ("Sign in"));
  vmctl_monitor_follow_async (monitor, FOR_WIDGET (page->column, on_ended, page));
}

void
sign_in_show (App *app, const char *agent, VmctlOptions *task)
{
  GtkWidget *widget = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL,
                                    "spacing", 12, "margin", 24, NULL);
  Page *page = widgets_attach_state (widget, sizeof *page, clear_page);
  g_autoptr (VmctlOptions) options = vmctl_options_new ();

  *page = (Page){ app, widget, g_strdup (agent), g_object_ref (task) };
  widgets_add_text (widget, _ ("Sign in with your subscription"), "heading");
  widgets_add_text (widget,
                    _ ("Click the link when it appears below, and sign in with your browser. If "
                       "that shows a code, paste it below with Ctrl+V and press Enter. Your login "
                       "stays outside the agent's computer, and your task starts afterwards."),
                    NULL);
  widgets_add_button (widgets_add_row (widget), _ ("_Back to the choices"), NULL,
                      G_CALLBACK (start_show), app);
  vmctl_options_set_agent (options, agent);
  vmctl_options_add (options, "env", "TERM=xterm-256color");
  vmctl_options_set_terminal (options, ROWS, COLUMNS);
  vmctl_options_merge_stderr (options);
  window_show (app, widget, FALSE);
  vmctl_client_login_agent_async (app->client, options, FOR_WIDGET (widget, on_started, page));
}
