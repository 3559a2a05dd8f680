/* The user's terminal, while a guest has the use of it. */
#include "cli/terminal.h"

#include "base/fd.h"

#include <string.h>
#include <unistd.h>

#define ESC "\033"
#define SILENCE_MICROSECONDS 400000
#define PATIENCE_SECONDS 10

gssize
terminal_find_detach_key (const char *input, gsize size)
{
  /* Full-screen programs may have asked for kitty's or xterm's way of reporting keys. */
  static const char *const encodings[] = { "\x1d", ESC "[93;5u", ESC "[27;5;93~" };
  gssize first = -1;

  for (gsize i = 0; i < G_N_ELEMENTS (encodings); i++)
    {
      const char *found = memmem (input, size, encodings[i], strlen (encodings[i]));

      if (found != NULL && (first < 0 || found - input < first))
        first = found - input;
    }
  return first;
}

static gboolean
has_keyboard (void)
{
  pid_t foreground = tcgetpgrp (STDIN_FILENO);

  /* A terminal that is not the controlling one has no foreground to be out of. */
  return isatty (STDIN_FILENO) && (foreground < 0 || foreground == getpgrp ());
}

gboolean
terminal_is_ours (void)
{
  return has_keyboard () && isatty (STDOUT_FILENO);
}

gboolean
terminal_can_ask (void)
{
  return has_keyboard () && isatty (STDERR_FILENO);
}

struct winsize
terminal_get_size (int fd)
{
  struct winsize size = { 0 };

  ioctl (fd, TIOCGWINSZ, &size);
  return size;
}

gboolean
terminal_make_raw (struct termios *saved)
{
  if (tcgetattr (STDIN_FILENO, saved) < 0)
    return FALSE;

  struct termios raw = *saved;

  cfmakeraw (&raw);
  return tcsetattr (STDIN_FILENO, TCSANOW, &raw) == 0;
}

/* Unread input is dropped: it may be the terminal's answers to the guest, which the shell would
 * run. */
void
terminal_restore (const struct termios *saved)
{
  tcflush (STDIN_FILENO, TCIFLUSH);
  tcsetattr (STDIN_FILENO, TCSANOW, saved);
}

void
terminal_drop_input (void)
{
  tcdrain (STDERR_FILENO);
  tcflush (STDIN_FILENO, TCIFLUSH);
}

/* Keys that were meant for the guest, and the terminal's answers to it, may still be on their way.
 */
gboolean
terminal_await_silence (GCancellable *cancellable)
{
  gint64 deadline = vmctl_deadline (PATIENCE_SECONDS);
  gboolean is_noisy = TRUE;
  struct termios saved;

  if (tcgetattr (STDIN_FILENO, &saved) < 0)
    return FALSE;

  struct termios by_key = saved;

  by_key.c_lflag &= ~(tcflag_t) (ICANON | ECHO);
  by_key.c_cc[VMIN] = 1;
  by_key.c_cc[VTIME] = 0;
  tcsetattr (STDIN_FILENO, TCSANOW, &by_key);
  while (is_noisy && g_get_monotonic_time () < deadline)
    {
      terminal_drop_input ();
      is_noisy = vmctl_wait_readable (STDIN_FILENO, g_get_monotonic_time () + SILENCE_MICROSECONDS,
                                      cancellable, NULL);
    }
  terminal_restore (&saved);
  return !is_noisy && !g_cancellable_is_cancelled (cancellable);
}
