/* vmctl project approve, and the same question at a start. */
#include "cli/cli.h"
#include "cli/output.h"
#include <stdio.h>

static const char *
text_of (JsonNode *project, const char *key)
{
  return json_object_get_string_member_with_default (json_node_get_object (project), key, "");
}

static void
show_file (JsonObject *files, const char *path, JsonNode *text, gpointer data)
{
  g_auto (GStrv) lines = g_strsplit (json_node_get_string (text), "\n", -1);

  output_notice ("%s:", path);
  for (GStrv line = lines; *line != NULL; line++)
    if (**line != '\0')
      output_notice ("| %s", *line);
}

static void
show (JsonNode *project)
{
  JsonObject *object = json_node_get_object (project);
  g_autofree char *mounts = output_format (object, "mounts");

  json_object_foreach_member (json_object_get_object_member (object, "files"), show_file, NULL);
  if (json_array_get_length (json_object_get_array_member (object, "mounts")) > 0)
    output_notice ("it shows the guest these folders of yours: %s", mounts);
}

static gboolean
ask (Cli *cli)
{
  return cli_confirm (cli, "This decides what the guest can reach, and which of your keys and "
                           "folders it gets. Approve it?");
}

static gboolean
awaits_approval (JsonNode *project)
{
  return project != NULL && !g_str_equal (text_of (project, "state"), "approved")
         && !g_str_equal (text_of (project, "state"), "none");
}

gboolean
project_offer_approval (Cli *cli, VmctlOptions *options)
{
  g_autoptr (JsonNode) project = isatty (STDIN_FILENO) && isatty (STDERR_FILENO)
                                     ? vmctl_client_show_project (cli->client, options, NULL)
                                     : NULL;

  if (!awaits_approval (project))
    return FALSE;
  show (project);

  g_autoptr (JsonNode) approved =
      ask (cli)
          ? vmctl_client_approve_project (cli->client, options, text_of (project, "digest"), NULL)
          : NULL;

  return approved != NULL;
}

static void
print_approved (JsonNode *project)
{
  puts ("approved, until it or a file that it names changes");
}

int
command_project_approve (Cli *cli)
{
  gboolean yes = FALSE;
  const GOptionEntry own[] = {
    { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Don't ask first", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_PROJECT, own);
  g_autoptr (GError) error = NULL;

  if (options == NULL)
    return EXIT_USAGE;

  g_autoptr (JsonNode) project = vmctl_client_show_project (cli->client, options, &error);

  if (project == NULL)
    return cli_fail (cli, error);
  if (awaits_approval (project) && !(cli->quiet && yes))
    show (project);
  if (awaits_approval (project) && !yes && isatty (STDIN_FILENO) && !ask (cli))
    {
      output_error ("nothing was approved");
      return 1;
    }
  return cli_finish (
      cli, vmctl_client_approve_project (cli->client, options, text_of (project, "digest"), &error),
      &error, print_approved);
}
