/* vmctl session replay. */
#include "base/fd.h"
#include "cli/cli.h"
#include "model/printed.h"

/* A longer pause is shortened to this. */
#define MAX_PAUSE_SECONDS 2.0

static double speed = G_MINDOUBLE; /* This stands for the default, since 0 means no pauses. */

static const GOptionEntry flags[] = {
  { "speed", 0, 0, G_OPTION_ARG_DOUBLE, &speed,
    "Play N times as fast; 0 for no pauses (default: 1 on a terminal, else 0)", "N" },
  { NULL },
};

typedef struct
{
  Cli *cli;
  double shown;                /* The time of the last piece, in seconds. */
  VmctlTerminalFilter *filter; /* On a terminal, for its encoding and for the modes to put back. */
} Replay;

static gboolean
show (double seconds, const char *text, gpointer data)
{
  Replay *replay = data;

  if (replay->cli->json)
    {
      g_autoptr (JsonObject) piece =
          vmctl_replay_piece_to_json (&(VmctlReplayPiece){ seconds, text });

      output_json_line (piece);
      return !g_cancellable_is_cancelled (replay->cli->cancellable);
    }
  if (speed > 0)
    {
      double pause = CLAMP ((seconds - replay->shown) / speed, 0, MAX_PAUSE_SECONDS);

      vmctl_wait_readable (-1, g_get_monotonic_time () + (gint64) (pause * G_USEC_PER_SEC),
                           replay->cli->cancellable, NULL);
    }
  replay->shown = seconds;

  g_autoptr (GBytes) bytes =
      replay->filter != NULL
          ? vmctl_terminal_filter_feed (replay->filter, (const guint8 *) text, strlen (text))
          : g_bytes_new_static (text, strlen (text));
  gsize size = g_bytes_get_size (bytes);

  return (size == 0 || fwrite (g_bytes_get_data (bytes, NULL), size, 1, stdout) == 1)
         && fflush (stdout) == 0 && !g_cancellable_is_cancelled (replay->cli->cancellable);
}

static int
session_replay (Cli *cli)
{
  g_autoptr (VmctlTerminalFilter) filter =
      isatty (STDOUT_FILENO) ? vmctl_terminal_filter_new (VMCTL_TERMINAL_DRAWING) : NULL;

  if (speed < 0)
    return cli_usage_error (cli, "the speed can't be negative");
  if (speed == G_MINDOUBLE)
    speed = filter != NULL ? 1 : 0;
  vmctl_client_replay (cli->client, cli->arguments[0], show, &(Replay){ cli, 0, filter },
                       cli->cancellable, &cli->error);

  g_autofree char *reset = filter != NULL ? vmctl_terminal_filter_get_reset (filter) : NULL;

  if (reset != NULL)
    fputs (reset, stdout);
  return cli_finish (cli);
}

const Command replay_commands[] = {
  { "session replay", "SESSION", "Play back what a session's terminal showed", session_replay, 1, 1,
    flags },
  { NULL },
};
