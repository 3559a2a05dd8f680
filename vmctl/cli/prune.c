/* vmctl df and prune. */
#include "base/units.h"
#include "cli/cli.h"
#include "model/upkeep.h"

static char *older_than, *max_size;
static gboolean all, dry_run;

static const GOptionEntry prune_flags[] = {
  { "older-than", 0, 0, G_OPTION_ARG_FILENAME, &older_than,
    "Remove sessions that ended this long ago (default: 30d)", "TIME" },
  { "max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
    "Remove the oldest until the rest fit in this (default: 20G)", "SIZE" },
  { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Remove every session that has no reason to stay" },
  { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say which sessions would go" },
  { NULL },
};

static int
df (Cli *cli)
{
  JsonNode *result = vmctl_client_get_usage (cli->client, cli->cancellable, &cli->error);
  g_autoptr (VmctlUsage) usage = vmctl_usage_from_json (cli_answer (cli, result), &cli->error);

  if (usage == NULL)
    return cli_finish (cli);

  Table *table = table_new ("KIND", "NAME", "SIZE", "STAYS", NULL);
  g_autofree char *total = vmctl_format_size (usage->size);
  g_autofree char *available = vmctl_format_size (usage->free);

  VMCTL_FOREACH (VmctlUsageItem, item, usage->items)
    {
      g_autofree char *size = vmctl_format_size (item->size);

      table_add (table, item->kind, item->name, size, item->stays);
    }
  table_print (table);
  putchar ('\n');
  output_line ("%s in all, and %s free, in %s", total, available, usage->path);
  return 0;
}

static int
prune (Cli *cli)
{
  JsonNode *result = vmctl_client_prune (cli->client, all ? "0" : older_than, max_size, dry_run,
                                         cli->cancellable, &cli->error);
  g_autoptr (VmctlPruned) pruned = vmctl_pruned_from_json (cli_answer (cli, result), &cli->error);

  if (pruned == NULL)
    return cli_finish (cli);

  guint count = g_strv_length (pruned->sessions);
  g_autofree char *size = vmctl_format_size (pruned->freed);

  output_line (dry_run ? "would remove %u session%s, holding %s"
                       : "removed %u session%s, and freed %s",
               count, PLURAL (count), size);
  if (pruned->leftovers > 0)
    output_line ("that includes %u folder%s left by interrupted commands", pruned->leftovers,
                 PLURAL (pruned->leftovers));
  if (pruned->held > 0)
    output_line ("%u more stayed; `vmctl df` says why", pruned->held);
  for (GStrv id = pruned->damaged; *id != NULL; id++)
    output_line ("session %s is damaged, and stays; `vmctl session show %s` says what is wrong",
                 *id, *id);
  return 0;
}

const Command prune_commands[] = {
  { "df", "", "Show what takes space, and why it is kept", df, 0, 0 },
  { "prune", "", "Remove old sessions, and images that nothing needs", prune, 0, 0, prune_flags },
  { NULL },
};
