/* The report's flags, and its changes in the project and on the disk. */
#include "base/json.h"
#include "base/program.h"
#include "evidence/html.h"
#include "evidence/report.h"
#include "evidence/risk.h"

#define MAX_ROWS 3000
#define MAX_PATHS_OF_A_RULE 200
#define FEW 6
#define PATCH_ROOM (6u << 20)

static const char *const levels[] = { NULL, "low", "medium", "high" };

/* The changes that one rule flagged. */
typedef struct
{
  JsonObject *flag;
  GString *paths;
  guint count;
} Group;

static void
add_to_group (GArray *groups, JsonObject *flag, const char *part, guint index, JsonObject *change)
{
  Group *group = NULL;

  for (guint i = 0; group == NULL && i < groups->len; i++)
    if (g_strcmp0 (vmctl_json_string (g_array_index (groups, Group, i).flag, "why"),
                   vmctl_json_string (flag, "why"))
        == 0)
      group = &g_array_index (groups, Group, i);
  if (group == NULL)
    group = &g_array_index (g_array_append_vals (groups, &(Group){ flag, g_string_new (NULL) }, 1),
                            Group, groups->len - 1);
  if (change == NULL)
    return;
  if (group->count == FEW)
    vmctl_html (group->paths, "<details><summary>More</summary>");
  if (group->count++ < MAX_PATHS_OF_A_RULE)
    vmctl_html (group->paths, "<div><a href=#%s-%u><code>%s</code></a> <small>%s%s</small></div>",
                part, index, vmctl_json_string (change, "path"),
                vmctl_json_string (change, "change"), *part == 'p' ? " in the project" : "");
}

void
vmctl_report_add_flags (GString *page, const VmctlReport *report)
{
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (Group));

  for (guint i = 0; i < vmctl_report_count (report->activity, "flags"); i++)
    add_to_group (groups, vmctl_report_item (report->activity, "flags", i), NULL, 0, NULL);
  for (const char *const *part = VMCTL_ARGV ("project", "disk"); *part != NULL; part++)
    for (guint i = 0; i < vmctl_report_count (report->diff, *part); i++)
      {
        JsonObject *change = vmctl_report_item (report->diff, *part, i);

        for (guint j = 0; j < vmctl_report_count (change, "flags"); j++)
          add_to_group (groups, vmctl_report_item (change, "flags", j), *part, i, change);
      }
  vmctl_html (page, groups->len > 0 ? "<h2 id=flags>Flags</h2><table><tr><th>Risk<th>Why<th>Where"
                                    : "<h2 id=flags>Flags</h2><p>None.<table>");
  for (int rank = G_N_ELEMENTS (levels) - 1; rank > 0; rank--)
    for (Group *group = (Group *) (void *) groups->data;
         groups->len > 0 && group <= &g_array_index (groups, Group, groups->len - 1); group++)
      {
        if (vmctl_risk_rank (vmctl_json_string (group->flag, "level")) != rank)
          continue;
        vmctl_html (page,
                    "\n<tr><td class=narrow><span class='tag %s'>%s</span><td>%s "
                    "<small>%s</small><td class=where>",
                    levels[rank], levels[rank], vmctl_json_string (group->flag, "why"),
                    vmctl_json_string (group->flag, "rule"));
        g_string_append (page,
                         group->count > 0 ? group->paths->str : "<a href=#timeline>Timeline</a>");
        if (group->count > MAX_PATHS_OF_A_RULE)
          vmctl_html (page, "and %u more", group->count - MAX_PATHS_OF_A_RULE);
        if (group->count > FEW)
          vmctl_html (page, "</details>");
      }
  for (guint i = 0; i < groups->len; i++)
    g_string_free (g_array_index (groups, Group, i).paths, TRUE);
  vmctl_html (page, "</table>\n");
}

static void
add_title (GString *page, JsonObject *change)
{
  int rank = vmctl_risk_rank_change (change);
  g_autofree char *attributes = vmctl_report_join (change, "attributes");
  g_autofree char *path = vmctl_json_dup_bytes (change, "path");

  vmctl_html (page, "<span class='kind %s'>%s</span> <code>%s%s</code>",
              vmctl_json_string (change, "change"), vmctl_json_string (change, "change"), path,
              g_strcmp0 (vmctl_json_string (change, "type"), "folder") == 0 ? "/" : "");
  if (rank > 0)
    vmctl_html (page, " <span class='tag %s'>%s</span>", levels[rank], levels[rank]);
  if (vmctl_json_string (change, "from") != NULL)
    vmctl_html (page, " <small>from %s%s</small>", vmctl_json_string (change, "from"),
                vmctl_json_bool (change, "modified") ? ", and modified" : "");
  for (const char *const *key = VMCTL_ARGV ("type", "mode", "owner", "target"); *key != NULL; key++)
    {
      g_autofree char *old = g_strconcat ("old_", *key, NULL);

      if (vmctl_json_string (change, old) != NULL)
        vmctl_html (page, " <small>%s %s to %s</small>", *key, vmctl_json_string (change, old),
                    vmctl_json_string (change, *key));
    }
  if (*attributes != '\0')
    vmctl_html (page, " <small>attributes %s</small>", attributes);
  if (vmctl_json_string (change, "problem") != NULL)
    vmctl_html (page, " <small>unreadable: %s</small>", vmctl_json_string (change, "problem"));
}

static void
add_change (GString *page, const char *part, guint index, JsonObject *change, gboolean open,
            gsize *room)
{
  g_autofree char *patch = *room > 0 ? vmctl_json_dup_bytes (change, "patch") : NULL;
  gboolean has_patch = patch != NULL && *patch != '\0';

  if (has_patch)
    vmctl_html (page, "<details class=change id=%s-%u%s><summary>", part, index,
                open ? " open" : "");
  else
    vmctl_html (page, "<div class=change id=%s-%u>", part, index);
  add_title (page, change);
  vmctl_html (page, has_patch ? "</summary>" : "</div>\n");
  if (!has_patch)
    return;
  vmctl_html_patch (page, patch, room);
  vmctl_html (page, "</details>\n");
}

/* Those of the rule @routine or, with NULL, those of none. The riskiest come first, and so get the
 * room. */
static void
add_changes (GString *page, JsonObject *diff, const char *part, const char *routine)
{
  gsize room = routine == NULL ? PATCH_ROOM : 0;
  guint most = routine == NULL ? MAX_ROWS : MAX_PATHS_OF_A_RULE;
  guint rows = 0;

  for (int rank = routine == NULL ? G_N_ELEMENTS (levels) - 1 : 0; rank >= 0; rank--)
    for (guint i = 0; i < vmctl_report_count (diff, part); i++)
      {
        JsonObject *change = vmctl_report_item (diff, part, i);

        if (g_strcmp0 (vmctl_json_string (change, "routine"), routine) == 0
            && vmctl_risk_rank_change (change) == rank && rows++ < most)
          add_change (page, part, i, change, *part == 'p' || rank == 3, &room);
      }
  if (rows > most)
    vmctl_html (page, "<p>And %u more, which <code>vmctl session diff --json</code> lists.",
                rows - most);
}

static void
add_part (GString *page, JsonObject *diff, const char *part)
{
  g_autoptr (JsonObject) folded = json_object_new ();

  if (vmctl_report_count (diff, part) == 0)
    vmctl_html (page, vmctl_json_array (diff, part) != NULL
                          ? "<p>No changes."
                          : "<p><b>Unknown:</b> this part could not be read.");
  add_changes (page, diff, part, NULL);
  for (guint i = 0; i < vmctl_report_count (diff, part); i++)
    {
      const char *routine = vmctl_json_string (vmctl_report_item (diff, part, i), "routine");

      if (routine != NULL)
        json_object_set_int_member (folded, routine, vmctl_json_int (folded, routine) + 1);
    }

  g_autoptr (GList) names = json_object_get_members (folded);

  for (GList *name = names; name != NULL; name = name->next)
    {
      vmctl_html (page, "<details class=fold><summary>Routine: %s (%ld)</summary>",
                  (const char *) name->data, vmctl_json_int (folded, name->data));
      add_changes (page, diff, part, name->data);
      vmctl_html (page, "</details>\n");
    }
}

static const char *
describe_side (JsonObject *ref, const char *id_key, const char *target_key)
{
  const char *side =
      vmctl_json_string (ref, vmctl_json_string (ref, target_key) != NULL ? target_key : id_key);

  return side != NULL ? side : "none";
}

static void
add_refs (GString *page, JsonObject *diff)
{
  guint count = vmctl_report_count (diff, "refs");

  if (count == 0)
    return;
  vmctl_html (page, "<table><tr><th>Git ref<th>From<th>To");
  for (guint i = 0; i < MIN (count, MAX_ROWS); i++)
    {
      JsonObject *ref = vmctl_report_item (diff, "refs", i);

      vmctl_html (
          page, "\n<tr><td><code>%s</code> <small>%s</small><td><code>%s</code><td><code>%s</code>",
          vmctl_json_string (ref, "name"), vmctl_json_string (ref, "repository"),
          describe_side (ref, "old", "old_target"), describe_side (ref, "new", "new_target"));
    }
  vmctl_html (page, "</table>\n");
  if (count > MAX_ROWS)
    vmctl_html (page, "<p>And %u more, which <code>vmctl session diff --json</code> lists.",
                count - MAX_ROWS);
}

void
vmctl_report_add_project (GString *page, const VmctlReport *report)
{
  vmctl_html (page, "<h2 id=project>Project changes</h2>\n");
  add_refs (page, report->diff);
  add_part (page, report->diff, "project");
}

static void
add_packages (GString *page, JsonObject *diff)
{
  guint count = vmctl_report_count (diff, "packages");

  if (count == 0)
    return;
  vmctl_html (page,
              "<details class=fold%s><summary>Packages, by the guest's own records "
              "(%u)</summary><table><tr><th>Change<th>Name<th>Version<th>Manager",
              count <= 2 * FEW ? " open" : "", count);
  for (guint i = 0; i < count; i++)
    {
      JsonObject *package = vmctl_report_item (diff, "packages", i);
      const char *old = vmctl_json_string (package, "old_version");
      const char *new = vmctl_json_string (package, "version");

      vmctl_html (page, "\n<tr><td>%s<td>%s<td>%s%s%s<td>%s", vmctl_json_string (package, "change"),
                  vmctl_json_string (package, "name"), old,
                  old != NULL && new != NULL ? " to " : "", new,
                  vmctl_json_string (package, "manager"));
    }
  vmctl_html (page, "</table></details>\n");
}

void
vmctl_report_add_disk (GString *page, const VmctlReport *report)
{
  g_auto (GStrv) notes =
      vmctl_json_dup_strv (vmctl_json_object (report->diff, "disk_summary"), "notes");

  vmctl_html (page, "<h2 id=disk>Disk changes</h2>\n");
  for (GStrv note = notes; *note != NULL; note++)
    vmctl_html (page, "<p class=note>%s</p>\n", *note);
  add_packages (page, report->diff);
  add_part (page, report->diff, "disk");
}
