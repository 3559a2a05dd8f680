/* Where a command's output goes. */
#include "cli/screen.h"

#include "cli/terminal.h"

#include <errno.h>
#include <unistd.h>

#define SAVE_TITLE "\033[22;2t"
#define RESTORE_TITLE "\033[23;2t"
/* Agents set the title many times a second while they work, so an announcement keeps it this long.
 */
#define TITLE_MICROSECONDS (10 * G_TIME_SPAN_SECOND)
/* A guest could otherwise ring the bell for ever. */
#define MAX_COPY_ANNOUNCEMENTS 5

struct Screen
{
  /* By descriptor; NULL for what is no terminal. Each stream has its own, so that half a sequence
   * in one is never completed by the other. */
  VmctlTerminalFilter *filters[STDERR_FILENO + 1];
  gboolean is_raw;
  int announces_on; /* A descriptor, or -1. */
  gboolean is_closed;
  gboolean has_saved_title;
  gboolean has_refused_copy;

  GMutex mutex;     /* For the filters, for the members below, and for writing to a terminal. */
  GString *waiting; /* Announcements that wait for the end of a raw sequence. */
  char *title;
  gint64 title_deadline;
  guint copy_announcements;
};

Screen *
screen_new (gboolean is_raw, gboolean is_quiet)
{
  Screen *screen = g_new0 (Screen, 1);

  *screen = (Screen){ .is_raw = is_raw, .announces_on = -1, .waiting = g_string_new (NULL) };
  g_mutex_init (&screen->mutex);
  for (int fd = STDERR_FILENO; fd >= STDOUT_FILENO; fd--)
    if (isatty (fd))
      {
        screen->filters[fd] =
            vmctl_terminal_filter_new (is_raw ? VMCTL_TERMINAL_RAW : VMCTL_TERMINAL_INTERACTIVE);
        screen->announces_on = is_quiet ? -1 : fd;
      }
  return screen;
}

static void
write_text (int fd, const char *text)
{
  terminal_write_all (fd, text, strlen (text));
}

static gboolean
can_announce (Screen *screen)
{
  return screen->announces_on >= 0 && !g_atomic_int_get (&screen->is_closed)
         && vmctl_terminal_filter_is_at_rest (screen->filters[screen->announces_on]);
}

static void
flush_announcements (Screen *screen)
{
  if (screen->waiting->len == 0 || !can_announce (screen))
    return;
  if (!g_atomic_int_exchange (&screen->has_saved_title, TRUE))
    g_string_prepend (screen->waiting, SAVE_TITLE);
  write_text (screen->announces_on, screen->waiting->str);
  g_string_truncate (screen->waiting, 0);
  screen->title_deadline = g_get_monotonic_time () + TITLE_MICROSECONDS;
}

static void
add_announcement (Screen *screen, const char *text)
{
  g_free (screen->title);
  screen->title = g_strdup_printf ("\033]2;%s\a", text);
  g_string_append_printf (screen->waiting, "%s\033]9;%s\a\a", screen->title, text);
}

void
screen_announce (Screen *screen, const char *text)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&screen->mutex);

  add_announcement (screen, text);
  flush_announcements (screen);
}

/* @shown has just been written. The filter lets a title through only in these two spellings. */
static void
keep_title (Screen *screen, const char *shown, gsize size)
{
  if (g_get_monotonic_time () < screen->title_deadline && can_announce (screen)
      && (memmem (shown, size, "\033]0;", 4) != NULL || memmem (shown, size, "\033]2;", 4) != NULL))
    write_text (screen->announces_on, screen->title);
}

/* Gives errno, or 0. */
static int
show (Screen *screen, int fd, const char *data, gsize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&screen->mutex);
  VmctlTerminalFilter *filter = screen->filters[fd];
  guint64 copies = vmctl_terminal_filter_count_copies (filter);
  g_autoptr (GBytes) bytes = vmctl_terminal_filter_feed (filter, (const guint8 *) data, size);
  gsize length = 0;
  const char *shown = g_bytes_get_data (bytes, &length);

  if (!terminal_write_all (fd, shown, length))
    return errno;
  if (length > 0)
    keep_title (screen, shown, length);
  if (!screen->is_raw && vmctl_terminal_filter_count_copies (filter) > copies
      && screen->copy_announcements < MAX_COPY_ANNOUNCEMENTS)
    {
      screen->copy_announcements++;
      g_atomic_int_set (&screen->has_refused_copy, TRUE);
      add_announcement (screen, "vmctl: " SCREEN_COPY_NOTICE);
    }
  flush_announcements (screen);
  return 0;
}

gboolean
screen_write (Screen *screen, int fd, const char *data, gsize size)
{
  if (screen->filters[fd] == NULL)
    return terminal_write_all (fd, data, size);
  errno = show (screen, fd, data, size);
  return errno == 0;
}

gboolean
screen_has_refused_copy (Screen *screen)
{
  return g_atomic_int_get (&screen->has_refused_copy);
}

/* Without the lock, which a thread that is stuck in a write would hold. */
void
screen_close (Screen *screen, gboolean is_drained)
{
  g_atomic_int_set (&screen->is_closed, TRUE);
  for (int fd = STDOUT_FILENO; is_drained && fd <= STDERR_FILENO; fd++)
    if (screen->filters[fd] != NULL)
      {
        g_autofree char *reset = vmctl_terminal_filter_get_reset (screen->filters[fd]);

        write_text (fd, reset);
      }
  if (g_atomic_int_get (&screen->has_saved_title))
    write_text (screen->announces_on, RESTORE_TITLE);
}
