/* Arranges a diff for a person. */
#include "model/overview.h"

/* A list of up to this many changes reads best in the order of its paths. */
#define SHORT_LIST 40

GPtrArray *
vmctl_diff_list_uncommitted (const VmctlDiff *diff)
{
  g_autoptr (GHashTable) in_commits = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *rest = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    VMCTL_FOREACH (VmctlChange, change, commit->changes)
      g_hash_table_insert (in_commits, (gpointer) change->path, change);
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    {
      const VmctlChange *shown = g_hash_table_lookup (in_commits, change->path);

      if (!change->committed || change->held || shown == NULL
          || vmctl_change_level (shown) < vmctl_change_level (change))
        g_ptr_array_add (rest, change);
    }
  return rest;
}

static void
free_bundle (gpointer data)
{
  VmctlBundle *bundle = data;

  g_ptr_array_unref (bundle->changes);
  g_free (bundle->name);
  g_free (bundle);
}

/* @index has the bundles of @list by name. */
static void
add_to_bundle (GPtrArray *list, GHashTable *index, const char *name, VmctlChange *change)
{
  VmctlBundle *bundle = g_hash_table_lookup (index, name);

  if (bundle == NULL)
    {
      bundle = g_memdup2 (&(VmctlBundle){ g_strdup (name), g_ptr_array_new () }, sizeof *bundle);
      g_ptr_array_add (list, bundle);
      g_hash_table_insert (index, bundle->name, bundle);
    }
  g_ptr_array_add (bundle->changes, change);
}

/* An edit is more likely the agent's own work than one of many new files is. */
static int
rank (const VmctlChange *change)
{
  return 4 * (int) vmctl_change_level (change) + 2 * change->kept
         + (change->change != VMCTL_CHANGE_ADDED);
}

static int
most_telling_first (gconstpointer a, gconstpointer b)
{
  return rank (*(VmctlChange *const *) b) - rank (*(VmctlChange *const *) a);
}

/* What a tool wrote, such as a manifest and then its lockfile, follows the agent's own edits. */
static int
distance (const VmctlChange *change)
{
  return (change->cause != NULL) + (change->packages != NULL);
}

static int
own_work_first (gconstpointer a, gconstpointer b)
{
  return distance (*(VmctlChange *const *) a) - distance (*(VmctlChange *const *) b);
}

static int
riskiest_bundle_first (gconstpointer a, gconstpointer b)
{
  return most_telling_first ((*(VmctlBundle *const *) a)->changes->pdata,
                             (*(VmctlBundle *const *) b)->changes->pdata);
}

static int
largest_first (gconstpointer a, gconstpointer b)
{
  return (int) (*(VmctlBundle *const *) b)->changes->len
         - (int) (*(VmctlBundle *const *) a)->changes->len;
}

VmctlOverview *
vmctl_overview_new (const GPtrArray *changes, gboolean is_disk)
{
  g_autoptr (GHashTable) flagged = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) folds = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) routines = g_hash_table_new (g_str_hash, g_str_equal);
  VmctlOverview overview = { g_ptr_array_new (), g_ptr_array_new_with_free_func (free_bundle),
                             g_ptr_array_new_with_free_func (free_bundle),
                             g_ptr_array_new_with_free_func (free_bundle) };

  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      gboolean is_by_the_way = !change->held && (change->ignored || change->package != NULL);
      g_autofree char *key = change->flags->len > 0 && (is_disk || is_by_the_way)
                                 ? vmctl_change_finding_key (change)
                                 : NULL;

      if (key != NULL)
        add_to_bundle (overview.flagged, flagged, key, change);
      else if (change->routine != NULL && (is_disk || change->fold == NULL))
        add_to_bundle (overview.routines, routines, change->routine, change);
      else if (change->fold != NULL)
        add_to_bundle (overview.folds, folds, change->fold, change);
      else
        g_ptr_array_add (overview.listed, change);
    }
  g_ptr_array_sort (overview.listed,
                    overview.listed->len > SHORT_LIST ? most_telling_first : own_work_first);
  VMCTL_FOREACH (VmctlBundle, bundle, overview.flagged)
    g_ptr_array_sort (bundle->changes, most_telling_first);
  g_ptr_array_sort (overview.flagged, riskiest_bundle_first);
  g_ptr_array_sort (overview.folds, largest_first);
  return g_memdup2 (&overview, sizeof overview);
}

void
vmctl_overview_free (VmctlOverview *overview)
{
  g_ptr_array_unref (overview->listed);
  g_ptr_array_unref (overview->flagged);
  g_ptr_array_unref (overview->folds);
  g_ptr_array_unref (overview->routines);
  g_free (overview);
}

/* Such as "2 added, 1 deleted". @words ends with NULL, and @counts has a number for each. */
static GString *
join_counts (const guint *counts, const char *const *words)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; words[i] != NULL; i++)
    if (counts[i] > 0)
      g_string_append_printf (text, "%s%u %s", text->len > 0 ? ", " : "", counts[i], words[i]);
  return text;
}

char *
vmctl_bundle_count (const VmctlBundle *bundle)
{
  g_autoptr (GHashTable) packages = g_hash_table_new (g_str_hash, g_str_equal);
  guint counts[G_N_ELEMENTS (vmctl_change_kinds)] = { 0 };
  gboolean is_ignored = TRUE;

  VMCTL_FOREACH (VmctlChange, change, bundle->changes)
    {
      counts[change->change]++;
      is_ignored &= change->ignored;
      if (change->package != NULL)
        g_hash_table_add (packages, (gpointer) change->package);
    }

  GString *text = join_counts (counts, vmctl_change_kinds);
  guint count = g_hash_table_size (packages);

  if (count > 0)
    g_string_append_printf (text, ", in %u package%s", count, count == 1 ? "" : "s");
  else if (is_ignored)
    g_string_append (text, ", ignored by git");
  return g_string_free (text, FALSE);
}

GPtrArray *
vmctl_bundle_list_flags (const VmctlBundle *bundle)
{
  g_autoptr (GHashTable) rules = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *flags = g_ptr_array_new ();

  for (VmctlLevel level = VMCTL_LEVEL_HIGH; level > VMCTL_LEVEL_NONE; level--)
    VMCTL_FOREACH (VmctlChange, change, bundle->changes)
      VMCTL_FOREACH (VmctlFlag, flag, change->flags)
        if (flag->level == level && g_hash_table_add (rules, (gpointer) flag->rule))
          g_ptr_array_add (flags, flag);
  return flags;
}

char *
vmctl_packages_count (const GPtrArray *packages)
{
  const char *words[G_N_ELEMENTS (vmctl_package_changes)];
  guint counts[G_N_ELEMENTS (words)] = { 0 };

  memcpy (words, vmctl_package_changes, sizeof words);
  words[VMCTL_PACKAGE_ELSEWHERE] = "fetched from elsewhere";
  VMCTL_FOREACH (VmctlPackage, package, packages)
    counts[package->change]++;

  g_autoptr (GString) text = join_counts (counts, words);

  return g_strconcat ("packages: ", text->len > 0 ? text->str : "the same", NULL);
}

char *
vmctl_package_describe (const VmctlPackage *package)
{
  GString *text = g_string_new (package->name);
  const char *old =
      g_strcmp0 (package->old_version, package->version) != 0 ? package->old_version : NULL;

  if (old != NULL)
    g_string_append_printf (text, " %s%s", old, package->version != NULL ? " to" : "");
  if (package->version != NULL)
    g_string_append_printf (text, " %s", package->version);
  if (package->source != NULL)
    g_string_append_printf (text, ", from %s", package->source);
  return g_string_free (text, FALSE);
}
