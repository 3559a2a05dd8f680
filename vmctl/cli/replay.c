/* vmctl session replay. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

/* A longer pause is shortened to this. */
#define MAX_PAUSE_SECONDS 2.0
/* Plain colours, and a cursor that shows. */
#define RESET_TERMINAL "\033[0m\033[?25h\033[?7h\0337\033[r\0338"
#define ENTER_SECOND_SCREEN "\033[?1049h"
#define LEAVE_SECOND_SCREEN "\033[?1049l"

typedef struct
{
  Cli *cli;
  double speed; /* 0 for no pauses. */
  double shown;
  gboolean on_second_screen;
} Replay;

static gboolean
show (double seconds, const char *text, gpointer data)
{
  Replay *replay = data;
  const char *entered = g_strrstr (text, ENTER_SECOND_SCREEN);
  const char *left = g_strrstr (text, LEAVE_SECOND_SCREEN);
  GPollFD cancelled;

  if (replay->cli->json)
    {
      g_autoptr (JsonObject) piece = json_object_new ();

      json_object_set_double_member (piece, "seconds", seconds);
      json_object_set_string_member (piece, "text", text);
      output_json_line (piece);
      return !g_cancellable_is_cancelled (replay->cli->cancellable);
    }
  if (replay->speed > 0 && g_cancellable_make_pollfd (replay->cli->cancellable, &cancelled))
    {
      g_poll (
          &cancelled, 1,
          (int) (CLAMP ((seconds - replay->shown) / replay->speed, 0, MAX_PAUSE_SECONDS) * 1000));
      g_cancellable_release_fd (replay->cli->cancellable);
    }
  replay->shown = seconds;
  if (entered != NULL || left != NULL)
    replay->on_second_screen = left == NULL || (entered != NULL && entered > left);
  return fputs (text, stdout) >= 0 && fflush (stdout) == 0
         && !g_cancellable_is_cancelled (replay->cli->cancellable);
}

int
command_session_replay (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  Replay replay = { cli, isatty (STDOUT_FILENO) };
  const GOptionEntry options[] = {
    { "speed", 0, 0, G_OPTION_ARG_DOUBLE, &replay.speed,
      "Play N times as fast; 0 for no pauses (default: 1 on a terminal, else 0)", "N" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (replay.speed < 0)
    return cli_usage_error (cli, "the speed can't be negative");

  gboolean played =
      vmctl_client_replay (cli->client, cli->arguments[0], show, &replay, cli->cancellable, &error);

  if (isatty (STDOUT_FILENO) && !cli->json)
    printf ("%s" RESET_TERMINAL, replay.on_second_screen ? LEAVE_SECOND_SCREEN : "");
  return played ? 0 : cli_fail (cli, error);
}
