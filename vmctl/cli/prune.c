/* vmctl prune. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

static void
print_result (JsonNode *node, const char *removed, const char *freed)
{
  JsonObject *result = json_node_get_object (node);
  guint count = json_array_get_length (json_object_get_array_member (result, "sessions"));
  g_autofree char *size = output_format (result, "freed");

  printf ("%s %u session%s, %s %s\n", removed, count, count == 1 ? "" : "s", freed, size);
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
    { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Remove every session that is not running", NULL },
    { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say which sessions would go", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  return cli_finish (
      cli, vmctl_client_prune (cli->client, all ? "0" : older_than, max_size, dry_run, &error),
      &error, dry_run ? print_planned : print_done);
}
