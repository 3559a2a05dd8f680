/* vmctl template ls, show, build, import and rm. */
#include "cli/cli.h"
#include "cli/image.h"
#include "cli/output.h"

static void
print_templates (JsonNode *templates)
{
  output_table (templates, (const char *const[]){ "name", "state", "size", "description", NULL });
}

int
command_template_ls (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli, vmctl_client_list_templates (cli->client, &error), &error,
                     print_templates);
}

int
command_template_show (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli, vmctl_client_show_template (cli->client, cli->arguments[0], &error),
                     &error, image_print);
}

int
command_template_build (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  gboolean refresh = FALSE;
  const GOptionEntry options[] = {
    { "refresh", 0, 0, G_OPTION_ARG_NONE, &refresh, "Build it anew, with today's packages", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  return cli_finish (cli,
                     vmctl_client_build_template (cli->client, cli->arguments[0], refresh,
                                                  cli->cancellable, &error),
                     &error, output_state);
}

int
command_template_import (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  gboolean replace = FALSE;
  const GOptionEntry options[] = {
    { "replace", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace your template of that name", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  return cli_finish (cli,
                     vmctl_client_import_template (cli->client, cli->arguments[0],
                                                   cli->arguments[1], replace, cli->cancellable,
                                                   &error),
                     &error, output_state);
}

int
command_template_rm (Cli *cli)
{
  return cli_parse (cli, NULL) ? cli_remove_each (cli, vmctl_client_remove_template) : EXIT_USAGE;
}
