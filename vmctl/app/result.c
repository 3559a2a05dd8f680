/* The page after a session: what it changed, and keeping or undoing that. */
#include "app/calls.h"
#include "app/denials.h"
#include "app/held.h"
#include "app/widgets.h"
#include "app/words.h"
#include "base/text.h"
#include "model/held.h"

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
  GtkWidget *report;
  GtkListStore *files;

  /* What the latest calls gave; each is NULL if its call failed or was not made. */
  VmctlVerb verb;
  VmctlRestoreResult *done; /* By that undo, redo or apply. */
  VmctlRecord *session;
  VmctlDiff *diff;
  VmctlDiff *held; /* With patches. */
  gboolean has_declined;
  GError *error;
} Page;

static void undo_all (Page *page);
static void undo_chosen (Page *page);
static void redo_all (Page *page);
static void answer_held (gpointer data, const GPtrArray *changes, gboolean is_allowed);

static void
forget_results (Page *page)
{
  g_clear_pointer (&page->done, vmctl_restore_result_free);
  g_clear_pointer (&page->session, vmctl_record_free);
  g_clear_pointer (&page->diff, vmctl_diff_free);
  g_clear_pointer (&page->held, vmctl_diff_free);
  page->has_declined = FALSE;
  g_clear_error (&page->error);
}

static void
clear_page (gpointer data)
{
  Page *page = data;

  forget_results (page);
  g_free (page->id);
  g_object_unref (page->files);
}

static gboolean
show_in_browser (const char *id, const char *html, GError **error)
{
  g_autofree char *folder = g_build_filename (g_get_user_runtime_dir (), "vmctl-reports", NULL);
  g_autofree char *path = g_strdup_printf ("%s/%s.html", folder, id);
  g_autofree char *address = g_filename_to_uri (path, NULL, error);

  g_mkdir_with_parents (folder, 0700);
  return address != NULL
         && g_file_set_contents_full (path, html, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error)
         && g_app_info_launch_default_for_uri (address, NULL, error);
}

static void
on_reported (Page *page, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *html = vmctl_client_report_finish (page->app->client, result, &error);

  gtk_widget_set_sensitive (page->report, TRUE);
  if (html == NULL || !show_in_browser (page->id, html, &error))
    widgets_add_problem (page->messages, _ ("The report could not be opened."), error->message);
}

static void
open_report (Page *page)
{
  gtk_widget_set_sensitive (page->report, FALSE);
  vmctl_client_report_async (page->app->client, page->id,
                             FOR_WIDGET (page->report, on_reported, page));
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

/* @pending is what an undo would still do, or NULL. Gives how many changes are not undone. */
static guint
fill_files (Page *page, const GPtrArray *changes, const VmctlRestoreResult *pending)
{
  g_autoptr (GHashTable) in_place = g_hash_table_new (g_str_hash, g_str_equal);
  guint count = 0;

  if (pending != NULL)
    {
      VMCTL_FOREACH (VmctlPathOutcome, outcome, pending->changed)
        g_hash_table_add (in_place, (gpointer) outcome->path);
      VMCTL_FOREACH (VmctlPathOutcome, outcome, pending->conflicts)
        g_hash_table_add (in_place, (gpointer) outcome->path);
    }
  gtk_list_store_clear (page->files);
  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      gboolean is_in_place = pending == NULL || g_hash_table_contains (in_place, change->path);
      g_autofree char *name = vmctl_text_printable (change->path);
      g_autofree char *what = is_in_place ? words_for_change (change) : g_strdup (_ ("Undone"));

      count += is_in_place ? 1 : 0;
      gtk_list_store_insert_with_values (page->files, NULL, -1, PATH, change->path, NAME, name,
                                         WHAT, what, IS_IN_PLACE, is_in_place, -1);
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
add_warnings (Page *page, const GPtrArray *changes)
{
  g_autofree char *details =
      page->session != NULL ? g_strjoinv ("\n", page->session->warnings) : g_strdup ("");
  guint count = 0;

  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      if (vmctl_change_level (change) <= VMCTL_LEVEL_LOW || ++count > MAX_WARNINGS)
        continue;

      g_autofree char *name = vmctl_text_printable (change->path);
      g_autofree char *text =
          g_strdup_printf (_ ("Be careful with %s: it could make your computer run something. If "
                              "you didn't ask for it, undo it."),
                           name);

      widgets_add_problem (page->column, text, ((VmctlFlag *) change->flags->pdata[0])->why);
    }
  if (count > MAX_WARNINGS)
    widgets_add_problem (page->column, _ ("There are more such files. The report lists them all."),
                         NULL);
  if (*details != '\0')
    widgets_add_problem (page->column, _ ("Something unusual happened while the agent worked."),
                         details);
  if (page->session != NULL)
    denials_add_problems (page->column, page->session);
}

static void
add_outcome (Page *page)
{
  g_autoptr (GString) details = g_string_new (NULL);

  if (page->done != NULL)
    VMCTL_FOREACH (VmctlPathOutcome, conflict, page->done->conflicts)
      {
        g_autofree char *name = vmctl_text_printable (conflict->path);

        g_string_append_printf (details, "%s: %s\n", name, conflict->why);
      }
  if (page->error != NULL)
    widgets_add_problem (page->messages,
                         _ ("That did not work, and nothing is lost. If an agent is working on "
                            "this folder, stop it first; if you moved the folder, move it back."),
                         page->error->message);
  else if (details->len > 0)
    widgets_add_problem (
        page->messages,
        _ ("Some files were left as they are, so as not to lose changes made to them since."),
        g_strchomp (details->str));
  else if (page->has_declined)
    widgets_add_text (page->messages, _ ("Those changes stay out of your folder."), "section");
  else if (page->done != NULL && page->verb == VMCTL_VERB_APPLY)
    widgets_add_text (page->messages, _ ("What you allowed is in your folder now."), "section");
  else if (page->done != NULL)
    widgets_add_text (page->messages,
                      page->verb == VMCTL_VERB_UNDO ? _ ("Those files are back as they were.")
                                                    : _ ("The agent's changes are back."),
                      "section");
}

static void
add_buttons (Page *page, guint changes, guint in_place)
{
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
  page->report = widgets_add_button (page->buttons, _ ("Open the _report"), NULL,
                                     G_CALLBACK (open_report), page);
}

/* A review's changes are all alike, since none is in the folder. */
static gboolean
asks_of_held (const Page *page)
{
  return page->session != NULL && page->session->start.settings.share == VMCTL_SHARE_LIVE;
}

/* The changes for the list of files. */
static GPtrArray *
list_unheld (const Page *page)
{
  GPtrArray *changes = g_ptr_array_new ();

  if (page->diff != NULL)
    VMCTL_FOREACH (VmctlChange, change, page->diff->project)
      if (!change->held || !asks_of_held (page))
        g_ptr_array_add (changes, change);
  return changes;
}

static void
on_pending (Page *page, GAsyncResult *result)
{
  g_autoptr (VmctlRestoreResult) pending = calls_read (
      &vmctl_restore_result_type, vmctl_client_undo_finish (page->app->client, result, NULL), NULL);
  const VmctlRecord *session = page->session != NULL ? page->session : &(VmctlRecord){ 0 };
  g_autoptr (GPtrArray) changes = list_unheld (page);
  const char *project = session->start.settings.project;
  g_autofree char *folder = project != NULL ? vmctl_text_printable (project) : NULL;
  g_autofree char *summary = words_for_changes (changes);

  gtk_window_set_title (page->app->window, _ ("What changed"));
  widgets_clear (page->column);
  gtk_widget_set_sensitive (page->column, TRUE);
  widgets_add_text (page->column, words_for_end (session->end.reason, session->end.exit_code.value),
                    "heading");
  add_warnings (page, changes);
  if (page->session != NULL)
    held_add_kept_out (page->column, page->session);
  if (page->held != NULL)
    held_add (page->column, page->id, page->held->project, answer_held, page);
  widgets_add_text (page->column,
                    page->diff != NULL ? summary : _ ("What it changed can't be read."), "section");
  if (folder != NULL)
    widgets_add_text (page->column, folder, "dim-label");

  guint in_place = fill_files (page, changes, pending);

  if (changes->len > 0)
    add_files (page);
  page->messages = widgets_add (page->column, gtk_box_new (GTK_ORIENTATION_VERTICAL, 6), FALSE);
  add_outcome (page);
  if (session->start.settings.share == VMCTL_SHARE_REVIEW && pending == NULL)
    {
      widgets_add_text (page->messages,
                        _ ("It worked on a copy, so none of this is in your folder. In a terminal, "
                           "“vmctl session apply” puts it there."),
                        "section");
      add_buttons (page, 0, 0);
    }
  else
    add_buttons (page, changes->len, in_place);
  widgets_add_text (
      page->column,
      _ ("Undo puts your files back. It can't call back anything that was sent, such as a form, a "
         "message or a payment. You can also undo later, under History."),
      "dim-label");
}

static VmctlDiff *
read_diff (Page *page, GAsyncResult *result)
{
  GError **error = page->error == NULL ? &page->error : NULL;

  return calls_read (&vmctl_diff_type, vmctl_client_diff_finish (page->app->client, result, error),
                     error);
}

/* @result is NULL if nothing is held. */
static void
on_held (Page *page, GAsyncResult *result)
{
  page->held = result != NULL ? read_diff (page, result) : NULL;
  vmctl_client_undo_async (page->app->client, page->id, NULL, VMCTL_RESTORE_DRY_RUN,
                           FOR_WIDGET (page->column, on_pending, page));
}

static void
on_diffed (Page *page, GAsyncResult *result)
{
  page->diff = read_diff (page, result);

  g_autoptr (GPtrArray) unheld = list_unheld (page);

  if (page->diff != NULL && unheld->len < page->diff->project->len)
    vmctl_client_diff_async (page->app->client, page->id, "held", NULL, VMCTL_DIFF_PATCHES,
                             FOR_WIDGET (page->column, on_held, page));
  else
    on_held (page, NULL);
}

static void
on_shown (Page *page, GAsyncResult *result)
{
  VmctlClient *client = page->app->client;

  page->session =
      calls_read_session (vmctl_client_show_session_finish (client, result, NULL), NULL);
  vmctl_client_diff_async (client, page->id, "project", NULL, 0,
                           FOR_WIDGET (page->column, on_diffed, page));
}

/* Asks in turn for the session, its changes, the held ones, and what an undo would still do. */
static void
load (Page *page)
{
  gtk_window_set_title (page->app->window, _ ("One moment"));
  vmctl_client_show_session_async (page->app->client, page->id,
                                   FOR_WIDGET (page->column, on_shown, page));
}

static void
on_restored (Page *page, GAsyncResult *result)
{
  static __typeof__ (vmctl_client_undo_finish) *const finishers[] = {
    [VMCTL_VERB_UNDO] = vmctl_client_undo_finish,
    [VMCTL_VERB_REDO] = vmctl_client_redo_finish,
    [VMCTL_VERB_APPLY] = vmctl_client_apply_shown_finish,
  };
  JsonNode *done = finishers[page->verb](page->app->client, result, &page->error);

  page->done = calls_read (&vmctl_restore_result_type, done, &page->error);
  load (page);
}

static void
on_declined (Page *page, GAsyncResult *result)
{
  page->has_declined = vmctl_client_decline_finish (page->app->client, result, &page->error);
  load (page);
}

static void
begin (Page *page, VmctlVerb verb)
{
  forget_results (page);
  page->verb = verb;
  gtk_window_set_title (page->app->window, _ ("One moment"));
  gtk_widget_set_sensitive (page->column, FALSE);
}

static void
answer_held (gpointer data, const GPtrArray *changes, gboolean is_allowed)
{
  Page *page = data;
  VmctlClient *client = page->app->client;
  g_auto (GStrv) paths = vmctl_changes_locate (changes, page->session->start.settings.project);
  g_auto (GStrv) digests = vmctl_changes_list_digests (changes);

  begin (page, VMCTL_VERB_APPLY);
  if (is_allowed)
    vmctl_client_apply_shown_async (client, page->id, (const char *const *) paths,
                                    (const char *const *) digests, 0,
                                    UNCANCELLED (page->column, on_restored, page));
  else
    vmctl_client_decline_async (client, page->id, (const char *const *) paths,
                                UNCANCELLED (page->column, on_declined, page));
}

/* An undo or a redo is finished even if the person leaves the page. */
static void
restore (Page *page, VmctlVerb verb, const char *const *paths)
{
  begin (page, verb);
  (verb == VMCTL_VERB_UNDO ? vmctl_client_undo_async : vmctl_client_redo_async) (
      page->app->client, page->id, paths, 0, UNCANCELLED (page->column, on_restored, page));
}

static void
undo_all (Page *page)
{
  restore (page, VMCTL_VERB_UNDO, NULL);
}

static void
redo_all (Page *page)
{
  restore (page, VMCTL_VERB_REDO, NULL);
}

/* The paths are absolute, since a relative one would start from the app's own folder. */
static void
undo_chosen (Page *page)
{
  GtkTreeModel *files = GTK_TREE_MODEL (page->files);
  const char *project = page->session != NULL ? page->session->start.settings.project : NULL;
  g_autoptr (GPtrArray) paths = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  GtkTreeIter iter;

  for (gboolean more = gtk_tree_model_get_iter_first (files, &iter); more;
       more = gtk_tree_model_iter_next (files, &iter))
    {
      g_autofree char *path = NULL;
      gboolean chosen = FALSE;

      gtk_tree_model_get (files, &iter, CHOSEN, &chosen, PATH, &path, -1);
      if (chosen)
        g_ptr_array_add (paths, g_build_filename (project != NULL ? project : "", path, NULL));
    }
  if (paths->len > 0)
    restore (page, VMCTL_VERB_UNDO, (const char *const *) paths->pdata);
  else
    {
      widgets_clear (page->messages);
      widgets_add_problem (page->messages, _ ("First tick the files to undo."), NULL);
    }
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
  load (page);
}
