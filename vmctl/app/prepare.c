/* The page that checks the machine, builds an agent, and starts it. */
#include "app/job.h"
#include "app/widgets.h"
#include "app/words.h"

#define PULSE_MS 200

typedef struct
{
  App *app;
  GtkWidget *column;
  GtkWidget *status; /* Holds what belongs to one attempt, and so its job. */
  GtkProgressBar *bar;
  char *agent;
  VmctlOptions *options;
  gboolean knows_fraction;
} Page;

static void check (Page *page);

static void
clear_page (gpointer data)
{
  Page *page = data;

  g_free (page->agent);
  g_clear_object (&page->options);
}

static void
begin_status (Page *page)
{
  g_clear_pointer (&page->status, gtk_widget_destroy);
  page->bar = NULL;
  page->status = widgets_add (page->column, gtk_box_new (GTK_ORIENTATION_VERTICAL, 12), FALSE);
}

static gboolean
pulse (gpointer data)
{
  const Page *page = data;

  if (page->bar != NULL && !page->knows_fraction)
    gtk_progress_bar_pulse (page->bar);
  return G_SOURCE_CONTINUE;
}

static void
show_work (Page *page, const char *text)
{
  begin_status (page);
  gtk_window_set_title (page->app->window, text);
  page->knows_fraction = FALSE;
  page->bar = g_object_new (GTK_TYPE_PROGRESS_BAR, "text", text, "show-text", TRUE, "pulse-step",
                            0.04, NULL);
  widgets_add (page->status, GTK_WIDGET (page->bar), FALSE);
}

static void
on_progress (GtkWidget *widget, VmctlProgressKind kind, const char *text, double fraction)
{
  Page *page = widgets_get_state (widget);

  if (page->bar == NULL || (kind != VMCTL_PROGRESS_STEP && kind != VMCTL_PROGRESS_DETAIL))
    return;
  if (kind == VMCTL_PROGRESS_STEP)
    gtk_progress_bar_set_text (page->bar, words_for_step (text));
  page->knows_fraction = fraction >= 0;
  if (page->knows_fraction)
    gtk_progress_bar_set_fraction (page->bar, fraction);
}

static void
offer (Page *page, const char *label, GCallback clicked)
{
  GtkWidget *row = widgets_add_row (page->status);

  gtk_widget_grab_focus (widgets_add_button (row, label, "suggested-action large", clicked, page));
  widgets_add_button (row, page->options != NULL ? _ ("_Back to the choices") : _ ("_Not now"),
                      NULL, G_CALLBACK (start_show), page->app);
}

static void
show_failure (Page *page, const char *text, const GError *error)
{
  begin_status (page);
  widgets_add_problem (page->status,
                       g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE)
                           ? _ ("This computer has too little free space or memory. Close other "
                                "programs, remove some large files, and try again.")
                           : text,
                       error->message);
  gtk_window_set_title (page->app->window, _ ("That did not work"));
  offer (page, _ ("_Try again"), G_CALLBACK (check));
}

static Job *
new_job (Page *page)
{
  Job *job = job_new (page->app);

  json_object_set_string_member (job->data, "agent", page->agent);
  job->object = page->options != NULL ? G_OBJECT (g_object_ref (page->options)) : NULL;
  return job;
}

static Page *
page_of (const Job *job)
{
  return widgets_get_state (job->app->page);
}

static void
start_session (Job *job)
{
  g_autoptr (JsonNode) login =
      vmctl_client_show_login (job->client, VMCTL_OPTIONS (job->object), NULL);

  if (login != NULL && json_object_get_boolean_member (json_node_get_object (login), "needed"))
    return;

  g_autoptr (VmctlProcess) process =
      vmctl_client_start (job->client, VMCTL_OPTIONS (job->object), job->cancellable, &job->error);

  if (process == NULL)
    return;
  json_object_set_string_member (job->data, "id", vmctl_process_get_session (process));

  /* Too late to call it off, and nobody would see it. */
  if (g_cancellable_is_cancelled (job->cancellable))
    job_stop_session (job);
}

static void
on_started (Job *job, GtkWidget *widget)
{
  if (job->error == NULL && !json_object_has_member (job->data, "id"))
    sign_in_show (job->app, text_of (job->data, "agent"), VMCTL_OPTIONS (job->object));
  else if (job->error == NULL)
    running_show (job->app, text_of (job->data, "id"));
  else
    show_failure (page_of (job),
                  _ ("The agent could not be started. Your files are as they were. If you chose "
                     "your whole home folder, go back and choose a folder in it."),
                  job->error);
}

static void
go_on (Page *page)
{
  if (page->options == NULL)
    {
      start_show (page->app);
      return;
    }
  show_work (page, _ ("Starting the agent"));
  widgets_add_button (widgets_add_row (page->status), _ ("_Cancel"), NULL, G_CALLBACK (start_show),
                      page->app);
  job_start (new_job (page), page->status, start_session, on_started);
}

static void
build_agent (Job *job)
{
  job_keep (job, "built",
            vmctl_client_build_agent (job->client, text_of (job->data, "agent"), FALSE,
                                      job->cancellable, &job->error));
}

static void
on_built (Job *job, GtkWidget *widget)
{
  if (job->error == NULL)
    go_on (page_of (job));
  else
    show_failure (page_of (job),
                  _ ("The preparation did not finish. Check that you are online, and try again. "
                     "The steps that were finished are not repeated."),
                  job->error);
}

static void
build (Page *page)
{
  show_work (page, _ ("Preparing"));
  widgets_add_text (page->status,
                    _ ("You can use your computer meanwhile. Leave this window open."),
                    "dim-label");
  widgets_add_button (widgets_add_row (page->status), _ ("_Cancel"), NULL, G_CALLBACK (check),
                      page);
  job_start (new_job (page), page->status, build_agent, on_built);
}

/* With nothing to start yet, any agent that is ready will do. */
static gboolean
is_ready (Job *job)
{
  g_autoptr (JsonArray) agents = start_list_agents (job->client);

  for (guint i = 0; i < json_array_get_length (agents); i++)
    {
      JsonObject *agent = json_array_get_object_element (agents, i);

      if (g_str_equal (text_of (agent, "state"), "ready")
          && (job->object == NULL
              || g_str_equal (text_of (agent, "name"), text_of (job->data, "agent"))))
        return TRUE;
    }
  return FALSE;
}

static void
examine (Job *job)
{
  if (!is_ready (job))
    job_keep (job, "checks", vmctl_client_doctor (job->client, job->cancellable, &job->error));
}

static void
on_examined (Job *job, GtkWidget *widget)
{
  Page *page = page_of (job);
  gboolean works = TRUE;

  if (job->error != NULL)
    {
      show_failure (page, _ ("This computer could not be checked."), job->error);
      return;
    }
  if (length_of (job->data, "checks") == 0)
    {
      go_on (page);
      return;
    }
  begin_status (page);
  for (guint i = 0; i < length_of (job->data, "checks"); i++)
    {
      JsonObject *found = item_of (job->data, "checks", i);
      g_autofree char *details =
          g_strjoin ("\n", text_of (found, "detail"), text_of (found, "fix"), NULL);
      const char *words = words_for_check (text_of (found, "check"));

      works &= !g_str_equal (text_of (found, "status"), "failed");
      if (!g_str_equal (text_of (found, "status"), "ok") && words != NULL)
        widgets_add_problem (page->status, words, details);
    }
  if (works)
    widgets_add_text (page->status,
                      _ ("The agent's computer has to be prepared first. The first time, this "
                         "downloads about 1 GB, "
                         "needs 10 GB of space, and takes from ten minutes to half an hour."),
                      NULL);
  gtk_window_set_title (page->app->window,
                        works ? _ ("Ready to prepare") : _ ("That did not work"));
  offer (page, works ? _ ("_Prepare") : _ ("_Try again"),
         works ? G_CALLBACK (build) : G_CALLBACK (check));
}

static void
check (Page *page)
{
  show_work (page, _ ("Checking this computer"));
  job_start (new_job (page), page->status, examine, on_examined);
}

static void
stop_pulse (gpointer source)
{
  g_source_remove (GPOINTER_TO_UINT (source));
}

void
prepare_show (App *app, const char *agent, VmctlOptions *options)
{
  GtkWidget *column = NULL;
  GtkWidget *widget = widgets_new_page (&column);
  Page *page = widgets_attach_state (widget, sizeof *page, clear_page);

  *page = (Page){ app, column, .agent = g_strdup (agent),
                  .options = options != NULL ? g_object_ref (options) : NULL };
  widgets_add_text (column, options != NULL ? _ ("Getting ready") : _ ("Welcome"), "heading");
  widgets_add_text (
      column,
      _ ("The agent gets a computer of its own, inside this one. It sees only the folder that you "
         "choose, you can watch it work, and you can undo what it did to your files."),
      NULL);
  g_signal_connect_swapped (widget, "destroy", G_CALLBACK (stop_pulse),
                            GUINT_TO_POINTER (g_timeout_add (PULSE_MS, pulse, page)));
  window_show (app, widget, FALSE);
  app->on_progress = on_progress;
  check (page);
}

void
prepare_show_first (App *app)
{
  prepare_show (app, DEFAULT_AGENT, NULL);
}
