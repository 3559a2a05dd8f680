/* The user's terminal, while a guest has the use of it. */
#include "cli/terminal.h"

#include <string.h>
#include <unistd.h>

#define ESC "\033"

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

gboolean
terminal_is_ours (void)
{
  pid_t foreground = tcgetpgrp (STDIN_FILENO);

  /* A terminal that is not the controlling one has no foreground to be out of. */
  return isatty (STDIN_FILENO) && isatty (STDOUT_FILENO)
         && (foreground < 0 || foreground == getpgrp ());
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
