/* The report's changes: the agent's work in the project, and what it left on the disk. */
#include "base/text.h"
#include "evidence/html.h"
#include "evidence/report.h"
#include "model/overview.h"

#define MAX_ROWS 3000 /* In each part. */
#define MAX_IN_BUNDLE 40
#define MAX_BUNDLES 100
#define MAX_COMMITS 500
#define MAX_PACKAGES 1000
#define FEW 6
#define SHORT_ID 12
#define PATCH_ROOM (6u << 20)
/* Patches that nobody opens should not make the page large. */
#define CLOSED_PATCH_ROOM (200u << 10)

/* The project or the disk, as it is being written. */
typedef struct
{
  gboolean is_disk;
  VmctlAnchors *anchors;
  GHashTable *applied; /* The paths that were applied while the session ran, or NULL. */
  guint rows;
  gsize room, closed_room;
} Part;

/* What became of a change that was held; NULL for any other. */
static const char *
describe_hold (const Part *part, const VmctlChange *change)
{
  if (change->held)
    return "held, not applied";
  return change->digest != NULL
                 || (part->applied != NULL && g_hash_table_contains (part->applied, change->path))
             ? "held, then applied"
             : NULL;
}

static void
add_difference (GString *page, const char *what, const char *old, const char *now)
{
  if (old != NULL)
    vmctl_html (page, " <small>%s %s to %s</small>", what, old, now);
}

static void
add_title (GString *page, const Part *part, const VmctlChange *change)
{
  const char *kind = vmctl_change_kinds[change->change];
  const char *level = vmctl_levels[vmctl_change_level (change)];
  g_autofree char *attributes = vmctl_text_join_words ((const char *const *) change->attributes);
  g_autofree char *packages =
      change->packages != NULL ? vmctl_packages_count (change->packages) : NULL;

  vmctl_html (page, "<span class='kind %s'>%s</span> <code>%s%s</code>", kind, kind, change->path,
              change->type == VMCTL_FILE_FOLDER ? "/" : "");
  if (*level != '\0')
    vmctl_html (page, " <span class='tag %s'>%s</span>", level, level);
  if (describe_hold (part, change) != NULL)
    vmctl_html (page, " <span class='tag low'>%s</span>", describe_hold (part, change));
  if (change->only_in_git)
    vmctl_html (page, " <small>only in git</small>");
  if (change->from != NULL)
    vmctl_html (page, " <small>from %s%s</small>", change->from,
                change->modified ? ", and modified" : "");
  if (change->insertions.is_set)
    vmctl_html (page, " <small>+%ld -%ld</small>", change->insertions.value,
                change->deletions.value);
  if (change->packages != NULL)
    vmctl_html (page, " <small>%s</small>", packages);
  if (change->old_type != VMCTL_FILE_NONE)
    add_difference (page, "type", vmctl_file_types[change->old_type],
                    vmctl_file_types[change->type]);
  add_difference (page, "mode", change->old_mode, change->mode);
  add_difference (page, "owner", change->old_owner, change->owner);
  add_difference (page, "target", change->old_target, change->target);
  if (*attributes != '\0')
    vmctl_html (page, " <small>attributes %s</small>", attributes);
  if (change->problem != NULL)
    vmctl_html (page, " <small>unreadable: %s</small>", change->problem);
}

static void
note_left_out (GString *page, guint count, guint most)
{
  if (count > most)
    vmctl_html (page, "<p>And %u more, which <code>vmctl session diff --json</code> lists.</p>",
                count - most);
}

/* What comes from elsewhere is first. */
static void
add_packages (GString *page, const GPtrArray *packages)
{
  guint rows = 0;

  vmctl_html (page, "<table>");
  for (int is_odd = TRUE; is_odd >= FALSE; is_odd--)
    VMCTL_FOREACH (VmctlPackage, package, packages)
      if ((package->change == VMCTL_PACKAGE_ELSEWHERE) == is_odd && rows++ < MAX_PACKAGES)
        {
          g_autofree char *text = vmctl_package_describe (package);

          vmctl_html (page, "\n<tr><td class=narrow>%s<td>%s <small>%s</small>",
                      vmctl_package_changes[package->change], text, package->manager);
        }
  vmctl_html (page, "</table>");
  note_left_out (page, rows, MAX_PACKAGES);
}

static void
add_change (GString *page, Part *part, const VmctlChange *change, gboolean is_folded)
{
  VmctlLevel level = vmctl_change_level (change);
  gboolean is_own_work =
      !part->is_disk && change->packages == NULL && change->package == NULL && !change->ignored;
  gboolean is_open =
      !is_folded
      && (is_own_work || level >= (part->is_disk ? VMCTL_LEVEL_HIGH : VMCTL_LEVEL_MEDIUM));
  gsize *room = is_open ? &part->room : &part->closed_room;
  gboolean has_patch = !is_folded && *room > 0 && change->patch != NULL && *change->patch != '\0'
                       && (change->packages == NULL || level >= VMCTL_LEVEL_MEDIUM);
  gboolean has_more = has_patch || (!is_folded && change->packages != NULL);
  GHashTable *anchors = part->is_disk ? part->anchors->disk : part->anchors->project;
  guint anchor = ++part->anchors->count;

  part->rows++;
  if (level > VMCTL_LEVEL_NONE && !g_hash_table_contains (anchors, change->path))
    g_hash_table_insert (anchors, (gpointer) change->path, GUINT_TO_POINTER (anchor));
  if (has_more)
    vmctl_html (page, "<details class=change id=change-%u%s><summary>", anchor,
                is_open ? " open" : "");
  else
    vmctl_html (page, "<div class=change id=change-%u>", anchor);
  add_title (page, part, change);
  vmctl_html (page, has_more ? "</summary>" : "</div>\n");
  if (has_more && change->packages != NULL)
    add_packages (page, change->packages);
  if (has_patch)
    vmctl_html_patch (page, change->patch, room);
  if (has_more)
    vmctl_html (page, "</details>\n");
}

/* A high flag is listed however full the page is. */
static void
add_rows (GString *page, Part *part, const GPtrArray *changes, guint most, gboolean are_folded)
{
  guint shown = 0;

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (shown < most
        && part->rows < MAX_ROWS * (vmctl_change_level (change) == VMCTL_LEVEL_HIGH ? 2 : 1))
      {
        add_change (page, part, change, are_folded);
        shown++;
      }
  note_left_out (page, changes->len, shown);
}

static void
add_folds (GString *page, Part *part, const GPtrArray *bundles, const char *label)
{
  for (guint i = 0; i < MIN (bundles->len, MAX_BUNDLES); i++)
    {
      const VmctlBundle *bundle = bundles->pdata[i];
      g_autofree char *count = vmctl_bundle_count (bundle);

      vmctl_html (page, "<details class=fold><summary>%s<code>%s</code> %s</summary>", label,
                  bundle->name, count);
      add_rows (page, part, bundle->changes, MAX_IN_BUNDLE, TRUE);
      vmctl_html (page, "</details>\n");
    }
  note_left_out (page, bundles->len, MAX_BUNDLES);
}

static void
add_flagged (GString *page, Part *part, const GPtrArray *bundles)
{
  VMCTL_FOREACH (VmctlBundle, bundle, bundles)
    {
      const VmctlChange *first = bundle->changes->pdata[0];
      const VmctlFlag *flag = first->flags->pdata[0];
      gboolean is_folded = bundle->changes->len > FEW && flag->level < VMCTL_LEVEL_HIGH;

      if (is_folded)
        vmctl_html (page,
                    "<details class=fold><summary><span class='tag %s'>%s</span> %u changes%s%s: "
                    "%s</summary>",
                    vmctl_levels[flag->level], vmctl_levels[flag->level], bundle->changes->len,
                    first->cause != NULL ? " from " : "", first->cause, flag->why);
      add_rows (page, part, bundle->changes, is_folded ? MAX_IN_BUNDLE : MAX_ROWS, FALSE);
      if (is_folded)
        vmctl_html (page, "</details>\n");
    }
}

static void
add_changes (GString *page, Part *part, const GPtrArray *changes)
{
  g_autoptr (VmctlOverview) overview = vmctl_overview_new (changes, part->is_disk);

  if (part->is_disk)
    add_flagged (page, part, overview->flagged);
  add_rows (page, part, overview->listed, MAX_ROWS, FALSE);
  if (!part->is_disk)
    add_flagged (page, part, overview->flagged);
  add_folds (page, part, overview->folds, "");
  add_folds (page, part, overview->routines, "Routine: ");
}

static const char *
describe_ref (const char *target, const char *id)
{
  return target != NULL ? target : id != NULL ? id : "none";
}

static void
add_refs (GString *page, const GPtrArray *refs)
{
  vmctl_html (page, "<table><tr><th>Git ref<th>From<th>To");
  for (guint i = 0; i < MIN (refs->len, MAX_ROWS); i++)
    {
      const VmctlRefMove *ref = refs->pdata[i];

      vmctl_html (
          page, "\n<tr><td><code>%s</code> <small>%s</small><td><code>%s</code><td><code>%s</code>",
          ref->name, ref->repository, describe_ref (ref->targets.old, ref->old),
          describe_ref (ref->targets.new, ref->new));
    }
  vmctl_html (page, "</table>\n");
  note_left_out (page, refs->len, MAX_ROWS);
}

static void
add_commit (GString *page, Part *part, const VmctlCommit *commit)
{
  g_autofree char *id = g_strndup (commit->id, SHORT_ID);
  g_autofree char *refs = g_strjoinv (", ", commit->refs);

  vmctl_html (page, "<h3 class=commit><code>%s</code> %s <small>%s%s%s</small></h3>\n", id,
              commit->subject, *refs != '\0' ? refs : "on no branch",
              commit->repository != NULL ? ", in " : "", commit->repository);
  add_changes (page, part, commit->changes);
}

void
vmctl_report_add_work (GString *page, const VmctlReportParts *report, VmctlAnchors *anchors)
{
  const VmctlDiff *diff = report->diff;
  g_autoptr (GHashTable) applied = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) uncommitted = vmctl_diff_list_uncommitted (diff);
  /* Each has its own room, so that a flood of commits leaves the rest in sight. */
  Part in_commits = { FALSE, anchors, NULL, 0, PATCH_ROOM, CLOSED_PATCH_ROOM };
  Part in_project = { FALSE, anchors, applied, 0, PATCH_ROOM, CLOSED_PATCH_ROOM };

  VMCTL_FOREACH (VmctlEvent, event, report->activity->timeline)
    if (event->type == VMCTL_EVENT_FILE && event->action == VMCTL_ACTION_APPLIED)
      g_hash_table_add (applied, (gpointer) event->path);
  vmctl_html (page, "<h2 id=project>The agent's work</h2>\n");
  if (!diff->index_entries.is_set)
    vmctl_html (page, "<p><b>Unknown:</b> the project's changes could not be read.");
  else if (diff->project->len + diff->commits->len == 0)
    vmctl_html (page, "<p>No changes in the project.");
  for (guint i = 0; i < MIN (diff->commits->len, MAX_COMMITS); i++)
    add_commit (page, &in_commits, diff->commits->pdata[i]);
  note_left_out (page, diff->commits->len, MAX_COMMITS);
  if (diff->commits->len > 0)
    vmctl_html (page, "<h3>Uncommitted changes</h3>\n");
  add_changes (page, &in_project, uncommitted);
  for (GStrv path = diff->taken_back; path != NULL && *path != NULL; path++)
    vmctl_html (page,
                "<div class=change><code>%s</code> <span class='tag medium'>held, then taken back "
                "by the guest</span></div>\n",
                *path);
  if (diff->refs->len > 0)
    add_refs (page, diff->refs);
}

void
vmctl_report_add_disk (GString *page, const VmctlDiff *diff, VmctlAnchors *anchors)
{
  Part part = { TRUE, anchors, NULL, 0, PATCH_ROOM, CLOSED_PATCH_ROOM };

  vmctl_html (page, "<h2 id=disk>Disk changes</h2>\n");
  if (diff->disk == NULL || diff->disk_summary == NULL)
    {
      vmctl_html (page, "<p><b>Unknown:</b> the disk could not be read.");
      return;
    }
  for (GStrv note = diff->disk_summary->notes; *note != NULL; note++)
    vmctl_html (page, "<p class=note>%s</p>\n", *note);
  if (diff->disk->len == 0)
    vmctl_html (page, "<p>No changes.");
  if (diff->packages != NULL && diff->packages->len > 0)
    {
      vmctl_html (
          page,
          "<details class=fold%s><summary>Packages, by the guest's own records (%u)</summary>",
          diff->packages->len <= 2 * FEW ? " open" : "", diff->packages->len);
      add_packages (page, diff->packages);
      vmctl_html (page, "</details>\n");
    }
  add_changes (page, &part, diff->disk);
}
