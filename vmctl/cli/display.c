/* vmctl session view, screenshot and input. */
#include "base/text.h"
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

  g_autoptr (GBytes) png = cli_call (cli, vmctl_client_screenshot, cli->arguments[0]);

  return png != NULL ? file_write (cli, path, png) : cli_finish (cli);
}

static int
session_input (Cli *cli)
{
  gboolean clicks = g_str_equal (cli->arguments[1], "click");

  if ((twice && !clicks) || (button != NULL && !clicks && !g_str_equal (cli->arguments[1], "drag")))
    return cli_usage_error (cli, "'%s' takes no %s", cli->arguments[1],
                            twice ? "--double" : "--button");
  if (button != NULL || twice)
    vmctl_strv_add (&cli->arguments, button != NULL ? button : "left");
  if (twice)
    vmctl_strv_add (&cli->arguments, "2");
  cli_call (cli, vmctl_client_input, cli->arguments[0], (const char *const *) cli->arguments + 1);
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
