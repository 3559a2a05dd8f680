/* Shows the library's progress on standard error. */
#include "cli/cli.h"
#include "cli/terminal.h"

#define ERASE_LINE "\r\033[K"
#define BAR_WIDTH 20
#define TICK_MICROSECONDS (G_USEC_PER_SEC / 5)

typedef struct
{
  GMutex mutex;
  GCond step_ended;
  GThread *ticker; /* While a step is drawn. */
  gboolean in_step;
  gint64 began;
  char *detail;
  double fraction;
  int tenths_printed;
} Display;

static void
draw (Display *display)
{
  g_autoptr (GString) line = g_string_new (NULL);
  int seconds = (int) ((g_get_monotonic_time () - display->began) / G_USEC_PER_SEC);
  glong columns = terminal_get_size (STDERR_FILENO).ws_col;

  g_string_append_printf (line, "  %d:%02d ", seconds / 60, seconds % 60);
  if (display->fraction >= 0)
    {
      g_string_append_c (line, '[');
      for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c (line, i < (int) (display->fraction * BAR_WIDTH) ? '#' : '.');
      g_string_append_printf (line, "] %2d%% ", (int) (display->fraction * 100));
    }
  g_string_append (line, display->detail != NULL ? display->detail : "");

  /* A line that wrapped could not be erased. */
  glong room = columns > 1 ? columns - 1 : 79;
  const char *end = line->str;

  for (; *end != '\0' && (room -= g_unichar_iswide (g_utf8_get_char (end)) ? 2 : 1) >= 0;
       end = g_utf8_next_char (end))
    ;
  fprintf (stderr, ERASE_LINE "%.*s", (int) (end - line->str), line->str);
}

/* Redraws the line in a thread of its own, so that the clock runs while the library is silent. */
static gpointer
tick (gpointer data)
{
  Display *display = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&display->mutex);

  while (display->in_step)
    {
      draw (display);
      g_cond_wait_until (&display->step_ended, &display->mutex,
                         g_get_monotonic_time () + TICK_MICROSECONDS);
    }
  fputs (ERASE_LINE, stderr);
  return NULL;
}

static void
begin_step (Display *display)
{
  display->in_step = TRUE;
  display->began = g_get_monotonic_time ();
  display->fraction = -1;
  display->tenths_printed = 0;
  g_clear_pointer (&display->detail, g_free);
  if (isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0)
    display->ticker = g_thread_new ("progress", tick, display);
}

static void
update_step (Display *display, const char *detail, double fraction)
{
  g_free (display->detail);
  display->detail = g_strdup (detail);
  display->fraction = fraction;
  if (display->ticker == NULL && (int) (fraction * 10) > display->tenths_printed)
    {
      display->tenths_printed = (int) (fraction * 10);
      fprintf (stderr, "  %d0%% %s\n", display->tenths_printed, detail);
    }
}

static void
on_progress (VmctlProgressKind kind, const char *text, double fraction, gpointer data)
{
  Display *display = data;

  if (given_flags.quiet && kind != VMCTL_PROGRESS_TRACE)
    return;
  g_mutex_lock (&display->mutex);
  if (kind == VMCTL_PROGRESS_NOTICE || kind == VMCTL_PROGRESS_STEP || kind == VMCTL_PROGRESS_TRACE)
    {
      fputs (display->ticker != NULL ? ERASE_LINE : "", stderr);
      output_message ("%s", text);
    }
  if (kind == VMCTL_PROGRESS_STEP)
    begin_step (display);
  else if (kind == VMCTL_PROGRESS_DETAIL)
    update_step (display, text, fraction);
  else if (kind == VMCTL_PROGRESS_DONE)
    display->in_step = FALSE;
  g_cond_signal (&display->step_ended);
  g_mutex_unlock (&display->mutex);

  if (kind == VMCTL_PROGRESS_DONE)
    g_clear_pointer (&display->ticker, g_thread_join);
}

void
progress_show (VmctlClient *client)
{
  static Display display;

  vmctl_client_set_progress (client, on_progress, &display, NULL);
}
