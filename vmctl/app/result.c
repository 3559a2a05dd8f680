/* The page after a session: what it changed, and keeping or undoing that. */
#include "app/job.h"
#include "app/widgets.h"
#include "app/words.h"

#define MAX_WARNINGS 5

enum
{
  CHOSEN,
  PATH,
  NAME,
  WHAT,
  IS_IN_PLACE,
  COLUMNS
};

typedef struct
{
  App *app;
  char *id;
  GtkWidget *column;
  GtkWidget *messages;
  GtkWidget *buttons;
  GtkListStore *files;
} Page;

static void load (Page *page, const char *verb, gboolean only_chosen);

static void
clear_page (gpointer data)
{
  Page *page = data;

  g_free (page->id);
  g_object_unref (page->files);
}

static void
undo_all (Page *page)
{
  load (page, "undo", FALSE);
}

static void
undo_chosen (Page *page)
{
  load (page, "undo", TRUE);
}

static void
redo_all (Page *page)
{
  load (page, "redo", FALSE);
}

static void
write_report (Job *job)
{
  g_autofree char *html =
      vmctl_client_report (job->client, text_of (job->data, "id"), job->cancellable, &job->error);
  g_autofree char *folder = g_build_filename (g_get_user_runtime_dir (), "vmctl-reports", NULL);
  g_autofree char *path = g_strdup_printf ("%s/%s.html", folder, text_of (job->data, "id"));

  g_mkdir_with_parents (folder, 0700);
  if (html == NULL
      || !g_file_set_contents_full (path, html, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    &job->error))
    return;

  g_autofree char *address = g_filename_to_uri (path, NULL, &job->error);

  if (address != NULL)
    g_app_info_launch_default_for_uri (address, NULL, &job->error);
}

static void
on_report_written (Job *job, GtkWidget *button)
{
  Page *page = widgets_get_state (job->app->page);

  gtk_widget_set_sensitive (button, TRUE);
  if (job->error != NULL)
    widgets_add_problem (page->messages, _ ("The report could not be opened."),
                         job->error->message);
}

static void
open_report (GtkWidget *button, Page *page)
{
  Job *job = job_new (page->app);

  json_object_set_string_member (job->data, "id", page->id);
  gtk_widget_set_sensitive (button, FALSE);
  job_start (job, button, write_report, on_report_written);
}

static void
on_toggled (Page *page, const char *row)
{
  GtkTreeIter iter;
  gboolean chosen = FALSE;

  if (!gtk_tree_model_get_iter_from_string (GTK_TREE_MODEL (page->files), &iter, row))
    return;
  gtk_tree_model_get (GTK_TREE_MODEL (page->files), &iter, CHOSEN, &chosen, -1);
  gtk_list_store_set (page->files, &iter, CHOSEN, !chosen, -1);
}

static void
add_column (GtkTreeView *view, const char *title, int column)
{
  GtkCellRenderer *text =
      g_object_new (GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
  GtkTreeViewColumn *added = gtk_tree_view_column_new_with_attributes (
      title, text, "text", column, "sensitive", IS_IN_PLACE, NULL);

  gtk_tree_view_column_set_expand (added, TRUE);
  gtk_tree_view_append_column (view, added);
}

/* @pending is what an undo would still do. */
static guint
fill_files (Page *page, JsonObject *diff, JsonObject *pending)
{
  g_autoptr (GHashTable) in_place = g_hash_table_new (g_str_hash, g_str_equal);
  guint count = 0;

  for (const char *const *list = (const char *const[]){ "changed", "conflicts", NULL };
       *list != NULL; list++)
    for (guint i = 0; i < length_of (pending, *list); i++)
      g_hash_table_add (in_place, (gpointer) text_of (item_of (pending, *list, i), "path"));
  gtk_list_store_clear (page->files);
  for (guint i = 0; i < length_of (diff, "project"); i++)
    {
      JsonObject *change = item_of (diff, "project", i);
      gboolean is_in_place =
          pending == NULL || g_hash_table_contains (in_place, text_of (change, "path"));
      g_autofree char *name = words_for_name (text_of (change, "path"));
      g_autofree char *what = is_in_place ? words_for_change (change) : g_strdup (_ ("Undone"));

      count += is_in_place ? 1 : 0;
      gtk_list_store_insert_with_values (page->files, NULL, -1, PATH, text_of (change, "path"),
                                         NAME, name, WHAT, what, IS_IN_PLACE, is_in_place, -1);
    }
  return count;
}

static void
add_files (Page *page)
{
  GtkWidget *view =
      g_object_new (GTK_TYPE_TREE_VIEW, "model", page->files, "enable-search", FALSE, NULL);
  GtkWidget *frame = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "shadow-type", GTK_SHADOW_IN,
                                   "min-content-height", 200, NULL);
  GtkCellRenderer *toggle = gtk_cell_renderer_toggle_new ();

  g_signal_connect_swapped (toggle, "toggled", G_CALLBACK (on_toggled), page);
  gtk_tree_view_insert_column_with_attributes (GTK_TREE_VIEW (view), -1, "", toggle, "active",
                                               CHOSEN, "activatable", IS_IN_PLACE, "visible",
                                               IS_IN_PLACE, NULL);
  add_column (GTK_TREE_VIEW (view), _ ("File"), NAME);
  add_column (GTK_TREE_VIEW (view), _ ("What happened"), WHAT);
  gtk_container_add (GTK_CONTAINER (frame), view);
  widgets_add_title (page->column, _ ("The _files; tick some to undo only those"), view);
  widgets_add (page->column, frame, TRUE);
}

static void
add_warnings (Page *page, JsonObject *session, JsonObject *diff)
{
  g_autoptr (GString) details = g_string_new (NULL);
  guint count = 0;

  for (guint i = 0; i < length_of (diff, "project"); i++)
    {
      JsonObject *change = item_of (diff, "project", i);
      JsonObject *flag = length_of (change, "flags") > 0 ? item_of (change, "flags", 0) : NULL;
      g_autofree char *name = words_for_name (text_of (change, "path"));
      g_autofree char *text =
          g_strdup_printf (_ ("Be careful with %s: it could make your computer run something. If "
                              "you didn't ask for it, undo it."),
                           name);

      if (flag != NULL && !g_str_equal (text_of (flag, "level"), "low") && ++count <= MAX_WARNINGS)
        widgets_add_problem (page->column, text, text_of (flag, "why"));
    }
  if (count > MAX_WARNINGS)
    widgets_add_problem (page->column, _ ("There are more such files. The report lists them all."),
                         NULL);
  for (guint i = 0; i < length_of (session, "warnings"); i++)
    g_string_append_printf (
        details, "%s\n",
        json_array_get_string_element (json_object_get_array_member (session, "warnings"), i));
  if (details->len > 0)
    widgets_add_problem (page->column, _ ("Something unusual happened while the agent worked."),
                         g_strchomp (details->str));
}

static JsonObject *
part_of (const Job *job, const char *key)
{
  return json_object_has_member (job->data, key) ? json_object_get_object_member (job->data, key)
                                                 : NULL;
}

static void
add_outcome (Page *page, const Job *job)
{
  JsonObject *done = part_of (job, "done");
  g_autoptr (GString) details = g_string_new (NULL);

  for (guint i = 0; i < length_of (done, "conflicts"); i++)
    {
      g_autofree char *name = words_for_name (text_of (item_of (done, "conflicts", i), "path"));

      g_string_append_printf (details, "%s: %s\n", name,
                              text_of (item_of (done, "conflicts", i), "why"));
    }
  if (job->error != NULL)
    widgets_add_problem (page->messages,
                         _ ("That did not work, and nothing is lost. If an agent is working on "
                            "this folder, stop it first; if you moved the folder, move it back."),
                         job->error->message);
  else if (details->len > 0)
    widgets_add_problem (
        page->messages,
        _ ("Some files were left as they are, so as not to lose changes made to them since."),
        g_strchomp (details->str));
  else if (done != NULL)
    widgets_add_text (page->messages,
                      g_str_equal (text_of (job->data, "verb"), "undo")
                          ? _ ("Those files are back as they were.")
                          : _ ("The agent's changes are back."),
                      "section");
}

static void
add_buttons (Page *page, guint changes, guint in_place)
{
  GtkWidget *report = gtk_button_new_with_mnemonic (_ ("Open the _report"));

  page->buttons = widgets_add_row (page->column);
  gtk_widget_grab_focus (
      widgets_add_button (page->buttons, in_place > 0 ? _ ("_Keep") : _ ("_Done"),
                          "suggested-action large", G_CALLBACK (start_show), page->app));
  if (in_place > 0)
    {
      widgets_add_button (page->buttons, _ ("_Undo all"), "large", G_CALLBACK (undo_all), page);
      widgets_add_button (page->buttons, _ ("Undo the _ticked"), NULL, G_CALLBACK (undo_chosen),
                          page);
    }
  if (in_place < changes)
    widgets_add_button (page->buttons, _ ("_Bring the changes back"), NULL, G_CALLBACK (redo_all),
                        page);
  gtk_widget_set_valign (report, GTK_ALIGN_CENTER);
  g_signal_connect (report, "clicked", G_CALLBACK (open_report), page);
  widgets_add (page->buttons, report, FALSE);
}

static void
on_loaded (Job *job, GtkWidget *widget)
{
  Page *page = widgets_get_state (widget);
  JsonObject *session = part_of (job, "session");
  JsonObject *diff = part_of (job, "diff");
  g_autofree char *summary =
      diff != NULL ? words_for_changes (json_object_get_array_member (diff, "project")) : NULL;
  g_autofree char *folder = words_for_name (text_of (session, "project"));
  gint64 status =
      *text_of (session, "reason") != '\0' ? json_object_get_int_member (session, "exit_code") : 0;

  gtk_window_set_title (job->app->window, _ ("What changed"));
  widgets_clear (page->column);
  widgets_add_text (page->column, words_for_end (text_of (session, "reason"), status), "heading");
  add_warnings (page, session, diff);
  widgets_add_text (page->column, summary != NULL ? summary : _ ("What it changed can't be read."),
                    "section");
  if (*folder != '\0')
    widgets_add_text (page->column, folder, "dim-label");

  guint in_place = fill_files (page, diff, part_of (job, "pending"));

  if (length_of (diff, "project") > 0)
    add_files (page);
  page->messages = widgets_add (page->column, gtk_box_new (GTK_ORIENTATION_VERTICAL, 6), FALSE);
  add_outcome (page, job);
  if (g_str_equal (text_of (session, "share"), "review") && part_of (job, "pending") == NULL)
    {
      widgets_add_text (page->messages,
                        _ ("It worked on a copy, so none of this is in your folder. In a terminal, "
                           "“vmctl session apply” puts it there."),
                        "section");
      add_buttons (page, 0, 0);
    }
  else
    add_buttons (page, length_of (diff, "project"), in_place);
  widgets_add_text (
      page->column,
      _ ("Undo puts your files back. It can't call back anything that was sent, such as a form, a "
         "message or a payment. You can also undo later, under History."),
      "dim-label");
}

/* Never cancelled: an undo that has begun is finished, whatever becomes of the page. */
static void
work (Job *job)
{
  const char *id = text_of (job->data, "id");
  const char *verb = text_of (job->data, "verb");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  job_keep (job, "session", vmctl_client_show_session (job->client, id, NULL));
  /* Whole paths, since a relative one would start from the app's own folder. */
  for (guint i = 0; i < length_of (job->data, "paths"); i++)
    {
      g_autofree char *path = g_build_filename (
          text_of (part_of (job, "session"), "project"),
          json_array_get_string_element (json_object_get_array_member (job->data, "paths"), i),
          NULL);
      g_autoptr (GBytes) bytes = vmctl_unescape (path);

      g_strv_builder_add (builder, g_bytes_get_data (bytes, NULL));
    }

  g_auto (GStrv) paths = g_strv_builder_end (builder);

  if (*verb != '\0')
    job_keep (job, "done",
              (g_str_equal (verb, "undo") ? vmctl_client_undo : vmctl_client_redo) (
                  job->client, id, (const char *const *) paths, 0, NULL, &job->error));
  job_keep (job, "diff",
            vmctl_client_diff (job->client, id, "project", NULL, 0, job->cancellable,
                               job->error == NULL ? &job->error : NULL));
  job_keep (
      job, "pending",
      vmctl_client_undo (job->client, id, NULL, VMCTL_RESTORE_DRY_RUN, job->cancellable, NULL));
}

static gboolean
add_if_chosen (GtkTreeModel *files, GtkTreePath *row, GtkTreeIter *iter, gpointer paths)
{
  g_autofree char *path = NULL;
  gboolean chosen = FALSE;

  gtk_tree_model_get (files, iter, CHOSEN, &chosen, PATH, &path, -1);
  if (chosen)
    json_array_add_string_element (paths, path);
  return FALSE;
}

/* Does @verb first, unless that is "". */
static void
load (Page *page, const char *verb, gboolean only_chosen)
{
  g_autoptr (JsonArray) paths = json_array_new ();

  if (only_chosen)
    gtk_tree_model_foreach (GTK_TREE_MODEL (page->files), add_if_chosen, paths);
  if (only_chosen && json_array_get_length (paths) == 0)
    {
      widgets_clear (page->messages);
      widgets_add_problem (page->messages, _ ("First tick the files to undo."), NULL);
      return;
    }

  Job *job = job_new (page->app);

  json_object_set_string_member (job->data, "id", page->id);
  json_object_set_string_member (job->data, "verb", verb);
  json_object_set_array_member (job->data, "paths", g_steal_pointer (&paths));
  gtk_window_set_title (page->app->window, _ ("One moment"));
  if (page->buttons != NULL)
    gtk_widget_set_sensitive (page->buttons, FALSE);
  job_start (job, page->app->page, work, on_loaded);
}

void
result_show (App *app, const char *id)
{
  GtkWidget *column = NULL;
  GtkWidget *widget = widgets_new_page (&column);
  Page *page = widgets_attach_state (widget, sizeof *page, clear_page);

  *page = (Page){ app, g_strdup (id), column,
                  .files = gtk_list_store_new (COLUMNS, G_TYPE_BOOLEAN, G_TYPE_STRING,
                                               G_TYPE_STRING, G_TYPE_STRING, G_TYPE_BOOLEAN) };
  widgets_add_text (column, _ ("Looking at what changed…"), "heading");
  window_show (app, widget, TRUE);
  load (page, "", FALSE);
}
