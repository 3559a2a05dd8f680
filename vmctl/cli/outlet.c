/* Where a command's output goes. */
#include "cli/outlet.h"

#include "base/fd.h"

#include <errno.h>
#include <unistd.h>

#define SAVE_TITLE "\033[22;2t"
#define RESTORE_TITLE "\033[23;2t"
/* Agents set the title many times a second while they work, so an announcement is put back into
 * the title for this long. */
#define TITLE_MICROSECONDS (10 * G_TIME_SPAN_SECOND)
/* Without a limit, a guest could ring the bell for ever. */
#define MAX_COPY_ANNOUNCEMENTS 5

struct Outlet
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

Outlet *
outlet_new (VmctlTerminalPolicy policy, gboolean is_quiet)
{
  Outlet *outlet = g_new0 (Outlet, 1);

  *outlet = (Outlet){ .is_raw = policy == VMCTL_TERMINAL_RAW,
                      .announces_on = -1,
                      .waiting = g_string_new (NULL) };
  g_mutex_init (&outlet->mutex);
  for (int fd = STDERR_FILENO; fd >= STDOUT_FILENO; fd--)
    if (isatty (fd))
      {
        outlet->filters[fd] = vmctl_terminal_filter_new (policy);
        outlet->announces_on = is_quiet ? -1 : fd;
      }
  return outlet;
}

static void
write_text (int fd, const char *text)
{
  vmctl_write_all (fd, text, strlen (text));
}

static gboolean
can_announce (Outlet *outlet)
{
  return outlet->announces_on >= 0 && !g_atomic_int_get (&outlet->is_closed)
         && vmctl_terminal_filter_is_at_rest (outlet->filters[outlet->announces_on]);
}

static void
flush_announcements (Outlet *outlet)
{
  if (outlet->waiting->len == 0 || !can_announce (outlet))
    return;
  if (!g_atomic_int_exchange (&outlet->has_saved_title, TRUE))
    g_string_prepend (outlet->waiting, SAVE_TITLE);
  write_text (outlet->announces_on, outlet->waiting->str);
  g_string_truncate (outlet->waiting, 0);
  outlet->title_deadline = g_get_monotonic_time () + TITLE_MICROSECONDS;
}

static void
add_announcement (Outlet *outlet, const char *text)
{
  g_free (outlet->title);
  outlet->title = g_strdup_printf ("\033]2;%s\a", text);
  g_string_append_printf (outlet->waiting, "%s\033]9;%s\a\a", outlet->title, text);
}

void
outlet_announce (Outlet *outlet, const char *text)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outlet->mutex);

  add_announcement (outlet, text);
  flush_announcements (outlet);
}

/* Puts an announcement back into the title, if the output in @shown has just replaced it. The
 * filter lets a title through only in these two spellings. */
static void
keep_title (Outlet *outlet, const char *shown, gsize size)
{
  if (g_get_monotonic_time () < outlet->title_deadline && can_announce (outlet)
      && (memmem (shown, size, "\033]0;", 4) != NULL || memmem (shown, size, "\033]2;", 4) != NULL))
    write_text (outlet->announces_on, outlet->title);
}

/* Writes @data to the terminal at @fd, through its filter. Gives errno, or 0. */
static int
show (Outlet *outlet, int fd, const char *data, gsize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outlet->mutex);
  VmctlTerminalFilter *filter = outlet->filters[fd];
  guint64 copies = vmctl_terminal_filter_count_copies (filter);
  g_autoptr (GBytes) bytes = vmctl_terminal_filter_feed (filter, (const guint8 *) data, size);
  gsize length = 0;
  const char *shown = g_bytes_get_data (bytes, &length);

  if (!vmctl_write_all (fd, shown, length))
    return errno;
  if (length > 0)
    keep_title (outlet, shown, length);
  if (!outlet->is_raw && vmctl_terminal_filter_count_copies (filter) > copies
      && outlet->copy_announcements < MAX_COPY_ANNOUNCEMENTS)
    {
      outlet->copy_announcements++;
      g_atomic_int_set (&outlet->has_refused_copy, TRUE);
      add_announcement (outlet, "vmctl: " OUTLET_COPY_NOTICE);
    }
  flush_announcements (outlet);
  return 0;
}

gboolean
outlet_write (Outlet *outlet, int fd, const char *data, gsize size)
{
  if (outlet->filters[fd] == NULL)
    return vmctl_write_all (fd, data, size);
  errno = show (outlet, fd, data, size);
  return errno == 0;
}

gboolean
outlet_has_refused_copy (Outlet *outlet)
{
  return g_atomic_int_get (&outlet->has_refused_copy);
}

/* This takes no lock, since a thread that is stuck in a write would be holding it. */
void
outlet_close (Outlet *outlet, gboolean is_drained)
{
  g_atomic_int_set (&outlet->is_closed, TRUE);
  for (int fd = STDOUT_FILENO; is_drained && fd <= STDERR_FILENO; fd++)
    if (outlet->filters[fd] != NULL)
      {
        g_autofree char *reset = vmctl_terminal_filter_get_reset (outlet->filters[fd]);

        write_text (fd, reset);
      }
  if (g_atomic_int_get (&outlet->has_saved_title))
    write_text (outlet->announces_on, RESTORE_TITLE);
}
