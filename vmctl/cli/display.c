/* vmctl session view, screenshot and input. */
#include "cli/file.h"
#include "cli/programs.h"

static char *path, *button;
static gboolean twice;

static const GOptionEntry screenshot_flags[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The PNG file to write; - for standard output",
    "FILE" },
  { NULL },
};

static const GOptionEntry input_flags[] = {
  { "button", 0, 0, G_OPTION_ARG_STRING, &button,
    "For click and drag: left (default), middle or right", "BUTTON" },
  { "double", 0, 0, G_OPTION_ARG_NONE, &twice, "For click: twice" },
  { NULL },
};

static int
session_view (Cli *cli)
{
  return programs_become_app (
      cli->arguments[0],
      "In a terminal, use `vmctl session screenshot` and `vmctl session input`.");
}

static int
session_screenshot (Cli *cli)
{
  if (path == NULL)
    return cli_usage_error (cli, "-o is missing");
  if (file_check (cli, path) != 0)
    return EXIT_USAGE;

  g_autoptr (GBytes) png =
      vmctl_client_screenshot (cli->client, cli->arguments[0], cli->cancellable, &cli->error);

  return png != NULL ? file_write (cli, path, png) : cli_finish (cli);
}

static int
session_input (Cli *cli)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  gboolean clicks = g_str_equal (cli->arguments[1], "click");

  if ((twice && !clicks) || (button != NULL && !clicks && !g_str_equal (cli->arguments[1], "drag")))
    return cli_usage_error (cli, "'%s' takes no %s", cli->arguments[1],
                            twice ? "--double" : "--button");
  g_strv_builder_addv (builder, (const char **) cli->arguments + 1);
  if (button != NULL || twice)
    g_strv_builder_add_many (builder, button != NULL ? button : "left", twice ? "2" : NULL, NULL);

  g_auto (GStrv) words = g_strv_builder_end (builder);

  vmctl_client_input (cli->client, cli->arguments[0], (const char *const *) words, cli->cancellable,
                      &cli->error);
  return cli_finish_empty (cli);
}

const Command display_commands[] = {
  { "session view", "SESSION", "Open a session's desktop in a window", session_view, 1, 1 },
  { "session screenshot", "SESSION -o FILE", "Write a session's screen as a PNG",
    session_screenshot, 1, 1, screenshot_flags },
  { "session input", "SESSION ACTION...", "Send a desktop a move, click, drag, scroll, key or type",
    session_input, 2, ANY_NUMBER, input_flags },
  { NULL },
};
