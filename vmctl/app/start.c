/* The page that asks what to do, with which agent, on which folder. */
#include "app/agents.h"
#include "app/calls.h"
#include "app/widgets.h"

#define BROWSER_SIGN_INS "~/.config/chromium/Default/Cookies"

typedef struct
{
  App *app;
  GPtrArray *agents;
  GtkWidget *task;
  GtkWidget *agent;
  GtkWidget *folder;
  GtkWidget *everywhere;
  GtkWidget *key_box;
  GtkWidget *key;
  GtkWidget *key_note;
  GtkWidget *remember;
  GtkWidget *time;
  GtkWidget *problems;
  GtkWidget *start;

  /* What was entered when Start was last pressed. */
  VmctlOptions *options;
  const char *key_name;
  char *key_value;
} Page;

/* What was last entered, for a person who comes back to change one thing. */
static struct
{
  char *task;
  char *agent;
  char *folder;
  gboolean everywhere;
  gboolean remember;
} last;

static void
clear_page (gpointer data)
{
  Page *page = data;

  g_clear_pointer (&page->agents, g_ptr_array_unref);
  g_clear_object (&page->options);
  g_free (page->key_value);
}

static const Agent *
chosen_agent (const Page *page)
{
  int index = gtk_combo_box_get_active (GTK_COMBO_BOX (page->agent));

  return index >= 0 ? page->agents->pdata[index] : NULL;
}

static void
on_agent_chosen (Page *page)
{
  const Agent *agent = chosen_agent (page);

  if (agent == NULL)
    return;
  gtk_widget_set_sensitive (page->start, TRUE);
  gtk_widget_set_sensitive (page->task, agent->takes_task);
  gtk_widget_set_visible (page->key_box, agent->key != NULL);
  gtk_label_set_text (
      GTK_LABEL (page->key_note),
      agent->has_key ? _ ("Your key is saved. Enter another only to replace it.")
      : agent->signs_in
          ? _ ("Paste a key from the agent's maker; the agent itself never sees it. Or leave this "
               "empty to use your subscription; the first time, you are asked to sign in.")
          : _ ("Paste a key from the agent's maker. The agent itself never sees it."));
}

static void
on_agents_loaded (gpointer data, GPtrArray *agents)
{
  Page *page = data;

  gtk_window_set_title (page->app->window, _ ("New task"));
  page->agents = g_ptr_array_ref (agents);
  VMCTL_FOREACH (Agent, agent, agents)
    {
      const char *text = agent->info->description;
      g_autofree char *title =
          g_utf8_make_valid (text != NULL && *text != '\0' ? text : agent->info->name, -1);

      gtk_combo_box_text_append (GTK_COMBO_BOX_TEXT (page->agent), agent->info->name, title);
    }
  gtk_combo_box_set_active_id (GTK_COMBO_BOX (page->agent),
                               last.agent != NULL ? last.agent : DEFAULT_AGENT);
}

static void
show_folder (Page *page)
{
  g_autofree char *name = last.folder != NULL ? g_filename_display_name (last.folder) : NULL;

  gtk_label_set_text (GTK_LABEL (page->folder),
                      name != NULL ? name : _ ("None: it sees none of your files"));
}

static void
forget_folder (Page *page)
{
  g_clear_pointer (&last.folder, g_free);
  show_folder (page);
}

static void
on_folder_chosen (GtkNativeDialog *chooser, int response, GtkWidget *widget)
{
  if (response == GTK_RESPONSE_ACCEPT)
    {
      g_free (last.folder);
      last.folder = gtk_file_chooser_get_filename (GTK_FILE_CHOOSER (chooser));
      show_folder (widgets_get_state (widget));
    }
}

static void
choose_folder (Page *page)
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (
      _ ("The folder for the agent"), page->app->window, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
      _ ("_Choose"), _ ("C_ancel"));

  /* The chooser would otherwise open on the recent files, and a newcomer has none. */
  gtk_file_chooser_set_current_folder (GTK_FILE_CHOOSER (chooser),
                                       last.folder != NULL ? last.folder : g_get_home_dir ());
  g_object_set_data_full (G_OBJECT (page->app->page), "chooser", chooser, g_object_unref);
  g_signal_connect_object (chooser, "response", G_CALLBACK (on_folder_chosen), page->app->page, 0);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

static void
remember_choices (const Page *page)
{
  g_free (last.task);
  g_free (last.agent);
  g_object_get (gtk_text_view_get_buffer (GTK_TEXT_VIEW (page->task)), "text", &last.task, NULL);
  g_strstrip (last.task);
  last.agent = g_strdup (chosen_agent (page)->info->name);
  last.everywhere = gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (page->everywhere));
  last.remember = gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (page->remember));
}

/* The session is detached, so that it can outlast the window. */
static VmctlOptions *
make_options (const Page *page)
{
  VmctlOptions *options = vmctl_options_new ();

  vmctl_options_set_agent (options, last.agent);
  vmctl_options_add (options, "detach", "true");
  vmctl_options_add (options, "env", "VMCTL_CONVERSATION=1");
  vmctl_options_add (options, "env", "TERM=xterm-256color");
  vmctl_options_add (options, "timeout", gtk_combo_box_get_active_id (GTK_COMBO_BOX (page->time)));
  vmctl_options_add (options, "share", last.folder != NULL ? "live" : "none");
  if (last.folder != NULL)
    vmctl_options_add (options, "project", last.folder);
  if (*last.task != '\0' && gtk_widget_get_sensitive (page->task))
    vmctl_options_add (options, "prompt", last.task);
  if (last.everywhere)
    vmctl_options_add (options, "allow", "@public");
  if (last.remember)
    vmctl_options_add (options, "keep", BROWSER_SIGN_INS);
  return options;
}

static void
go_on (Page *page, const GError *error, const char *problem)
{
  gtk_widget_set_sensitive (page->start, TRUE);
  if (error == NULL)
    prepare_show (page->app, last.agent, page->options);
  else
    widgets_add_problem (page->problems, problem, error->message);
}

static void
on_key_saved (Page *page, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  G_GNUC_UNUSED g_autoptr (JsonNode) saved =
      vmctl_client_set_secret_finish (page->app->client, result, &error);

  go_on (page, error,
         _ ("The key could not be saved. Check that you pasted all of it, and nothing else."));
}

static void
on_choices_checked (Page *page, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) settings = vmctl_client_plan_finish (page->app->client, result, &error);

  if (settings != NULL && page->key_name != NULL && *page->key_value != '\0')
    vmctl_client_set_secret_async (page->app->client, page->key_name, page->key_value, TRUE,
                                   FOR_WIDGET (page->app->page, on_key_saved, page));
  else
    go_on (page, error,
           _ ("These choices can't be used. If you chose your whole home folder, choose a folder "
              "in it instead."));
}

static void
start (Page *page)
{
  remember_choices (page);
  widgets_clear (page->problems);
  if (*last.task == '\0' && gtk_widget_get_sensitive (page->task))
    {
      widgets_add_problem (page->problems, _ ("First say what the agent should do."), NULL);
      gtk_widget_grab_focus (page->task);
      return;
    }
  g_clear_object (&page->options);
  g_free (page->key_value);
  page->options = make_options (page);
  page->key_name = chosen_agent (page)->key;
  page->key_value = g_strstrip (g_strdup (gtk_entry_get_text (GTK_ENTRY (page->key))));
  gtk_widget_set_sensitive (page->start, FALSE);
  vmctl_client_plan_async (page->app->client, page->options,
                           FOR_WIDGET (page->app->page, on_choices_checked, page));
}

static void
add_task (Page *page, GtkWidget *column)
{
  GtkWidget *frame = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "shadow-type", GTK_SHADOW_IN,
                                   "min-content-height", 70, NULL);

  page->task = g_object_new (GTK_TYPE_TEXT_VIEW, "wrap-mode", GTK_WRAP_WORD_CHAR, "accepts-tab",
                             FALSE, "left-margin", 6, "top-margin", 6, NULL);
  gtk_text_buffer_set_text (gtk_text_view_get_buffer (GTK_TEXT_VIEW (page->task)),
                            last.task != NULL ? last.task : "", -1);
  gtk_container_add (GTK_CONTAINER (frame), page->task);
  widgets_add_title (column, _ ("_What should the agent do?"), page->task);
  widgets_add (column, frame, FALSE);
  widgets_add_text (column, _ ("For example: sort these documents into folders by year."),
                    "dim-label");
}

static void
add_places (Page *page, GtkWidget *column)
{
  GtkWidget *needed = gtk_radio_button_new_with_mnemonic (
      NULL, _ ("_Only what the agent needs; ask me about other sites"));

  widgets_add_title (column, _ ("The folder that it may read and change"), NULL);

  GtkWidget *row = widgets_add_row (column);

  page->folder = widgets_add_text (row, "", NULL);
  widgets_add_button (row, _ ("Choose a _folder…"), NULL, G_CALLBACK (choose_folder), page);
  widgets_add_button (row, _ ("No fol_der"), NULL, G_CALLBACK (forget_folder), page);
  show_folder (page);

  widgets_add_title (column, _ ("The internet"), NULL);
  widgets_add (column, needed, FALSE);
  page->everywhere =
      widgets_add (column,
                   gtk_radio_button_new_with_mnemonic_from_widget (
                       GTK_RADIO_BUTTON (needed),
                       _ ("_Every public site; it could then send your folder anywhere")),
                   FALSE);
  page->remember =
      widgets_add (column,
                   gtk_check_button_new_with_mnemonic (
                       _ ("_Remember website sign-ins; the agent can then use them next time too")),
                   FALSE);
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (page->everywhere), last.everywhere);
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (page->remember), last.remember);
}

static void
add_agent (Page *page, GtkWidget *column)
{
  page->agent = gtk_combo_box_text_new ();
  widgets_add_title (column, _ ("The _agent"), page->agent);
  widgets_add (column, page->agent, FALSE);
  g_signal_connect_swapped (page->agent, "changed", G_CALLBACK (on_agent_chosen), page);

  page->key_box = widgets_add (column, gtk_box_new (GTK_ORIENTATION_VERTICAL, 6), FALSE);
  page->key = g_object_new (GTK_TYPE_ENTRY, "visibility", FALSE, "input-purpose",
                            GTK_INPUT_PURPOSE_PASSWORD, NULL);
  widgets_add_title (page->key_box, _ ("Your _key, or sign in"), page->key);
  widgets_add (page->key_box, page->key, FALSE);
  page->key_note = widgets_add_text (page->key_box, "", "dim-label");
}

void
start_show (App *app)
{
  GtkWidget *column = NULL;
  GtkWidget *widget = widgets_new_page (&column);
  Page *page = widgets_attach_state (widget, sizeof *page, clear_page);

  page->app = app;
  add_task (page, column);
  add_places (page, column);
  add_agent (page, column);
  page->problems = widgets_add (column, gtk_box_new (GTK_ORIENTATION_VERTICAL, 0), FALSE);

  GtkWidget *row = widgets_add_row (column);

  page->start =
      widgets_add_button (row, _ ("_Start"), "suggested-action large", G_CALLBACK (start), page);
  page->time = widgets_add (row, gtk_combo_box_text_new (), FALSE);
  gtk_widget_set_valign (page->time, GTK_ALIGN_CENTER);
  gtk_combo_box_text_append (GTK_COMBO_BOX_TEXT (page->time), "15m", _ ("Stop after 15 minutes"));
  gtk_combo_box_text_append (GTK_COMBO_BOX_TEXT (page->time), "1h", _ ("Stop after an hour"));
  gtk_combo_box_text_append (GTK_COMBO_BOX_TEXT (page->time), "4h", _ ("Stop after four hours"));
  gtk_combo_box_set_active_id (GTK_COMBO_BOX (page->time), "1h");
  gtk_widget_set_sensitive (page->start, FALSE);
  window_show (app, widget, TRUE);
  gtk_widget_grab_focus (page->task);
  agents_load (app, widget, on_agents_loaded, page);
}
