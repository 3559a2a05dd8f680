/* vmctl df and prune, and session pin and unpin. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

static void
print_result (JsonNode *node, const char *removed, const char *freed)
{
  JsonObject *result = json_node_get_object (node);
  guint count = json_array_get_length (json_object_get_array_member (result, "sessions"));
  g_autofree char *size = output_format (result, "freed");
  JsonArray *damaged = json_object_get_array_member (result, "damaged");
  gint64 leftovers = json_object_get_int_member (result, "leftovers");

  printf ("%s %u session%s, %s %s\n", removed, count, count == 1 ? "" : "s", freed, size);
  if (leftovers > 0)
    printf ("that includes %" G_GINT64_FORMAT " folder%s left by interrupted commands\n", leftovers,
            leftovers == 1 ? "" : "s");
  if (json_object_get_int_member (result, "held") > 0)
    printf ("%" G_GINT64_FORMAT " more stayed; `vmctl df` says why\n",
            json_object_get_int_member (result, "held"));
  for (guint i = 0; i < json_array_get_length (damaged); i++)
    printf ("session %s is damaged, and stays; `vmctl session show %s` says what is wrong\n",
            json_array_get_string_element (damaged, i), json_array_get_string_element (damaged, i));
}

static void
print_done (JsonNode *result)
{
  print_result (result, "removed", "and freed");
}

static void
print_planned (JsonNode *result)
{
  print_result (result, "would remove", "holding");
}

int
command_prune (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *older_than = NULL;
  g_autofree char *max_size = NULL;
  gboolean all = FALSE;
  gboolean dry_run = FALSE;
  const GOptionEntry options[] = {
    { "older-than", 0, 0, G_OPTION_ARG_FILENAME, &older_than,
      "Remove sessions that ended this long ago (default: 30d)", "TIME" },
    { "max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
      "Remove the oldest until the rest fit in this (default: 20G)", "SIZE" },
    { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Remove every session that has no reason to stay",
      NULL },
    { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say which sessions would go", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  return cli_finish (cli,
                     vmctl_client_prune (cli->client, all ? "0" : older_than, max_size, dry_run,
                                         cli->cancellable, &error),
                     &error, dry_run ? print_planned : print_done);
}

static void
print_usage (JsonNode *node)
{
  JsonObject *usage = json_node_get_object (node);
  g_autofree char *size = output_format (usage, "size");
  g_autofree char *available = output_format (usage, "free");
  g_autofree char *path = output_format (usage, "path");

  output_table (json_object_get_member (usage, "items"),
                (const char *const[]){ "kind", "name", "size", "stays", NULL });
  printf ("\n%s in all, and %s free, in %s\n", size, available, path);
}

int
command_df (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  return cli_parse (cli, NULL)
             ? cli_finish (cli, vmctl_client_get_usage (cli->client, cli->cancellable, &error),
                           &error, print_usage)
             : EXIT_USAGE;
}

static int
set_pinned (Cli *cli, gboolean pinned)
{
  g_autoptr (GError) error = NULL;

  return cli_parse (cli, NULL) ? cli_finish (
             cli, vmctl_client_pin_session (cli->client, cli->arguments[0], pinned, &error), &error,
             NULL)
                               : EXIT_USAGE;
}

int
command_session_pin (Cli *cli)
{
  return set_pinned (cli, TRUE);
}

int
command_session_unpin (Cli *cli)
{
  return set_pinned (cli, FALSE);
}
