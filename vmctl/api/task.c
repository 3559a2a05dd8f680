/* Runs a blocking call in a thread, and brings all that it reports to the caller's main context. */
#include "api/task.h"

typedef struct
{
  GTask *task;
  VmctlTaskFunc func;
  GError *error;
} Run;

typedef struct
{
  GSourceOnceFunc func;
  gpointer data;
  GAsyncQueue *replies; /* Gets an item once func has returned; NULL if nobody waits. */
} Delivery;

/* The main context of the task that this thread runs, or NULL. */
static _Thread_local GMainContext *callers_context;

static gboolean
deliver (gpointer data)
{
  const Delivery *delivery = data;
  g_autoptr (GAsyncQueue) replies = delivery->replies;

  delivery->func (delivery->data);
  if (replies != NULL)
    g_async_queue_push (replies, GINT_TO_POINTER (TRUE));
  return G_SOURCE_REMOVE;
}

/* Not g_main_context_invoke(), which calls from this thread if nobody owns the context just now. */
static void
post (const Delivery *delivery)
{
  g_autoptr (GSource) source = callers_context != NULL ? g_idle_source_new () : NULL;

  if (source == NULL)
    {
      deliver ((gpointer) delivery);
      return;
    }
  g_source_set_callback (source, deliver, g_memdup2 (delivery, sizeof *delivery), g_free);
  g_source_attach (source, callers_context);
}

void
vmctl_task_post (GSourceOnceFunc func, gpointer data)
{
  post (&(Delivery){ func, data });
}

void
vmctl_task_post_and_wait (GSourceOnceFunc func, gpointer data)
{
  g_autoptr (GAsyncQueue) replies = g_async_queue_new ();

  post (&(Delivery){ func, data, g_async_queue_ref (replies) });
  g_async_queue_pop (replies);
}

/* In the main context, so that the callback comes after all progress, and so that a binding's
 * objects never lose their last reference in the task's thread. */
static void
finish (gpointer data)
{
  g_autofree Run *run = data;
  g_autoptr (GTask) task = run->task;

  if (run->error != NULL)
    g_task_return_error (task, run->error);
  else
    g_task_return_boolean (task, TRUE);
}

static gpointer
run_in_thread (gpointer data)
{
  Run *run = data;
  GCancellable *cancellable = g_task_get_cancellable (run->task);
  g_autoptr (GMainContext) context = g_main_context_ref (g_task_get_context (run->task));

  callers_context = context;
  if (!g_cancellable_set_error_if_cancelled (cancellable, &run->error))
    run->func (g_task_get_source_object (run->task), g_task_get_task_data (run->task), cancellable,
               &run->error);
  vmctl_task_post (finish, run);
  return NULL;
}

/* A call may wait for hours, so it gets a thread of its own and not one of GTask's small pool. */
void
vmctl_task_start (GTask *task, VmctlTaskFunc func)
{
  g_task_set_check_cancellable (task, FALSE);
  g_thread_unref (
      g_thread_new ("vmctl", run_in_thread, g_memdup2 (&(Run){ task, func }, sizeof (Run))));
}

GBytes *
vmctl_bytes_copy (GBytes *bytes)
{
  return bytes != NULL ? g_bytes_new (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes))
                       : NULL;
}
