/* The report's flags, and its changes in the project and on the disk. */
#include "base/text.h"
#include "evidence/html.h"
#include "evidence/report.h"

#define MAX_ROWS 3000
#define MAX_PATHS_OF_A_RULE 200
#define FEW 6
#define PATCH_ROOM (6u << 20)

/* The changes in the project or on the disk. A change's anchor is the name and its index. */
typedef struct
{
  const char *name;
  const GPtrArray *changes; /* NULL if they could not be read. */
  gboolean is_project;
  GHashTable *applied; /* The paths that were applied while the session ran, or NULL. */
} Part;

/* The changes that have one flag. */
typedef struct
{
  const VmctlFlag *flag;
  GString *links;
  guint count;
} Group;

static void
free_group (gpointer group)
{
  g_string_free (((Group *) group)->links, TRUE);
  g_free (group);
}

static Group *
ensure_group (GPtrArray *groups, const VmctlFlag *flag)
{
  VMCTL_FOREACH (Group, group, groups)
    if (g_str_equal (group->flag->why, flag->why))
      return group;
  g_ptr_array_add (groups, g_memdup2 (&(Group){ flag, g_string_new (NULL) }, sizeof (Group)));
  return groups->pdata[groups->len - 1];
}

/* What became of a change that was held; NULL for any other. */
static const char *
describe_hold (Part part, const VmctlChange *change)
{
  if (change->held)
    return "held, not applied";
  return change->digest != NULL
                 || (part.applied != NULL && g_hash_table_contains (part.applied, change->path))
             ? "held, then applied"
             : NULL;
}

static void
group_by_flag (GPtrArray *groups, Part part)
{
  for (guint i = 0; part.changes != NULL && i < part.changes->len; i++)
    {
      const VmctlChange *change = part.changes->pdata[i];
      const char *hold = describe_hold (part, change);

      VMCTL_FOREACH (VmctlFlag, flag, change->flags)
        {
          Group *group = ensure_group (groups, flag);

          if (group->count == FEW)
            vmctl_html (group->links, "<details><summary>More</summary>");
          if (group->count++ < MAX_PATHS_OF_A_RULE)
            vmctl_html (group->links,
                        "<div><a href=#%s-%u><code>%s</code></a> <small>%s%s%s</small></div>",
                        part.name, i, change->path, vmctl_change_kinds[change->change],
                        hold != NULL      ? ", "
                        : part.is_project ? " in the project"
                                          : "",
                        hold);
        }
    }
}

static void
add_group (GString *page, const Group *group)
{
  const char *level = vmctl_levels[group->flag->level];

  vmctl_html (page,
              "\n<tr><td class=narrow><span class='tag %s'>%s</span><td>%s "
              "<small>%s</small><td class=where>",
              level, level, group->flag->why, group->flag->rule);
  g_string_append (page, group->count > 0 ? group->links->str : "<a href=#timeline>Timeline</a>");
  if (group->count > MAX_PATHS_OF_A_RULE)
    vmctl_html (page, "and %u more", group->count - MAX_PATHS_OF_A_RULE);
  if (group->count > FEW)
    vmctl_html (page, "</details>");
}

static void
add_flags (GString *page, const GPtrArray *of_the_log, Part project, Part disk)
{
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func (free_group);

  VMCTL_FOREACH (VmctlFlag, flag, of_the_log)
    ensure_group (groups, flag);
  group_by_flag (groups, project);
  group_by_flag (groups, disk);
  vmctl_html (page, groups->len > 0 ? "<h2 id=flags>Flags</h2><table><tr><th>Risk<th>Why<th>Where"
                                    : "<h2 id=flags>Flags</h2><p>None.<table>");
  for (VmctlLevel level = VMCTL_LEVEL_HIGH; level > VMCTL_LEVEL_NONE; level--)
    VMCTL_FOREACH (Group, group, groups)
      if (group->flag->level == level)
        add_group (page, group);
  vmctl_html (page, "</table>\n");
}

static void
add_difference (GString *page, const char *what, const char *old, const char *now)
{
  if (old != NULL)
    vmctl_html (page, " <small>%s %s to %s</small>", what, old, now);
}

static void
add_title (GString *page, Part part, const VmctlChange *change)
{
  const char *kind = vmctl_change_kinds[change->change];
  const char *level = vmctl_levels[vmctl_change_level (change)];
  g_autofree char *attributes = vmctl_text_join_words ((const char *const *) change->attributes);

  vmctl_html (page, "<span class='kind %s'>%s</span> <code>%s%s</code>", kind, kind, change->path,
              change->type == VMCTL_FILE_FOLDER ? "/" : "");
  if (*level != '\0')
    vmctl_html (page, " <span class='tag %s'>%s</span>", level, level);
  if (describe_hold (part, change) != NULL)
    vmctl_html (page, " <span class='tag low'>%s</span>", describe_hold (part, change));
  if (change->from != NULL)
    vmctl_html (page, " <small>from %s%s</small>", change->from,
                change->modified ? ", and modified" : "");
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
add_change (GString *page, Part part, guint index, gsize *room)
{
  const VmctlChange *change = part.changes->pdata[index];
  gboolean is_open = part.is_project || vmctl_change_level (change) == VMCTL_LEVEL_HIGH;
  gboolean has_patch = *room > 0 && change->patch != NULL && *change->patch != '\0';

  if (has_patch)
    vmctl_html (page, "<details class=change id=%s-%u%s><summary>", part.name, index,
                is_open ? " open" : "");
  else
    vmctl_html (page, "<div class=change id=%s-%u>", part.name, index);
  add_title (page, part, change);
  vmctl_html (page, has_patch ? "</summary>" : "</div>\n");
  if (!has_patch)
    return;
  vmctl_html_patch (page, change->patch, room);
  vmctl_html (page, "</details>\n");
}

static void
note_left_out (GString *page, guint count, guint most)
{
  if (count > most)
    vmctl_html (page, "<p>And %u more, which <code>vmctl session diff --json</code> lists.",
                count - most);
}

/* Lists the changes that the rule @routine folds or, with NULL, those that no rule folds. The
 * riskiest come first, and so get the room for patches. */
static void
add_changes (GString *page, Part part, const char *routine)
{
  gsize room = routine == NULL ? PATCH_ROOM : 0;
  guint most = routine == NULL ? MAX_ROWS : MAX_PATHS_OF_A_RULE;
  guint rows = 0;

  for (int level = routine == NULL ? VMCTL_LEVEL_HIGH : VMCTL_LEVEL_NONE; level >= 0; level--)
    for (guint i = 0; i < part.changes->len; i++)
      {
        const VmctlChange *change = part.changes->pdata[i];

        if (g_strcmp0 (change->routine, routine) == 0 && (int) vmctl_change_level (change) == level
            && rows++ < most)
          add_change (page, part, i, &room);
      }
  note_left_out (page, rows, most);
}

static void
add_part (GString *page, Part part)
{
  g_autoptr (GHashTable) folded = g_hash_table_new (g_str_hash, g_str_equal);

  if (part.changes == NULL)
    {
      vmctl_html (page, "<p><b>Unknown:</b> this part could not be read.");
      return;
    }
  if (part.changes->len == 0)
    vmctl_html (page, "<p>No changes.");
  add_changes (page, part, NULL);
  VMCTL_FOREACH (VmctlChange, first, part.changes)
    if (first->routine != NULL && g_hash_table_add (folded, (char *) first->routine))
      {
        guint count = 0;

        VMCTL_FOREACH (VmctlChange, change, part.changes)
          count += g_strcmp0 (change->routine, first->routine) == 0;
        vmctl_html (page, "<details class=fold><summary>Routine: %s (%u)</summary>", first->routine,
                    count);
        add_changes (page, part, first->routine);
        vmctl_html (page, "</details>\n");
      }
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
add_packages (GString *page, const GPtrArray *packages)
{
  vmctl_html (page,
              "<details class=fold%s><summary>Packages, by the guest's own records "
              "(%u)</summary><table><tr><th>Change<th>Name<th>Version<th>Manager",
              packages->len <= 2 * FEW ? " open" : "", packages->len);
  VMCTL_FOREACH (VmctlPackage, package, packages)
    vmctl_html (page, "\n<tr><td>%s<td>%s<td>%s%s%s<td>%s", vmctl_package_changes[package->change],
                package->name, package->old_version,
                package->change == VMCTL_PACKAGE_CHANGED ? " to " : "", package->version,
                package->manager);
  vmctl_html (page, "</table></details>\n");
}

void
vmctl_report_add_changes (GString *page, const VmctlReportParts *report)
{
  const VmctlDiff *diff = report->diff;
  g_autoptr (GHashTable) applied = g_hash_table_new (g_str_hash, g_str_equal);
  Part project = { "project", diff->project, TRUE, applied };
  Part disk = { "disk", diff->disk };

  VMCTL_FOREACH (VmctlEvent, event, report->activity->timeline)
    if (event->type == VMCTL_EVENT_FILE && event->action == VMCTL_ACTION_APPLIED)
      g_hash_table_add (applied, (gpointer) event->path);
  add_flags (page, report->activity->flags, project, disk);
  vmctl_html (page, "<h2 id=project>Project changes</h2>\n");
  if (diff->refs->len > 0)
    add_refs (page, diff->refs);
  add_part (page, project);
  for (GStrv path = diff->taken_back; path != NULL && *path != NULL; path++)
    vmctl_html (page,
                "<div class=change><code>%s</code> <span class='tag medium'>held, then taken back "
                "by the guest</span></div>\n",
                *path);
  vmctl_html (page, "<h2 id=disk>Disk changes</h2>\n");
  if (diff->disk_summary != NULL)
    for (GStrv note = diff->disk_summary->notes; *note != NULL; note++)
      vmctl_html (page, "<p class=note>%s</p>\n", *note);
  if (diff->packages != NULL && diff->packages->len > 0)
    add_packages (page, diff->packages);
  add_part (page, disk);
}
