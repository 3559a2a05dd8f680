/* vmctl session diff. */
#include "cli/changes.h"

#define EXIT_FLAGGED 3

static char *only, *fail_on, *against, *engine;
static gboolean patch, all;

static const GOptionEntry flags[] = {
  { "only", 0, 0, G_OPTION_ARG_FILENAME, &only,
    "Only the project, its held changes, or the VM's disk", "project|held|disk" },
  { "patch", 'p', 0, G_OPTION_ARG_NONE, &patch, "Print the changes as a patch" },
  { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Also list routine changes, such as git's own files" },
  { "fail-on", 0, 0, G_OPTION_ARG_FILENAME, &fail_on,
    "Exit with 3 if anything is flagged low, medium or high, or above", "LEVEL" },
  { "against", 0, 0, G_OPTION_ARG_FILENAME, &against,
    "For a resumed session's disk: parent (default) or clean", "DISK" },
  { "engine", 0, 0, G_OPTION_ARG_FILENAME, &engine,
    "What reads the disk: ext4, guestfs or auto (default)", "NAME" },
  { NULL },
};

static VmctlLevel
highest_level (const VmctlDiff *diff)
{
  VmctlLevel highest = VMCTL_LEVEL_NONE;

  VMCTL_FOREACH (VmctlChange, change, diff->project)
    highest = MAX (highest, vmctl_change_level (change));
  if (diff->disk != NULL)
    VMCTL_FOREACH (VmctlChange, change, diff->disk)
      highest = MAX (highest, vmctl_change_level (change));
  if (diff->flags != NULL)
    VMCTL_FOREACH (VmctlFlag, flag, diff->flags)
      highest = MAX (highest, flag->level);
  return highest;
}

static void
print_project (const VmctlDiff *diff)
{
  output_line ("%s: %s", g_strcmp0 (only, "held") == 0 ? "held" : "project",
               changes_count_project (diff));
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (all || change->routine == NULL)
      changes_print (change);
  changes_print_refs (diff->refs);
  if (diff->taken_back[0] != NULL)
    output_line ("  %s", changes_describe_taken_back (diff->taken_back));
}

/* Prints how many changes each rule calls routine, in the order in which the rules first appear. */
static void
print_routine_counts (const GPtrArray *changes)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) line = g_string_new (NULL);
  gpointer count = NULL;

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->routine != NULL)
      g_hash_table_insert (
          counts, (gpointer) change->routine,
          GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (counts, change->routine)) + 1));
  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->routine != NULL
        && g_hash_table_steal_extended (counts, change->routine, NULL, &count))
      g_string_append_printf (line, "%s%s %u", line->len > 0 ? ", " : "", change->routine,
                              GPOINTER_TO_UINT (count));
  if (line->len > 0)
    output_line ("  routine  %s (--all lists them)", line->str);
}

static void
print_package (const VmctlPackage *package)
{
  gboolean has_both = package->change == VMCTL_PACKAGE_CHANGED;
  const char *old = OR_DASH (package->old_version);

  output_line ("  %-9s %s %s%s%s (%s)", vmctl_package_changes[package->change], package->name,
               has_both ? old : "", has_both ? " to " : "",
               package->change == VMCTL_PACKAGE_REMOVED ? old : OR_DASH (package->version),
               package->manager);
}

/* The riskiest changes come first, since there may be thousands. */
static void
print_disk (const VmctlDiff *diff)
{
  output_line ("disk: %s", changes_count_disk (diff));
  for (int level = VMCTL_LEVEL_HIGH; level >= VMCTL_LEVEL_NONE; level--)
    VMCTL_FOREACH (VmctlChange, change, diff->disk)
      if ((int) vmctl_change_level (change) == level && (all || change->routine == NULL))
        changes_print (change);
  if (!all)
    print_routine_counts (diff->disk);
  for (GStrv note = diff->disk_summary->notes; *note != NULL; note++)
    output_each_line (stdout, "  ", *note);
  if (diff->packages->len > 0)
    puts ("packages, by the guest's own records:");
  VMCTL_FOREACH (VmctlPackage, package, diff->packages)
    print_package (package);
  if (diff->flags->len > 0)
    puts ("the session itself:");
  VMCTL_FOREACH (VmctlFlag, flag, diff->flags)
    output_line ("  %-9s %s", vmctl_levels[flag->level], flag->why);
}

static void
print_patches (const GPtrArray *changes)
{
  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->patch != NULL)
      output_patch (change->patch);
}

static void
list_notes (const VmctlDiff *diff)
{
  g_autoptr (GPtrArray) held = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  changes_list_flags (diff->project);
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (change->held)
      g_ptr_array_add (held, (gpointer) change->path);
  if (held->len > 0)
    output_notice ("held, and not in your project: %s", changes_name_some ((GStrv) held->pdata));
}

/* Standard output has only the patch, so the flags and the notes go to standard error. */
static void
print_as_patch (Cli *cli, const VmctlDiff *diff)
{
  print_patches (diff->project);
  if (diff->disk != NULL)
    print_patches (diff->disk);
  if (!cli->quiet)
    list_notes (diff);
  if (cli->quiet || diff->disk_summary == NULL)
    return;
  changes_list_flags (diff->disk);
  for (GStrv note = diff->disk_summary->notes; *note != NULL; note++)
    output_message ("%s", *note);
  VMCTL_FOREACH (VmctlFlag, flag, diff->flags)
    output_notice ("%s risk: %s", vmctl_levels[flag->level], flag->why);
}

static int
session_diff (Cli *cli)
{
  int failing_level = vmctl_enum_parse (vmctl_levels, fail_on);

  if (fail_on != NULL && failing_level < 0)
    return cli_usage_error (cli, "--fail-on takes low, medium or high, and not '%s'", fail_on);
  if (against != NULL && !g_str_equal (against, "parent") && !g_str_equal (against, "clean"))
    return cli_usage_error (cli, "--against takes parent or clean, and not '%s'", against);

  VmctlDiffFlags how = (patch ? VMCTL_DIFF_PATCHES : 0)
                       | (g_strcmp0 (against, "clean") == 0 ? VMCTL_DIFF_AGAINST_CLEAN : 0);
  JsonNode *result = cli_call (cli, vmctl_client_diff, cli->arguments[0], only, engine, how);
  g_autoptr (VmctlDiff) diff = vmctl_diff_from_json (cli_read (cli, result), &cli->error);

  if (diff == NULL)
    return cli_finish (cli);
  if (cli->json)
    output_json (result);
  else if (patch)
    print_as_patch (cli, diff);
  else
    {
      if (g_strcmp0 (only, "disk") != 0)
        print_project (diff);
      if (diff->disk_summary != NULL)
        print_disk (diff);
    }
  if (diff->disk == NULL && (!cli->quiet || fail_on != NULL))
    output_message ("the session is running, so its disk was not read\nEnd it first, or ask for "
                    "--only project.");
  if (fail_on == NULL)
    return 0;
  if ((int) highest_level (diff) >= failing_level)
    return EXIT_FLAGGED;
  /* A disk that was not read can't pass the check. */
  return diff->disk == NULL ? 1 : 0;
}

const Command diff_commands[] = {
  { "session diff", "SESSION", "List what a session changed, with flags on what is risky",
    session_diff, 1, 1, flags },
  { NULL },
};
