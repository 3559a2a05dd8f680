/* The page that checks the machine, builds an agent, and starts it. */
#include "app/agents.h"
#include "app/calls.h"
#include "app/widgets.h"
#include "app/words.h"
#include "model/upkeep.h"

#define PULSE_MS 200

typedef struct
{
  App *app;
  GtkWidget *column;
  GtkWidget *status; /* What one attempt shows. Replacing it cancels the attempt's calls. */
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

/* This also gets the result of a start that was cancelled too late. Nobody would see that session,
 * so it is stopped. */
static void
on_started (GObject *source, GAsyncResult *result, gpointer data)
{
  VmctlClient *client = VMCTL_CLIENT (source);
  g_autoptr (GtkWidget) status = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlProcess) process = vmctl_client_start_finish (client, result, &error);
  const char *id = process != NULL ? vmctl_process_get_session (process) : NULL;

  if (g_cancellable_is_cancelled (calls_get_cancellable (status)))
    {
      if (id != NULL)
        vmctl_client_stop_session_async (client, id, NULL, NULL, NULL);
      return;
    }

  Page *page = widgets_get_state (gtk_widget_get_ancestor (status, GTK_TYPE_SCROLLED_WINDOW));

  if (id != NULL)
    running_show (page->app, id);
  else
    show_failure (page,
                  _ ("The agent could not be started. Your files are as they were. If you chose "
                     "your whole home folder, go back and choose a folder in it."),
                  error);
}

/* If the login can't be looked at, the start fails too and says why. */
static void
on_login_shown (Page *page, GAsyncResult *result)
{
  VmctlClient *client = page->app->client;
  g_autoptr (VmctlLoginStatus) login = calls_read (
      &vmctl_login_status_type, vmctl_client_show_login_finish (client, result, NULL), NULL);

  if (login != NULL && login->needed)
    sign_in_show (page->app, page->agent, page->options);
  else
    vmctl_client_start_async (client, page->options, calls_get_cancellable (page->status),
                              on_started, g_object_ref (page->status));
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
  vmctl_client_show_login_async (page->app->client, page->options,
                                 FOR_WIDGET (page->status, on_login_shown, page));
}

static void
on_built (Page *page, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) agent = vmctl_client_build_agent_finish (page->app->client, result, &error);

  if (agent != NULL)
    go_on (page);
  else
    show_failure (page,
                  _ ("The preparation did not finish. Check that you are online, and try again. "
                     "The steps that were finished are not repeated."),
                  error);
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
  vmctl_client_build_agent_async (page->app->client, page->agent, FALSE,
                                  FOR_WIDGET (page->status, on_built, page));
}

static void
on_examined (Page *page, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) checks =
      calls_read (&vmctl_diagnosis_type,
                  vmctl_client_doctor_finish (page->app->client, result, &error), &error);
  gboolean works = TRUE;

  if (checks == NULL)
    {
      show_failure (page, _ ("This computer could not be checked."), error);
      return;
    }
  begin_status (page);
  VMCTL_FOREACH (VmctlDiagnosis, found, checks)
    {
      g_autofree char *details = g_strjoin ("\n", found->detail, found->fix, NULL);
      const char *words = words_for_check (found->check);

      works &= found->status != VMCTL_HEALTH_FAILED;
      if (found->status != VMCTL_HEALTH_OK && words != NULL)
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

/* With nothing to start yet, any agent that is ready will do. */
static void
on_agents_loaded (gpointer data, GPtrArray *agents)
{
  Page *page = data;

  VMCTL_FOREACH (Agent, agent, agents)
    if (agent->info->state == VMCTL_IMAGE_READY
        && (page->options == NULL || g_str_equal (agent->info->name, page->agent)))
      {
        go_on (page);
        return;
      }
  vmctl_client_doctor_async (page->app->client, FOR_WIDGET (page->status, on_examined, page));
}

static void
check (Page *page)
{
  show_work (page, _ ("Checking this computer"));
  agents_load (page->app, page->status, on_agents_loaded, page);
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
