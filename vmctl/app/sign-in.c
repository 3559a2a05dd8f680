/* The page on which a person signs an agent in, before its first task. */
#include "app/job.h"
#include "app/widgets.h"

/* Until the widget has its size. A link that the agent had wrapped could not be opened. */
#define ROWS 24
#define COLUMNS 500

typedef struct
{
  App *app;
  GtkWidget *column;
  char *agent;
  VmctlOptions *task;
} Page;

static void
clear_page (gpointer data)
{
  Page *page = data;

  g_free (page->agent);
  g_object_unref (page->task);
}

/* That leads here again if there is still no login. */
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
await_end (Job *job)
{
  job_await_session (job);
  job_keep (job, "session",
            vmctl_client_show_session (job->client, text_of (job->data, "id"), &job->error));
}

static void
on_ended (Job *job, GtkWidget *widget)
{
  Page *page = widgets_get_state (widget);
  JsonObject *session =
      job->error == NULL ? json_object_get_object_member (job->data, "session") : NULL;
  guint count = length_of (session, "warnings");

  if (job->error != NULL)
    show_failure (page, job->error->message);
  else if (json_object_get_int_member_with_default (session, "exit_code", 1) == 0)
    start_task (page);
  else
    show_failure (page, count > 0 ? json_array_get_string_element (
                            json_object_get_array_member (session, "warnings"), count - 1)
                                  : NULL);
}

static void
start (Job *job)
{
  g_autoptr (VmctlOptions) options = vmctl_options_new ();

  vmctl_options_set_agent (options, text_of (job->data, "agent"));
  vmctl_options_add (options, "env", "TERM=xterm-256color");
  vmctl_options_set_terminal (options, ROWS, COLUMNS);
  vmctl_options_merge_stderr (options);
  job->object =
      (GObject *) vmctl_client_login_agent (job->client, options, job->cancellable, &job->error);
}

static void
on_started (Job *job, GtkWidget *widget)
{
  Page *page = widgets_get_state (widget);

  if (job->error != NULL)
    {
      show_failure (page, job->error->message);
      return;
    }

  Job *waiting = job_new (page->app);
  GtkWidget *conversation = conversation_new (page->app, VMCTL_PROCESS (job->object));

  gtk_widget_grab_focus (widgets_add (page->column, conversation, TRUE));
  gtk_window_set_title (page->app->window, _ ("Sign in"));
  json_object_set_string_member (waiting->data, "id",
                                 vmctl_process_get_session (VMCTL_PROCESS (job->object)));
  job_start (waiting, widget, await_end, on_ended);
}

void
sign_in_show (App *app, const char *agent, VmctlOptions *task)
{
  GtkWidget *widget = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL,
                                    "spacing", 12, "margin", 24, NULL);
  Page *page = widgets_attach_state (widget, sizeof *page, clear_page);
  Job *job = job_new (app);

  *page = (Page){ app, widget, g_strdup (agent), g_object_ref (task) };
  widgets_add_text (widget, _ ("Sign in with your subscription"), "heading");
  widgets_add_text (widget,
                    _ ("Click the link when it appears below, and sign in with your browser. If "
                       "that shows a code, paste it below with Ctrl+V and press Enter. Your login "
                       "stays outside the agent's computer, and your task starts afterwards."),
                    NULL);
  widgets_add_button (widgets_add_row (widget), _ ("_Back to the choices"), NULL,
                      G_CALLBACK (start_show), app);
  json_object_set_string_member (job->data, "agent", agent);
  window_show (app, widget, FALSE);
  job_start (job, widget, start, on_started);
}
