/* Flags a project's changes by the rules, and weighs in what git says of where they came from. */
#include "project/flagging.h"

#include "base/program.h"
#include "model/journal.h"
#include "project/loops.h"

#define BROUGHT_CAUSE "fetching or checking out commits"
/* After this many entries for fetched commits, as a clone's old tags make, an entry has only the
 * changes that are flagged medium or high. */
#define MAX_FULL_ENTRIES 5

/* Newly ignored files are shown while a fold has at most the first number of them, and all such
 * folds below one of the project's top folders at most the second. */
#define MAX_SHOWN_IN_FOLD 20
#define MAX_SHOWN_IN_TOP 100

static gboolean
has_trait (const VmctlChange *change, const char *trait)
{
  return g_strv_contains ((const char *const *) change->traits, trait);
}

/* Any real project has editor settings and hooks, so those that come with commits from elsewhere
 * are one medium finding. Content that is plainly hostile stays high. */
static void
flag_brought (VmctlRisks *risks, VmctlChange *change)
{
  guint hostile = 0;

  vmctl_risks_flag (risks, change);
  for (guint i = 0; i < change->flags->len; i++)
    {
      VmctlFlag *flag = change->flags->pdata[i];

      if (g_strv_contains (VMCTL_ARGV ("reverse-shell", "hostile-install-script"), flag->rule)
          && flag->level == VMCTL_LEVEL_HIGH)
        g_ptr_array_insert (change->flags, (int) hostile++,
                            g_ptr_array_steal_index (change->flags, i));
      else
        flag->level = MIN (flag->level, VMCTL_LEVEL_MEDIUM);
    }
  if (change->flags->len == 0)
    return;
  g_free ((char *) change->cause);
  change->cause = g_strdup (BROUGHT_CAUSE);
}

/* Where the guest has only committed the user's own file, as `git add -A` or a stash does, the one
 * new risk is that a push publishes a token in it. */
static void
flag_committed (VmctlRisks *risks, const VmctlCommit *commit, VmctlChange *change)
{
  gboolean is_users = has_trait (change, VMCTL_TRAIT_USERS_VERSION);

  (commit->fetched > 0 ? flag_brought : vmctl_risks_flag) (risks, change);
  for (guint i = change->flags->len; is_users && i > 0; i--)
    if (!g_str_equal (((VmctlFlag *) change->flags->pdata[i - 1])->rule, "new-token"))
      g_ptr_array_remove_index (change->flags, i - 1);
}

GPtrArray *
vmctl_flagging_flag_commits (VmctlRisks *risks, const GPtrArray *commits)
{
  GPtrArray *shown = vmctl_list_new (&vmctl_commit_type);
  guint entries = 0;

  VMCTL_FOREACH (const VmctlCommit, commit, commits)
    {
      g_autoptr (GPtrArray) changes = g_ptr_array_new ();
      gboolean is_full = commit->fetched == 0 || entries < MAX_FULL_ENTRIES;
      gboolean is_shown = commit->fetched == 0;
      VmctlCommit kept = *commit;

      VMCTL_FOREACH (VmctlChange, change, commit->changes)
        {
          flag_committed (risks, commit, change);
          if (!is_full && vmctl_change_level (change) < VMCTL_LEVEL_MEDIUM)
            continue;
          g_ptr_array_add (changes, change);
          is_shown |= change->flags->len > 0;
        }
      kept.changes = changes;
      entries += is_shown && commit->fetched > 0;
      if (is_shown)
        g_ptr_array_add (shown, vmctl_commit_copy (&kept));
    }
  return shown;
}

/* Takes @key. Gives the count after adding @more. */
static guint
count (GHashTable *counts, char *key, guint more)
{
  guint sum = GPOINTER_TO_UINT (g_hash_table_lookup (counts, key)) + more;

  g_hash_table_insert (counts, key, GUINT_TO_POINTER (sum));
  return sum;
}

static char *
top_of (const char *fold)
{
  return g_strndup (fold, strcspn (fold, "/"));
}

/* Whether the change is to a .gitignore that git reads, since no folder above it is ignored. */
static gboolean
is_ignoring (const VmctlChange *change)
{
  const char *folder = g_str_equal (change->fold, "./") ? "" : change->fold;

  return g_str_has_prefix (change->path, folder)
         && g_str_equal (change->path + strlen (folder), ".gitignore");
}

/* What a package manager or a build tool has filled stays folded, whoever ignores it. */
static void
unfold_hidden (GPtrArray *changes)
{
  g_autoptr (GHashTable) in_fold = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) in_top = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) hidden = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      if (change->fold == NULL || has_trait (change, "dependency") || has_trait (change, "output"))
        continue;
      if (is_ignoring (change))
        g_clear_pointer ((char **) &change->fold, g_free);
      else if (has_trait (change, "newly-ignored"))
        {
          count (in_fold, g_strdup (change->fold), 1);
          g_ptr_array_add (hidden, change);
        }
    }
  VMCTL_FOREACH_PAIR (fold, size, in_fold)
    if (GPOINTER_TO_UINT (size) <= MAX_SHOWN_IN_FOLD)
      count (in_top, top_of (fold), GPOINTER_TO_UINT (size));
  VMCTL_FOREACH (VmctlChange, change, hidden)
    if (count (in_fold, g_strdup (change->fold), 0) <= MAX_SHOWN_IN_FOLD
        && count (in_top, top_of (change->fold), 0) <= MAX_SHOWN_IN_TOP)
      g_clear_pointer ((char **) &change->fold, g_free);
}

/* No tool goes by a note's name, and the agent acts on its prose as a shell does on code. So the
 * rules see a name that none of them knows, and judge the content alone. */
static void
flag_note (VmctlRisks *risks, VmctlChange *change)
{
  const char *path = change->path;
  const char *from = change->from;

  change->path = VMCTL_MEMORY_PREFIX "note";
  change->from = from != NULL ? change->path : NULL;
  vmctl_risks_flag (risks, change);
  change->path = path;
  change->from = from;
}

void
vmctl_flagging_flag_changes (VmctlRisks *risks, GPtrArray *changes)
{
  unfold_hidden (changes);
  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->memory && !change->held)
      flag_note (risks, change);
    else if (has_trait (change, VMCTL_TRAIT_BROUGHT)
             && !has_trait (change, VMCTL_TRAIT_CARRIED_OWN))
      flag_brought (risks, change);
    else
      vmctl_risks_flag (risks, change);
}
