/* Asks about each site that the agent was denied, once, and one at a time. */
#include "app/job.h"
#include "app/widgets.h"
#include "app/words.h"

/* A guest could otherwise keep asking for ever. */
#define MAX_SITES 200

typedef struct
{
  App *app;
  GtkWidget *widget;
  GtkWidget *row;
  GtkWidget *text;
  char *session;
  GQueue waiting; /* The first is on show. */
} Questions;

typedef struct
{
  Job *job;
  GHashTable *seen;
} Follower;

typedef struct
{
  GCancellable *gone;
  Questions *questions;
  char *site;
} Denial;

static void
clear_questions (gpointer data)
{
  Questions *questions = data;

  g_free (questions->session);
  g_queue_clear_full (&questions->waiting, g_free);
}

static void
show_next (Questions *questions)
{
  const char *site = g_queue_peek_head (&questions->waiting);
  g_autofree char *text = site != NULL
                              ? g_strdup_printf (_ ("The agent wants to reach %s. It could send "
                                                    "your files there. Allow that for this task?"),
                                                 site)
                              : NULL;

  gtk_label_set_text (GTK_LABEL (questions->text), text != NULL ? text : "");
  gtk_widget_set_visible (questions->row, site != NULL);
}

static void
refuse (Questions *questions)
{
  g_free (g_queue_pop_head (&questions->waiting));
  show_next (questions);
}

static void
allow_site (Job *job)
{
  job_keep (job, "session",
            vmctl_client_allow (job->client, text_of (job->data, "id"),
                                (const char *const[]){ text_of (job->data, "site"), NULL },
                                job->cancellable, &job->error));
}

static void
on_allowed (Job *job, GtkWidget *widget)
{
  if (job->error != NULL)
    widgets_add_problem (widget, _ ("The site could not be allowed."), job->error->message);
}

static void
allow (Questions *questions)
{
  Job *job = job_new (questions->app);

  json_object_set_string_member (job->data, "id", questions->session);
  json_object_set_string_member (job->data, "site", g_queue_peek_head (&questions->waiting));
  job_start (job, questions->widget, allow_site, on_allowed);
  refuse (questions);
}

static gboolean
add_question (gpointer data)
{
  g_autofree Denial *denial = data;

  if (!g_cancellable_is_cancelled (denial->gone))
    {
      g_queue_push_tail (&denial->questions->waiting, g_steal_pointer (&denial->site));
      show_next (denial->questions);
    }
  g_object_unref (denial->gone);
  g_free (denial->site);
  return G_SOURCE_REMOVE;
}

/* One with no "fix" was denied by a rule of the user's. */
static void
on_entry (JsonObject *entry, gpointer data)
{
  Follower *follower = data;
  const char *site = text_of (entry, "fix");

  if (!g_str_equal (text_of (entry, "verdict"), "deny") || *site == '\0'
      || !words_is_site (text_of (entry, "host"))
      || !g_str_has_prefix (site, text_of (entry, "host"))
      || g_hash_table_size (follower->seen) >= MAX_SITES
      || !g_hash_table_add (follower->seen, g_strdup (site)))
    return;

  Denial denial = { g_object_ref (follower->job->cancellable),
                    widgets_get_state (GTK_WIDGET (follower->job->object)), g_strdup (site) };

  g_idle_add (add_question, g_memdup2 (&denial, sizeof denial));
}

static void
follow_log (Job *job)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  vmctl_client_read_log (job->client, text_of (job->data, "id"), TRUE, on_entry,
                         &(Follower){ job, seen }, job->cancellable, NULL);
}

static void
on_log_ended (Job *job, GtkWidget *widget)
{
  gtk_widget_hide (widget);
}

GtkWidget *
questions_new (App *app, const char *session)
{
  GtkWidget *widget = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  Questions *questions = widgets_attach_state (widget, sizeof *questions, clear_questions);
  Job *job = job_new (app);

  *questions = (Questions){ app, widget, widgets_add_row (widget), .session = g_strdup (session) };
  gtk_style_context_add_class (gtk_widget_get_style_context (questions->row), "caution");
  questions->text = widgets_add_text (questions->row, "", "section");
  widgets_add_button (questions->row, _ ("_Allow"), NULL, G_CALLBACK (allow), questions);
  widgets_add_button (questions->row, _ ("_Don't allow"), NULL, G_CALLBACK (refuse), questions);
  gtk_widget_set_no_show_all (questions->row, TRUE);
  show_next (questions);
  json_object_set_string_member (job->data, "id", session);
  job->object = G_OBJECT (g_object_ref (widget));
  job_start (job, widget, follow_log, on_log_ended);
  return widget;
}
