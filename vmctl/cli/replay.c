/* vmctl session replay. */
#include "base/fd.h"
#include "cli/cli.h"
#include "cli/outlet.h"
#include "model/printed.h"

/* A longer pause is shortened to this. */
#define MAX_PAUSE_SECONDS 2.0

static double speed = G_MINDOUBLE; /* This stands for the default, since 0 means no pauses. */
static double shown;               /* The time of the last piece, in seconds. */
static Outlet *outlet;

static const GOptionEntry flags[] = {
  { "speed", 0, 0, G_OPTION_ARG_DOUBLE, &speed,
    "Play N times as fast; 0 for no pauses (default: 1 on a terminal, else 0)", "N" },
  { NULL },
};

static gboolean
show (double seconds, const char *text, gpointer data)
{
  const Cli *cli = data;
  double pause = speed > 0 ? CLAMP ((seconds - shown) / speed, 0, MAX_PAUSE_SECONDS) : 0;

  shown = seconds;
  if (cli->json)
    {
      g_autoptr (JsonObject) piece =
          vmctl_replay_piece_to_json (&(VmctlReplayPiece){ seconds, text });

      output_json_line (piece);
      return !g_cancellable_is_cancelled (cli->cancellable);
    }
  if (pause > 0)
    vmctl_wait_readable (-1, g_get_monotonic_time () + (gint64) (pause * G_USEC_PER_SEC),
                         cli->cancellable, NULL);
  return outlet_write (outlet, STDOUT_FILENO, text, strlen (text))
         && !g_cancellable_is_cancelled (cli->cancellable);
}

static int
session_replay (Cli *cli)
{
  if (speed < 0)
    return cli_usage_error (cli, "the speed can't be negative");
  if (speed == G_MINDOUBLE)
    speed = isatty (STDOUT_FILENO) ? 1 : 0;
  outlet = outlet_new (VMCTL_TERMINAL_DRAWING, TRUE);
  cli_call (cli, vmctl_client_replay, cli->arguments[0], show, cli);
  outlet_close (outlet, TRUE);
  return cli_finish (cli);
}

const Command replay_commands[] = {
  { "session replay", "SESSION", "Play back what a session's terminal showed", session_replay, 1, 1,
    flags },
  { NULL },
};
