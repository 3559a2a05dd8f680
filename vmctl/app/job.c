/* Runs the library's calls in threads. */
#include "app/job.h"

typedef struct
{
  Job *job;
  GtkWidget *widget;
  gulong watch;
  void (*work) (Job *job);
  void (*done) (Job *job, GtkWidget *widget);
} Run;

Job *
job_new (App *app)
{
  return g_memdup2 (&(Job){ app, app->client, g_cancellable_new (), json_object_new () },
                    sizeof (Job));
}

static gboolean
finish (gpointer data)
{
  g_autofree Run *run = data;
  g_autofree Job *job = run->job;

  if (!g_cancellable_is_cancelled (job->cancellable))
    {
      g_signal_handler_disconnect (run->widget, run->watch);
      run->done (job, run->widget);
    }
  job->app->jobs--;
  g_object_unref (run->widget);
  g_object_unref (job->cancellable);
  json_object_unref (job->data);
  g_clear_object (&job->object);
  g_clear_error (&job->error);
  return G_SOURCE_REMOVE;
}

static gpointer
work_in_thread (gpointer data)
{
  Run *run = data;

  run->work (run->job);
  g_idle_add (finish, run);
  return NULL;
}

void
job_start (Job *job, GtkWidget *widget, void (*work) (Job *job),
           void (*done) (Job *job, GtkWidget *widget))
{
  Run run = { job, g_object_ref (widget),
              g_signal_connect_swapped (widget, "destroy", G_CALLBACK (g_cancellable_cancel),
                                        job->cancellable),
              work, done };

  job->app->jobs++;
  g_thread_unref (g_thread_new ("job", work_in_thread, g_memdup2 (&run, sizeof run)));
}

gboolean
job_keep (Job *job, const char *key, JsonNode *node)
{
  if (node != NULL)
    json_object_set_member (job->data, key, node);
  return node != NULL;
}

static void
ignore_entry (JsonObject *entry, gpointer data)
{
}

/* By the log, which also ends if another terminal has taken the conversation over. */
void
job_await_session (Job *job)
{
  vmctl_client_read_log (job->client, text_of (job->data, "id"), TRUE, ignore_entry, NULL,
                         job->cancellable, NULL);
}

const char *
text_of (JsonObject *object, const char *key)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, key) : NULL;

  return node != NULL && json_node_get_value_type (node) == G_TYPE_STRING
             ? json_node_get_string (node)
             : "";
}

guint
length_of (JsonObject *object, const char *key)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, key) : NULL;

  return node != NULL && JSON_NODE_HOLDS_ARRAY (node)
             ? json_array_get_length (json_node_get_array (node))
             : 0;
}

JsonObject *
item_of (JsonObject *object, const char *key, guint index)
{
  return json_array_get_object_element (json_object_get_array_member (object, key), index);
}

void
job_stop_session (Job *job)
{
  job_keep (job, "session",
            vmctl_client_stop_session (job->client, text_of (job->data, "id"), NULL, NULL));
}
