/* vmctl session screenshot and input. */
#include "cli/cli.h"

#include "cli/file.h"
#include "cli/output.h"

#include <stdio.h>
#include <unistd.h>

int
command_session_screenshot (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      "The PNG file to write; - for standard output", "FILE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (path == NULL)
    return cli_usage_error (cli, "-o is missing");
  if (file_check (cli, path) != 0)
    return EXIT_USAGE;

  g_autoptr (GBytes) png =
      vmctl_client_screenshot (cli->client, cli->arguments[0], cli->cancellable, &error);

  return png != NULL ? file_write (cli, path, png) : cli_fail (cli, error);
}

int
command_session_input (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *button = NULL;
  gboolean twice = FALSE;
  const GOptionEntry options[] = {
    { "button", 0, 0, G_OPTION_ARG_STRING, &button,
      "For click and drag: left (default), middle or right", "BUTTON" },
    { "double", 0, 0, G_OPTION_ARG_NONE, &twice, "For click: twice", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;

  gboolean clicks = g_str_equal (cli->arguments[1], "click");

  if ((twice && !clicks) || (button != NULL && !clicks && !g_str_equal (cli->arguments[1], "drag")))
    return cli_usage_error (cli, "'%s' takes no %s", cli->arguments[1],
                            twice ? "--double" : "--button");
  g_strv_builder_addv (builder, (const char **) cli->arguments + 1);
  if (button != NULL || twice)
    g_strv_builder_add_many (builder, button != NULL ? button : "left", twice ? "2" : NULL, NULL);

  g_auto (GStrv) words = g_strv_builder_end (builder);
  g_autoptr (JsonObject) nothing = json_object_new ();
  gboolean sent = vmctl_client_input (cli->client, cli->arguments[0], (const char *const *) words,
                                      cli->cancellable, &error);

  return cli_finish (cli, sent ? json_node_init_object (json_node_alloc (), nothing) : NULL, &error,
                     NULL);
}
