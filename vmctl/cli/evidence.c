/* vmctl session verify, report, export and replay. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

/* A longer pause is shortened to this. */
#define MAX_PAUSE_SECONDS 2.0
/* Plain colours, and a cursor that shows. */
#define RESET_TERMINAL "\033[0m\033[?25h\033[?7h\0337\033[r\0338"
#define ENTER_SECOND_SCREEN "\033[?1049h"
#define LEAVE_SECOND_SCREEN "\033[?1049l"

static void
print_checks (JsonNode *node)
{
  JsonObject *result = json_node_get_object (node);
  JsonArray *checks = json_object_get_array_member (result, "checks");
  g_autofree char *digest = output_format (result, "digest");

  for (guint i = 0; i < json_array_get_length (checks); i++)
    {
      JsonObject *check = json_array_get_object_element (checks, i);

      printf ("%-7s %-10s %s\n", json_object_get_boolean_member (check, "ok") ? "ok" : "FAILED",
              json_object_get_string_member (check, "name"),
              json_object_get_string_member (check, "detail"));
    }
  printf ("\nThe log's digest is %s\n", digest);
}

int
command_session_verify (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *digest = NULL;
  const GOptionEntry options[] = {
    { "digest", 0, 0, G_OPTION_ARG_FILENAME, &digest,
      "The digest that was printed when the session ended", "HEX" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;

  JsonNode *result =
      vmctl_client_verify (cli->client, cli->arguments[0], digest, cli->cancellable, &error);
  gboolean failed =
      result != NULL && !json_object_get_boolean_member (json_node_get_object (result), "ok");
  int status = cli_finish (cli, result, &error, print_checks);

  if (status == 0 && !failed && digest == NULL && !cli->quiet)
    output_notice ("only --digest can show that the whole log was not written anew");
  return failed ? 1 : status;
}

static void
print_path (JsonNode *result)
{
  g_autofree char *path = output_format (json_node_get_object (result), "path");

  puts (path);
}

static void
warn_of_private_data (Cli *cli, const char *what)
{
  if (!cli->quiet)
    output_notice (
        "%s may hold private data: files, commands and host names\nRead it before you pass it on.",
        what);
}

static int
finish_with_file (Cli *cli, const char *path)
{
  g_autoptr (JsonObject) result = json_object_new ();
  g_autofree char *name = g_filename_display_name (path);

  json_object_set_string_member (result, "path", name);
  return cli_finish (cli, json_node_init_object (json_node_alloc (), result), NULL, print_path);
}

/* Names the session that "last" stands for. An export's report is named after its file. */
static char *
default_report_path (Cli *cli)
{
  g_autoptr (JsonNode) session = vmctl_client_show_session (cli->client, cli->arguments[0], NULL);
  g_autofree char *name = session != NULL ? output_format (json_node_get_object (session), "name")
                                          : g_path_get_basename (cli->arguments[0]);

  if (g_str_has_suffix (name, ".tar.zst"))
    name[strlen (name) - strlen (".tar.zst")] = '\0';
  return g_strconcat ("vmctl-report-", name, ".html", NULL);
}

int
command_session_report (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      "Where to write it, or - (default: vmctl-report-NAME.html)", "FILE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (path == NULL)
    path = default_report_path (cli);

  gboolean to_output = g_str_equal (path, "-") || g_str_equal (path, "/dev/stdout");

  if (!to_output && g_file_test (path, G_FILE_TEST_EXISTS)
      && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return cli_usage_error (cli, "%s is not a file", path);

  g_autofree char *page =
      vmctl_client_report (cli->client, cli->arguments[0], cli->cancellable, &error);

  if (page == NULL
      || (!to_output
          && !g_file_set_contents_full (path, page, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                        &error)))
    return cli_fail (cli, error);
  warn_of_private_data (cli, "the report");
  return to_output ? fputs (page, stdout) < 0 : finish_with_file (cli, path);
}

int
command_session_export (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      "The archive to write, such as session.tar.zst", "FILE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (path == NULL || g_str_equal (path, "-"))
    return cli_usage_error (cli, "name the file to write, with -o");
  if (!vmctl_client_export (cli->client, cli->arguments[0], path, cli->cancellable, &error))
    return cli_fail (cli, error);
  warn_of_private_data (cli, "the export has the agent's whole disk, and");
  return finish_with_file (cli, path);
}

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
