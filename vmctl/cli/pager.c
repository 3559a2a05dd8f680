/* Shows a long result on a terminal as git does: in colour, and through a pager. */
#include "cli/pager.h"

#include "base/fd.h"
#include "cli/output.h"

#include <gio/gio.h>
#include <signal.h>
#include <stdio_ext.h>

static struct
{
  gboolean has_colour;
  GSubprocess *pager;
  int terminal; /* Standard output, while the pager has its place. */
} state;

static GSubprocess *
start_pager (int input)
{
  const char *chosen = g_getenv ("PAGER");
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  g_auto (GStrv) command = NULL;
  g_autoptr (GError) error = NULL;

  g_subprocess_launcher_take_stdin_fd (launcher, input);
  /* Quit if it all fits, show colours, and leave the text on the screen. */
  g_subprocess_launcher_setenv (launcher, "LESS", "FRX", FALSE);

  GSubprocess *pager =
      g_shell_parse_argv (chosen != NULL ? chosen : "less", NULL, &command, &error)
          ? g_subprocess_launcher_spawnv (launcher, (const char *const *) command, &error)
          : NULL;

  if (pager == NULL && chosen != NULL && *chosen != '\0')
    output_notice ("can't run $PAGER: %s", error->message);
  return pager;
}

void
pager_begin (gboolean with_pager)
{
  const char *terminal = g_getenv ("TERM");
  const char *no_colour = g_getenv ("NO_COLOR");
  vmctl_autofd int ours = -1;
  int theirs = -1;

  if (!isatty (STDOUT_FILENO) || g_strcmp0 (terminal, "dumb") == 0)
    return;
  state.has_colour = no_colour == NULL || *no_colour == '\0';
  if (!with_pager || !vmctl_pipe (&theirs, &ours, NULL)
      || (state.pager = start_pager (theirs)) == NULL)
    return;
  /* A reader who quits early must still get the exit status of --fail-on. */
  signal (SIGPIPE, SIG_IGN);
  state.terminal = vmctl_dup (STDOUT_FILENO);
  dup2 (ours, STDOUT_FILENO);
}

void
pager_end (void)
{
  if (state.pager == NULL)
    return;
  fflush (stdout);
  __fpurge (stdout);
  clearerr (stdout);
  dup2 (state.terminal, STDOUT_FILENO);
  vmctl_close (&state.terminal);
  g_subprocess_wait (state.pager, NULL, NULL);
  g_clear_object (&state.pager);
}

void
pager_line (Paint paint, const char *format, ...)
{
  static const char *const codes[] = {
    [PAINT_BOLD] = "1",   [PAINT_FAINT] = "2",   [PAINT_RED] = "31",
    [PAINT_GREEN] = "32", [PAINT_YELLOW] = "33", [PAINT_CYAN] = "36",
  };
  va_list args;
  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);
  g_autoptr (GString) shown = output_make_printable (text, "\t");

  if (state.has_colour && paint != PAINT_PLAIN)
    printf ("\033[%sm%s\033[m\n", codes[paint], shown->str);
  else
    puts (shown->str);
}
