/* vmctl session replay. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

/* A longer pause is shortened to this. */
#define MAX_PAUSE_SECONDS 2.0

typedef struct
{
  Cli *cli;
  double speed; /* 0 for no pauses. */
  double shown;
  VmctlTerminalFilter *filter; /* On a terminal, for its encoding and for the modes to put back. */
} Replay;

static gboolean
show (double seconds, const char *text, gpointer data)
{
  Replay *replay = data;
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

  g_autoptr (GBytes) bytes =
      replay->filter != NULL
          ? vmctl_terminal_filter_feed (replay->filter, (const guint8 *) text, strlen (text))
          : g_bytes_new_static (text, strlen (text));
  gsize size = g_bytes_get_size (bytes);

  return (size == 0 || fwrite (g_bytes_get_data (bytes, NULL), size, 1, stdout) == 1)
         && fflush (stdout) == 0 && !g_cancellable_is_cancelled (replay->cli->cancellable);
}

int
command_session_replay (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlTerminalFilter) filter =
      isatty (STDOUT_FILENO) ? vmctl_terminal_filter_new (VMCTL_TERMINAL_DRAWING) : NULL;
  Replay replay = { cli, filter != NULL, .filter = filter };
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
  g_autofree char *reset = filter != NULL ? vmctl_terminal_filter_get_reset (filter) : NULL;

  if (reset != NULL)
    fputs (reset, stdout);
  return played ? 0 : cli_fail (cli, error);
}
