/* Prints a diff for a person. */
#include "cli/listing.h"

#include "cli/changes.h"
#include "cli/pager.h"
#include "model/overview.h"

#define MAX_IN_FINDING 5
#define MAX_FOLDS 20
#define MAX_PACKAGES 10
#define UNDER_KIND "         " /* As wide as the column that says what became of a file. */

static const Paint level_paints[] = {
  [VMCTL_LEVEL_LOW] = PAINT_FAINT,
  [VMCTL_LEVEL_MEDIUM] = PAINT_YELLOW,
  [VMCTL_LEVEL_HIGH] = PAINT_RED,
};

/* How one list of changes is printed. */
typedef struct
{
  const Listing *how;
  const char *indent;
  gboolean is_disk;
} List;

static const char *
describe_flag (const VmctlFlag *flag)
{
  return flag->technique != NULL ? format_text ("%s (%s)", flag->why, flag->technique) : flag->why;
}

static void
print_flags (const List *list, const GPtrArray *flags)
{
  VMCTL_FOREACH (VmctlFlag, flag, flags)
    if (!list->how->stat)
      pager_line (level_paints[flag->level], "%s" UNDER_KIND "! %s: %s", list->indent,
                  vmctl_levels[flag->level], describe_flag (flag));
}

static void
print_patch (const char *patch)
{
  g_auto (GStrv) lines = g_strsplit (patch, "\n", -1);
  gboolean in_hunks = FALSE;

  for (GStrv line = lines; *line != NULL && (**line != '\0' || line[1] != NULL); line++)
    {
      in_hunks = **line == '@' || (in_hunks && **line != 'd');
      if (g_str_equal (*line, "GIT binary patch"))
        {
          pager_line (PAINT_FAINT, "Binary content");
          break;
        }
      pager_line (!in_hunks       ? PAINT_BOLD
                  : **line == '@' ? PAINT_CYAN
                  : **line == '+' ? PAINT_GREEN
                  : **line == '-' ? PAINT_RED
                                  : PAINT_PLAIN,
                  "%s", *line);
    }
}

/* Of a long list, only what comes from elsewhere is named. */
static void
print_packages (const List *list, const GPtrArray *packages)
{
  pager_line (PAINT_FAINT, "%s" UNDER_KIND "%s", list->indent,
              format_keep (vmctl_packages_count (packages)));
  VMCTL_FOREACH (VmctlPackage, package, packages)
    if (list->how->all || packages->len <= MAX_PACKAGES
        || package->change == VMCTL_PACKAGE_ELSEWHERE)
      pager_line (PAINT_PLAIN, "%s" UNDER_KIND "  %-9s %s", list->indent,
                  vmctl_package_changes[package->change],
                  format_keep (vmctl_package_describe (package)));
}

static void
print_title (const List *list, const VmctlChange *change)
{
  VmctlLevel level = vmctl_change_level (change);

  if (!list->how->stat)
    {
      pager_line (PAINT_PLAIN, "%s%s", list->indent, changes_describe (change));
      if (change->packages != NULL)
        print_packages (list, change->packages);
    }
  else
    pager_line (level_paints[level], "%s%s%s%s", list->indent, changes_describe (change),
                change->insertions.is_set
                    ? format_text (" | +%" G_GINT64_FORMAT " -%" G_GINT64_FORMAT,
                                   change->insertions.value, change->deletions.value)
                    : "",
                level > VMCTL_LEVEL_NONE ? format_text (" ! %s", vmctl_levels[level]) : "");
}

/* A lockfile reads as its packages. */
static void
print_content (const List *list, const VmctlChange *change)
{
  if (list->how->patches && change->patch != NULL && (change->packages == NULL || list->how->all))
    print_patch (change->patch);
}

static void
print_each (const List *list, const GPtrArray *changes)
{
  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      print_title (list, change);
      print_flags (list, change->flags);
      print_content (list, change);
    }
}

/* The changes of one finding, and then its reasons once. No high one is left out. */
static void
print_finding (const List *list, const VmctlBundle *bundle)
{
  const VmctlChange *first = bundle->changes->pdata[0];
  g_autoptr (GPtrArray) flags = vmctl_bundle_list_flags (bundle);
  guint shown = list->how->all || vmctl_change_level (first) == VMCTL_LEVEL_HIGH
                    ? bundle->changes->len
                    : MIN (bundle->changes->len, MAX_IN_FINDING);

  for (guint i = 0; i < shown; i++)
    print_title (list, bundle->changes->pdata[i]);
  if (shown < bundle->changes->len)
    pager_line (PAINT_FAINT, "%s" UNDER_KIND "and %u more", list->indent,
                bundle->changes->len - shown);
  if (first->cause != NULL && (list->is_disk || shown > 1) && !list->how->stat)
    pager_line (PAINT_FAINT, "%s" UNDER_KIND "from %s", list->indent, first->cause);
  print_flags (list, flags);
  for (guint i = 0; i < shown; i++)
    print_content (list, bundle->changes->pdata[i]);
}

static void
print_folds (const List *list, const GPtrArray *folds)
{
  guint rest = 0;

  for (guint i = 0; i < folds->len; i++)
    {
      const VmctlBundle *fold = folds->pdata[i];

      if (list->how->all)
        print_each (list, fold->changes);
      else if (i < MAX_FOLDS)
        pager_line (PAINT_FAINT, "%sfolded   %s: %s", list->indent, fold->name,
                    format_keep (vmctl_bundle_count (fold)));
      else
        rest += fold->changes->len;
    }
  if (rest > 0)
    pager_line (PAINT_FAINT, "%sfolded   %u more changes, in %u places", list->indent, rest,
                folds->len - MAX_FOLDS);
}

/* In a project the routine changes are git's own files, for which the refs stand. */
static void
print_routines (const List *list, const GPtrArray *routines)
{
  g_autoptr (GString) line = g_string_new (NULL);

  VMCTL_FOREACH (VmctlBundle, routine, routines)
    if (list->how->all)
      print_each (list, routine->changes);
    else if (list->is_disk)
      g_string_append_printf (line, "%s%s %u", line->len > 0 ? ", " : "", routine->name,
                              routine->changes->len);
  if (line->len > 0)
    pager_line (PAINT_FAINT, "%sroutine  %s (--all lists them)", list->indent, line->str);
}

static void
print_changes (const List *list, const GPtrArray *changes)
{
  g_autoptr (VmctlOverview) overview = vmctl_overview_new (changes, list->is_disk);

  if (!list->is_disk)
    print_each (list, overview->listed);
  VMCTL_FOREACH (VmctlBundle, bundle, overview->flagged)
    print_finding (list, bundle);
  if (list->is_disk)
    print_each (list, overview->listed);
  print_folds (list, overview->folds);
  print_routines (list, overview->routines);
}

static const char *
describe_refs (GStrv refs)
{
  g_autoptr (GString) text = g_string_new (*refs != NULL ? "" : "on no branch");

  for (; *refs != NULL; refs++)
    g_string_append_printf (
        text, "%s%s", text->len > 0 ? ", " : "",
        *refs + (g_str_has_prefix (*refs, "refs/heads/") ? strlen ("refs/heads/") : 0));
  return format_text ("%s", text->str);
}

static void
print_totals (const GPtrArray *changes)
{
  gint64 insertions = 0;
  gint64 deletions = 0;
  guint files = 0;

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->routine == NULL && change->fold == NULL && !change->only_in_git)
      {
        files++;
        insertions += change->insertions.value;
        deletions += change->deletions.value;
      }
  pager_line (PAINT_PLAIN,
              "  %u file%s changed, %" G_GINT64_FORMAT " insertion%s(+), %" G_GINT64_FORMAT
              " deletion%s(-)",
              files, PLURAL (files), insertions, PLURAL (insertions), deletions,
              PLURAL (deletions));
}

static void
print_project (const VmctlDiff *diff, const Listing *how)
{
  g_autoptr (GPtrArray) uncommitted = vmctl_diff_list_uncommitted (diff);
  guint committed = diff->project->len - uncommitted->len;

  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    {
      pager_line (PAINT_YELLOW, "commit %s (%s)%s: %s", changes_shorten_id (commit->id),
                  describe_refs (commit->refs), changes_describe_repository (commit->repository),
                  commit->subject);
      print_changes (&(List){ how, "  " }, commit->changes);
    }
  pager_line (PAINT_BOLD, "%s: %s", g_strcmp0 (how->only, "held") == 0 ? "held" : "project",
              changes_count_project (diff));
  print_changes (&(List){ how, "  " }, uncommitted);
  if (committed > 0)
    pager_line (PAINT_FAINT, "  %u file%s as committed above", committed, PLURAL (committed));
  changes_print_refs (diff->refs);
  if (diff->taken_back[0] != NULL)
    pager_line (PAINT_YELLOW, "  %s", changes_describe_taken_back (diff->taken_back));
  if (how->stat)
    print_totals (diff->project);
}

static void
print_disk (const VmctlDiff *diff, const Listing *how)
{
  pager_line (PAINT_BOLD, "disk: %s", changes_count_disk (diff));
  print_changes (&(List){ how, "  ", TRUE }, diff->disk);
  for (GStrv note = diff->disk_summary->notes; *note != NULL; note++)
    output_each_line (stdout, "  ", *note);
  if (diff->packages == NULL || diff->packages->len == 0)
    return;
  pager_line (PAINT_BOLD, "packages, by the guest's own records:");
  VMCTL_FOREACH (VmctlPackage, package, diff->packages)
    pager_line (PAINT_PLAIN, "  %-9s %s (%s)", vmctl_package_changes[package->change],
                format_keep (vmctl_package_describe (package)), package->manager);
}

void
listing_print_circumstances (const VmctlSessionVerdict *verdict)
{
  g_autoptr (GPtrArray) list = vmctl_verdict_list_circumstances (verdict);

  VMCTL_FOREACH (VmctlCircumstance, each, list)
    pager_line (PAINT_YELLOW, "  %s: %s", each->label, each->sentence);
}

void
listing_print (const VmctlDiff *diff, const Listing *how)
{
  const VmctlSessionVerdict *verdict = &diff->verdict;

  if (g_strcmp0 (how->only, "disk") != 0)
    print_project (diff, how);
  if (diff->disk != NULL && diff->disk_summary != NULL)
    print_disk (diff, how);
  if (diff->flags != NULL && diff->flags->len > 0)
    {
      pager_line (PAINT_BOLD, "the session itself:");
      VMCTL_FOREACH (VmctlFlag, flag, diff->flags)
        pager_line (level_paints[flag->level], "  %-9s %s", vmctl_levels[flag->level],
                    describe_flag (flag));
    }
  /* A part alone has its flags in sight. */
  if (how->only == NULL || *verdict->loosened != NULL || *verdict->changed_rules != NULL
      || *verdict->unexamined != NULL)
    pager_line (PAINT_BOLD, "findings: %s", format_keep (vmctl_verdict_count (verdict)));
  listing_print_circumstances (verdict);
}
