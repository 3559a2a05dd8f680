/* vmctl doctor, check, df and prune: the upkeep of the host and of what vmctl stores. */
#include "model/upkeep.h"
#include "cli/cli.h"

#define FIX_INDENT "                    "

static char *older_than, *max_size;
static gboolean all, dry_run;

static const GOptionEntry prune_flags[] = {
  { "older-than", 0, 0, G_OPTION_ARG_FILENAME, &older_than,
    "Remove sessions that ended this long ago (default: the setting 'retention', or 30d)", "TIME" },
  { "max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
    "Remove the oldest until the rest fit in this (default: 'retention-size', or 20G)", "SIZE" },
  { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Remove every session that has no reason to stay" },
  { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say which sessions would go" },
  { NULL },
};

static int
report (Cli *cli, JsonNode *result)
{
  int status = 0;

  cli_answer (cli, result);

  /* The status depends on the findings, so they are read even with --json. */
  g_autoptr (GPtrArray) findings =
      result != NULL
          ? vmctl_list_from_json (&vmctl_diagnosis_type, json_node_get_array (result), &cli->error)
          : NULL;

  if (findings == NULL)
    return cli_finish (cli);
  if (findings->len == 0 && !cli->json)
    puts ("nothing is built or running");
  VMCTL_FOREACH (VmctlDiagnosis, finding, findings)
    {
      status |= finding->status == VMCTL_HEALTH_FAILED;
      if (cli->json)
        continue;
      output_line ("%-8s %-10s %s", vmctl_healths[finding->status], finding->check,
                   OR_DASH (finding->detail));
      output_each_line (stdout, FIX_INDENT, finding->fix);
    }
  return status;
}

static int
doctor (Cli *cli)
{
  return report (cli, vmctl_client_doctor (cli->client, cli->cancellable, &cli->error));
}

static int
check (Cli *cli)
{
  return report (cli, cli_call (cli, vmctl_client_check, cli->arguments[0]));
}

static int
df (Cli *cli)
{
  JsonNode *result = vmctl_client_get_usage (cli->client, cli->cancellable, &cli->error);
  g_autoptr (VmctlUsage) usage = vmctl_usage_from_json (cli_answer (cli, result), &cli->error);

  if (usage == NULL)
    return cli_finish (cli);

  Table *table = table_new ("KIND", "NAME", "SIZE", "STAYS", NULL);

  VMCTL_FOREACH (VmctlUsageItem, item, usage->items)
    table_add (table, item->kind, item->name, format_size (item->size), item->stays);
  table_print (table);
  putchar ('\n');
  output_line ("%s in all, and %s free, in %s", format_size (usage->size),
               format_size (usage->free), usage->path);
  return 0;
}

static int
prune (Cli *cli)
{
  JsonNode *result = cli_call (cli, vmctl_client_prune, all ? "0" : older_than, max_size, dry_run);
  g_autoptr (VmctlPruned) pruned = vmctl_pruned_from_json (cli_answer (cli, result), &cli->error);

  if (pruned == NULL)
    return cli_finish (cli);

  guint count = g_strv_length (pruned->sessions);

  output_line (dry_run ? "would remove %u session%s, holding %s"
                       : "removed %u session%s, and freed %s",
               count, PLURAL (count), format_size (pruned->freed));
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

const Command upkeep_commands[] = {
  { "doctor", "", "Try everything that vmctl needs of this host", doctor, 0, 0 },
  { "check", "[AGENT]", "Check images, journals and running sessions for damage and drift", check,
    0, 1 },
  { "df", "", "Show what takes space, and why it is kept", df, 0, 0 },
  { "prune", "", "Remove old sessions, and images that nothing needs", prune, 0, 0, prune_flags },
  { NULL },
};
