/* Adds the flags of a diff up to findings, one for each cause. */
#include "model/overview.h"

#define MAX_PLACES 1000
#define MAX_FURTHER_FLAGS 100

typedef struct
{
  GPtrArray *findings;
  GHashTable *by_key;
  GHashTable *by_path; /* The first finding of each path in the project or in a commit. */
} Finder;

/* What explains a change may be forged, so a cause never stands for a high flag. */
static const char *
find_cause (const VmctlChange *change)
{
  return vmctl_change_level (change) < VMCTL_LEVEL_HIGH ? change->cause : NULL;
}

char *
vmctl_change_finding_key (const VmctlChange *change)
{
  const char *cause = find_cause (change);

  return cause != NULL ? g_strconcat ("cause ", cause, NULL)
                       : g_strconcat ("rule ", ((VmctlFlag *) change->flags->pdata[0])->rule, NULL);
}

static gboolean
has_same_reason (gconstpointer a, gconstpointer b)
{
  return g_str_equal (((const VmctlFlag *) a)->why, ((const VmctlFlag *) b)->why);
}

static void
add_flag (VmctlFinding *finding, const VmctlFlag *flag)
{
  if (has_same_reason (&finding->flag, flag)
      || g_ptr_array_find_with_equal_func (finding->also, flag, has_same_reason, NULL)
      || (finding->also->len >= MAX_FURTHER_FLAGS && flag->level <= finding->flag.level))
    return;

  VmctlFlag *further = vmctl_flag_copy (flag);

  if (flag->level > finding->flag.level)
    {
      VmctlFlag highest = *further;

      *further = finding->flag;
      finding->flag = highest;
    }
  g_ptr_array_add (finding->also, further);
}

/* Takes @key. */
static VmctlFinding *
ensure_finding (Finder *finder, char *key, VmctlFinding first)
{
  VmctlFinding *finding = g_hash_table_lookup (finder->by_key, key);

  if (finding == NULL)
    g_ptr_array_add (finder->findings, finding = vmctl_finding_copy (&first));
  g_hash_table_insert (finder->by_key, key, finding);
  return finding;
}

static void
add_change (Finder *finder, const VmctlChange *change, VmctlReach reach, const char *commit)
{
  if (change->flags->len == 0)
    return;

  gboolean is_disk = reach == VMCTL_REACH_DISK || reach == VMCTL_REACH_KEPT;
  VmctlFinding *finding = is_disk ? NULL : g_hash_table_lookup (finder->by_path, change->path);

  /* A file that was written and then committed is one cause. */
  if (finding == NULL || finding->flag.level < vmctl_change_level (change))
    {
      g_autofree char *key = vmctl_change_finding_key (change);

      finding = ensure_finding (
          finder, g_strconcat (is_disk ? "disk " : "project ", key, NULL),
          (VmctlFinding){ *(VmctlFlag *) change->flags->pdata[0], reach, find_cause (change) });
      if (finding->count++ < MAX_PLACES)
        g_ptr_array_add (finding->places,
                         vmctl_place_copy (&(VmctlPlace){ reach, change->path, commit }));
      if (!is_disk)
        g_hash_table_insert (finder->by_path, (gpointer) change->path, finding);
    }
  finding->reach = MIN (finding->reach, reach);
  VMCTL_FOREACH (VmctlFlag, flag, change->flags)
    add_flag (finding, flag);
}

/* The ways of going about one technique, such as T1552.001 and T1552.005, are one cause. */
static char *
make_log_key (const VmctlFlag *flag)
{
  return flag->technique != NULL ? g_strdup_printf (
             "technique %.*s", (int) strcspn (flag->technique, "."), flag->technique)
                                 : g_strconcat ("log ", flag->rule, NULL);
}

static void
add_from_log (Finder *finder, const VmctlFlag *flag)
{
  VmctlFinding *finding =
      flag->path != NULL ? g_hash_table_lookup (finder->by_path, flag->path) : NULL;

  if (finding == NULL)
    finding =
        ensure_finding (finder, make_log_key (flag), (VmctlFinding){ *flag, VMCTL_REACH_LOG });
  add_flag (finding, flag);
}

static int
most_pressing_first (gconstpointer a, gconstpointer b)
{
  const VmctlFinding *one = *(VmctlFinding *const *) a;
  const VmctlFinding *other = *(VmctlFinding *const *) b;

  return one->flag.level != other->flag.level ? (int) other->flag.level - (int) one->flag.level
                                              : (int) one->reach - (int) other->reach;
}

void
vmctl_diff_find (VmctlDiff *diff)
{
  g_autoptr (GHashTable) by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) by_path = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *findings = diff->verdict.findings;
  Finder finder = { findings, by_key, by_path };

  g_ptr_array_set_size (findings, 0);
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (!change->only_in_git)
      add_change (&finder, change, change->held ? VMCTL_REACH_HELD : VMCTL_REACH_PROJECT, NULL);
  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    VMCTL_FOREACH (VmctlChange, change, commit->changes)
      add_change (&finder, change, VMCTL_REACH_COMMIT, commit->id);
  /* A commit tells more of such a file, so this only adds to what that found. */
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    if (change->only_in_git)
      add_change (&finder, change, VMCTL_REACH_COMMIT, NULL);
  if (diff->disk != NULL)
    VMCTL_FOREACH (VmctlChange, change, diff->disk)
      add_change (&finder, change, change->kept ? VMCTL_REACH_KEPT : VMCTL_REACH_DISK, NULL);
  if (diff->flags != NULL)
    VMCTL_FOREACH (VmctlFlag, flag, diff->flags)
      add_from_log (&finder, flag);
  g_ptr_array_sort (findings, most_pressing_first);
  diff->verdict.level =
      findings->len > 0 ? ((VmctlFinding *) findings->pdata[0])->flag.level : VMCTL_LEVEL_NONE;
}

guint
vmctl_verdict_count_level (const VmctlSessionVerdict *verdict, VmctlLevel level)
{
  guint count = 0;

  VMCTL_FOREACH (VmctlFinding, finding, verdict->findings)
    count += finding->flag.level == level;
  return count;
}

char *
vmctl_verdict_count (const VmctlSessionVerdict *verdict)
{
  GString *text = g_string_new (verdict->findings->len > 0 ? "" : "none");

  for (VmctlLevel level = VMCTL_LEVEL_HIGH; level > VMCTL_LEVEL_NONE; level--)
    {
      guint count = vmctl_verdict_count_level (verdict, level);

      if (count > 0)
        g_string_append_printf (text, "%s%u %s", text->len > 0 ? ", " : "", count,
                                vmctl_levels[level]);
    }
  return g_string_free (text, FALSE);
}

GPtrArray *
vmctl_verdict_list_circumstances (const VmctlSessionVerdict *verdict)
{
  const char *const labels[] = { "Loosened", "Rules", "Not examined" };
  const GStrv lists[] = { verdict->loosened, verdict->changed_rules, verdict->unexamined };
  GPtrArray *all = g_ptr_array_new_with_free_func (g_free);

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (GStrv sentence = lists[i]; *sentence != NULL; sentence++)
      if (i == 0 || !g_strv_contains ((const char *const *) verdict->loosened, *sentence))
        g_ptr_array_add (all, g_memdup2 (&(VmctlCircumstance){ labels[i], *sentence },
                                         sizeof (VmctlCircumstance)));
  return all;
}
