/* Describes a session's changes, for the diff, the closing summary and undo. */
#include "cli/changes.h"

#include "model/overview.h"

#define MAX_FINDINGS_IN_SUMMARY 10
#define MAX_NAMED 10
#define SHORT_ID 12

static VmctlDiff *
read_part (Cli *cli, const char *session, const char *part, VmctlDiffFlags flags, GError **error)
{
  g_autoptr (JsonNode) result =
      vmctl_client_diff (cli->client, session, part, NULL, flags, cli->cancellable, error);

  return result != NULL ? vmctl_diff_from_json (json_node_get_object (result), error) : NULL;
}

VmctlDiff *
changes_read_project (Cli *cli, const char *session, GError **error)
{
  return read_part (cli, session, "project", 0, error);
}

VmctlDiff *
changes_read_quickly (Cli *cli, const char *session, GError **error)
{
  return read_part (cli, session, NULL, VMCTL_DIFF_QUICK, error);
}

VmctlDiff *
changes_read_held (Cli *cli, const char *session, VmctlDiffFlags flags, GError **error)
{
  return read_part (cli, session, "held", flags, error);
}

static void
add_count (GString *text, guint count, const char *one, const char *several)
{
  if (count > 0)
    g_string_append_printf (text, "%s%u %s", text->len > 0 ? ", " : "", count,
                            count == 1 ? one : several);
}

/* Appends the count of each kind of change to @text. Held and routine changes, and those to the
 * memory, are left out of those counts, and the number of the routine ones is returned. */
static guint
count_changes (const GPtrArray *changes, GString *text)
{
  guint counts[VMCTL_CHANGE_RENAMED + 1] = { 0 };
  guint routine = 0;
  guint folded = 0;
  guint also_modified = 0;

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->routine != NULL)
      routine++;
    else if (change->fold != NULL)
      folded++;
    else if (!change->held && !change->only_in_git && !change->memory)
      {
        counts[change->change]++;
        also_modified += change->modified ? 1 : 0;
      }
  for (gsize kind = 0; kind < G_N_ELEMENTS (counts); kind++)
    add_count (text, counts[kind], vmctl_change_kinds[kind], vmctl_change_kinds[kind]);
  if (also_modified > 0)
    g_string_append_printf (text, " (%u also modified)", also_modified);
  add_count (text, folded, "folded", "folded");
  return routine;
}

const char *
changes_count_project (const VmctlDiff *diff)
{
  g_autoptr (GString) text = g_string_new (NULL);
  guint held = 0;
  guint notes = 0;

  add_count (text, vmctl_diff_count_commits (diff), "commit", "commits");

  guint routine = count_changes (diff->project, text);

  VMCTL_FOREACH (VmctlChange, change, diff->project)
    {
      held += change->held && change->routine == NULL;
      notes += change->memory && !change->held;
    }
  add_count (text, diff->refs->len, "git ref moved", "git refs moved");
  add_count (text, (guint) diff->index_entries.value, "change to git's index",
             "changes to git's index");
  add_count (text, notes, "change to the agent's memory", "changes to the agent's memory");
  add_count (text, held, "change held", "changes held");
  if (text->len == 0)
    g_string_append (text, routine > 0 ? "only git's housekeeping" : "no changes");
  return g_intern_string (text->str);
}

const char *
changes_count_disk (const VmctlDiff *diff)
{
  g_autoptr (GString) text = g_string_new (NULL);
  guint routine = count_changes (diff->disk, text);

  if (routine > 0)
    g_string_append_printf (text, "%s%u routine", text->len > 0 ? ", and " : "", routine);
  return text->len > 0 ? g_intern_string (text->str) : "no changes";
}

/* What differs in a change on the disk, such as "content, mode 0644 to 4755". */
static char *
describe_differences (const VmctlChange *change)
{
  GString *text = g_string_new (NULL);
  const struct
  {
    const char *what, *old, *new;
  } values[] = {
    { "type", vmctl_file_types[change->old_type], vmctl_file_types[change->type] },
    { "target", change->old_target, change->target },
    { "mode", change->old_mode, change->mode },
    { "owner", change->old_owner, change->owner },
    { "attributes", NULL, format_words (change->attributes) },
  };

  for (GStrv what = change->what; *what != NULL; what++)
    {
      g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", *what);
      for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
        {
          if (g_str_equal (*what, values[i].what) && values[i].old != NULL)
            g_string_append_printf (text, " %s to", values[i].old);
          if (g_str_equal (*what, values[i].what) && values[i].new != NULL)
            g_string_append_printf (text, " %s", values[i].new);
        }
    }
  if (change->problem != NULL)
    g_string_append_printf (text, "%sunreadable: %s", text->len > 0 ? ", " : "", change->problem);
  return g_string_free (text, FALSE);
}

const char *
changes_describe (const VmctlChange *change)
{
  g_autoptr (GString) line = g_string_new (NULL);
  g_autofree char *differences = describe_differences (change);

  if (change->from != NULL)
    g_string_append_printf (line, "%s -> ", change->from);
  g_string_append_printf (line, "%s%s", change->path, change->type == VMCTL_FILE_FOLDER ? "/" : "");
  if (*differences != '\0')
    g_string_append_printf (line, " (%s)", differences);
  else if (change->target != NULL)
    g_string_append_printf (line, " (a link to %s)", change->target);
  if (change->carried_by != NULL && *change->carried_by != NULL)
    g_string_append_printf (line, " (%sin git: %s)", change->only_in_git ? "only " : "",
                            format_words (change->carried_by));
  if (change->held)
    g_string_append (line, " (held)");
  else if (change->digest != NULL)
    g_string_append (line, " (was held, and is applied)");
  return format_text ("%-9s%s%s%s", vmctl_change_kinds[change->change], line->str,
                      change->modified ? " (and modified)" : "",
                      change->also_by_host ? " (the host changed it too)" : "");
}

const char *
changes_shorten_id (const char *id)
{
  return format_text ("%.*s", SHORT_ID, id);
}

/* One side of a ref's move: the ref that it points at, or else its commit. */
static const char *
describe_side (const char *id, const char *target)
{
  return target != NULL ? target : changes_shorten_id (id != NULL ? id : "(none)");
}

const char *
changes_describe_repository (const char *repository)
{
  return repository != NULL ? format_text (" (in %s)", repository) : "";
}

void
changes_print_refs (const GPtrArray *refs)
{
  VMCTL_FOREACH (VmctlRefMove, ref, refs)
    output_line (
        "  %-9s%s: %s -> %s%s", "ref", ref->name, describe_side (ref->old, ref->targets.old),
        describe_side (ref->new, ref->targets.new), changes_describe_repository (ref->repository));
}

const char *
changes_describe_finding (const VmctlFinding *finding)
{
  static const char *const reaches[G_N_ELEMENTS (vmctl_reaches)] = {
    [VMCTL_REACH_PROJECT] = "",
    [VMCTL_REACH_COMMIT] = " (in git)",
    [VMCTL_REACH_KEPT] = " (kept for later sessions)",
    [VMCTL_REACH_HELD] = " (held)",
    [VMCTL_REACH_LOG] = "",
    [VMCTL_REACH_DISK] = " (on the VM's disk)",
  };
  const VmctlPlace *place = finding->places->len > 0 ? finding->places->pdata[0] : NULL;
  const char *others =
      finding->count > 1 ? format_text (" and %" G_GINT64_FORMAT " more", finding->count - 1) : "";

  return format_text ("%s risk: %s%s%s", vmctl_levels[finding->flag.level],
                      place != NULL ? format_text ("%s%s: ", place->path, others) : "",
                      finding->flag.why, reaches[place != NULL ? place->reach : finding->reach]);
}

void
changes_list_findings (const VmctlSessionVerdict *verdict)
{
  guint count = 0;

  VMCTL_FOREACH (VmctlFinding, finding, verdict->findings)
    if (finding->flag.level >= VMCTL_LEVEL_MEDIUM && ++count <= MAX_FINDINGS_IN_SUMMARY)
      output_notice ("%s", changes_describe_finding (finding));
  if (count > MAX_FINDINGS_IN_SUMMARY)
    output_notice ("and %u more; the findings in all: %s", count - MAX_FINDINGS_IN_SUMMARY,
                   format_keep (vmctl_verdict_count (verdict)));
}

const char *
changes_name_some (GStrv paths)
{
  char *first[MAX_NAMED + 1] = { NULL };
  guint count = g_strv_length (paths);

  memcpy (first, paths, MIN (count, MAX_NAMED) * sizeof *first);
  return count > MAX_NAMED
             ? format_text ("%s (and %u more)", format_words (first), count - MAX_NAMED)
             : format_words (first);
}

const char *
changes_describe_taken_back (GStrv paths)
{
  return *paths == NULL
             ? NULL
             : format_text ("the guest made held changes and took them back, so the "
                            "host never had them: %s%s",
                            changes_name_some (paths),
                            g_strv_length (paths) > MAX_NAMED ? "; the log has all" : "");
}
