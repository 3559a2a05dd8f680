/* Receives signals in a thread of their own. */
#include "cli/signals.h"

#include <glib-unix.h>

static struct
{
  GMutex mutex;
  GCancellable *cancellable;
  void (*handler) (int number, gpointer data);
  gpointer data;
  int received;
} state;

static gboolean
on_signal (gpointer data)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state.mutex);
  int number = GPOINTER_TO_INT (data);

  if (state.handler != NULL)
    state.handler (number, state.data);
  else if (number != SIGWINCH)
    {
      g_atomic_int_set (&state.received, number);
      g_cancellable_cancel (state.cancellable);
    }
  return G_SOURCE_CONTINUE;
}

static gpointer
run_loop (gpointer loop)
{
  g_main_loop_run (loop);
  return NULL;
}

GCancellable *
signals_watch (void)
{
  static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGWINCH };
  g_autoptr (GMainContext) context = g_main_context_new ();

  state.cancellable = g_cancellable_new ();
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    {
      struct sigaction inherited;

      /* Under nohup, the user has asked to outlive the terminal. */
      if (numbers[i] == SIGHUP && sigaction (SIGHUP, NULL, &inherited) == 0
          && inherited.sa_handler == SIG_IGN)
        continue;

      g_autoptr (GSource) source = g_unix_signal_source_new (numbers[i]);

      g_source_set_callback (source, on_signal, GINT_TO_POINTER (numbers[i]), NULL);
      g_source_attach (source, context);
    }
  g_thread_unref (g_thread_new ("signals", run_loop, g_main_loop_new (context, FALSE)));
  return state.cancellable;
}

void
signals_divert (void (*handler) (int number, gpointer data), gpointer data)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state.mutex);

  state.handler = handler;
  state.data = data;
}

int
signals_received (void)
{
  return g_atomic_int_get (&state.received);
}
