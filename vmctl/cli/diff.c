/* vmctl session diff. */
#include "cli/changes.h"
#include "cli/listing.h"
#include "cli/narrow.h"
#include "cli/pager.h"
#include "cli/sarif.h"

#include <unistd.h>

#define EXIT_FLAGGED 3

enum
{
  FORMAT_TEXT,
  FORMAT_JSON,
  FORMAT_SARIF
};

static const char *const formats[] = { "text", "json", "sarif", NULL };

static char *only, *fail_on, *against, *engine, *format;
static gboolean patch, stat_only, all, no_pager;

static const GOptionEntry flags[] = {
  { "only", 0, 0, G_OPTION_ARG_FILENAME, &only,
    "Only the project, its held changes, or the VM's disk", "project|held|disk" },
  { "patch", 'p', 0, G_OPTION_ARG_NONE, &patch, "Print the changes as a patch" },
  { "stat", 0, 0, G_OPTION_ARG_NONE, &stat_only, "Count the lines that each file gained and lost" },
  { "all", 0, 0, G_OPTION_ARG_NONE, &all,
    "Fold nothing: also list dependencies, ignored files and git's own" },
  { "format", 0, 0, G_OPTION_ARG_FILENAME, &format,
    "For people (default), for programs, or the findings for a scanner", "text|json|sarif" },
  { "no-pager", 0, 0, G_OPTION_ARG_NONE, &no_pager, "Print straight to the terminal" },
  { "fail-on", 0, 0, G_OPTION_ARG_FILENAME, &fail_on,
    "Exit with 3 if anything is flagged low, medium or high, or above", "LEVEL" },
  { "against", 0, 0, G_OPTION_ARG_FILENAME, &against,
    "For a resumed session's disk: parent (default) or clean", "DISK" },
  { "engine", 0, 0, G_OPTION_ARG_FILENAME, &engine,
    "What reads the disk: ext4, guestfs or auto (default)", "NAME" },
  { NULL },
};

/* The memory's files are comments, or `git apply` would make them in the project. */
static void
print_patches (const GPtrArray *changes)
{
  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->patch != NULL && change->memory)
      output_each_line (stdout, "# ", change->patch);
    else if (change->patch != NULL)
      fputs (change->patch, stdout);
}

/* A patch has the files as the session left them, and a commit may hold more. */
static gboolean
has_work_only_in_commits (const VmctlDiff *diff)
{
  g_autoptr (GHashTable) changed = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (!change->only_in_git)
      g_hash_table_add (changed, (gpointer) change->path);
  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    VMCTL_FOREACH (VmctlChange, change, commit->changes)
      if (!g_hash_table_contains (changed, change->path))
        return TRUE;
  return FALSE;
}

/* Standard output has only the patch, so the findings and the notes go to standard error. */
static void
print_as_patch (Cli *cli, const VmctlDiff *diff)
{
  g_autoptr (GPtrArray) held = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  print_patches (diff->project);
  if (diff->disk != NULL)
    print_patches (diff->disk);
  if (cli->quiet)
    return;
  changes_list_findings (&diff->verdict);
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (change->held)
      g_ptr_array_add (held, (gpointer) change->path);
  if (held->len > 0)
    output_notice ("held, and not in your project: %s", changes_name_some ((GStrv) held->pdata));
  if (has_work_only_in_commits (diff))
    output_notice ("its commits change files that this patch doesn't; --patch on a terminal, or "
                   "with --json, has each commit's own");
  if (diff->disk_summary != NULL)
    for (GStrv note = diff->disk_summary->notes; *note != NULL; note++)
      output_message ("%s", *note);
}

static void
print (Cli *cli, const VmctlDiff *diff, int chosen)
{
  if (chosen != FORMAT_TEXT)
    {
      g_autoptr (JsonNode) node =
          chosen == FORMAT_SARIF ? sarif_from_diff (diff) : json_node_new (JSON_NODE_OBJECT);

      if (chosen == FORMAT_JSON)
        json_node_take_object (node, vmctl_diff_to_json (diff));
      output_json (node);
    }
  else if (patch && !stat_only && !isatty (STDOUT_FILENO))
    print_as_patch (cli, diff);
  else
    {
      pager_begin (!no_pager);
      listing_print (diff, &(Listing){ only, all, patch, stat_only });
      pager_end ();
    }
}

/* Gives 0, or the status for wrong usage. */
static int
check_flags (Cli *cli, int chosen)
{
  if (fail_on != NULL && vmctl_enum_parse (vmctl_levels, fail_on) < 0)
    return cli_usage_error (cli, "--fail-on takes low, medium or high, and not '%s'", fail_on);
  if (against != NULL && !g_str_equal (against, "parent") && !g_str_equal (against, "clean"))
    return cli_usage_error (cli, "--against takes parent or clean, and not '%s'", against);
  if (chosen < 0)
    return cli_usage_error (cli, "--format takes text, json or sarif, and not '%s'", format);
  if (cli->json && chosen == FORMAT_TEXT)
    return cli_usage_error (cli, "--json and --format text contradict each other");
  return 0;
}

static int
session_diff (Cli *cli)
{
  int chosen = format != NULL ? vmctl_enum_parse (formats, format) : cli->json;
  int status = check_flags (cli, chosen);

  if (status != 0)
    return status;

  /* SARIF has no patches, and so stays masked. */
  VmctlDiffFlags how = (patch && chosen != FORMAT_SARIF ? VMCTL_DIFF_PATCHES : 0)
                       | (stat_only ? VMCTL_DIFF_LINE_COUNTS : 0)
                       | (g_strcmp0 (against, "clean") == 0 ? VMCTL_DIFF_AGAINST_CLEAN : 0);
  g_autoptr (JsonNode) result =
      cli_call (cli, vmctl_client_diff, cli->arguments[0], only, engine, how);
  g_autoptr (VmctlDiff) diff =
      result != NULL ? vmctl_diff_from_json (json_node_get_object (result), &cli->error) : NULL;

  if (diff == NULL)
    return cli_finish (cli);
  g_clear_pointer (&result, json_node_unref);

  g_auto (GStrv) unmatched =
      cli->arguments[1] != NULL ? narrow_diff (diff, cli->arguments + 1) : NULL;

  print (cli, diff, chosen);
  if (unmatched != NULL && *unmatched != NULL)
    cli_notice (cli, "the session changed nothing at %s", changes_name_some (unmatched));
  if (diff->disk == NULL && (!cli->quiet || fail_on != NULL))
    output_message (
        diff->verdict.unreadable
            ? "the disk could not be read when this export was made\nAsk for --only project."
            : "the session is running, so its disk was not read\nEnd it first, or ask for "
              "--only project.");
  if (fail_on == NULL)
    return 0;
  if ((int) diff->verdict.level >= vmctl_enum_parse (vmctl_levels, fail_on))
    return EXIT_FLAGGED;
  /* A part that was not read can't pass the check. */
  return diff->disk == NULL || (only == NULL && diff->verdict.unreadable) ? 1 : 0;
}

const Command diff_commands[] = {
  { "session diff", "SESSION [PATH...]", "List what a session changed, with flags on what is risky",
    session_diff, 1, ANY_NUMBER, flags },
  { NULL },
};
