/* Deals with the commits that a run would leave on no branch. The user's get a new branch, as do
 * those of a review whose own branches can't be moved. Any others are only named in the result. */
#include "project/git/merge.h"
#include "project/git/objects.h"

#define HEADS "refs/heads/"
#define TAGS "refs/tags/"

typedef enum
{
  NAMED,       /* Dropping the commit is what the user asked for. */
  SAVES_USERS, /* Gets a branch if it reaches a commit of the user's that nothing else does. */
  SAVES_ANY,
} Care;

typedef struct
{
  const char *name;
  const char *id;
  Care care;
} Risk;

static void
add_risk (GArray *risks, const char *name, const char *value, Care care)
{
  if (value != NULL && *value != '\0' && vmctl_git_target (value) == NULL
      && vmctl_git_indexed_path (name) == NULL && !vmctl_git_is_remote (name))
    g_array_append_vals (risks, &(Risk){ name, g_intern_string (value), care }, 1);
}

static GArray *
list_risks (VmctlMerge *merge, gboolean is_apply)
{
  GArray *risks = g_array_new (FALSE, FALSE, sizeof (Risk));

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    if (merge->conflicts->len == 0)
      add_risk (risks, step->name, step->old,
                step->old != step->middle ? SAVES_ANY
                : merge->undo             ? SAVES_USERS
                                          : NAMED);
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->mended)
    add_risk (risks, move->name, move->old, SAVES_USERS);
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->repository->moves)
    {
      g_auto (GStrv) between =
          g_strsplit (merge->undo && move->between != NULL ? move->between : "", "\n", -1);

      if (g_str_equal (move->name, VMCTL_GIT_STASH_REF))
        continue;
      for (GStrv value = between; *value != NULL; value++)
        add_risk (risks, move->name, *value, SAVES_USERS);
      if (is_apply && merge->conflicts->len > 0)
        add_risk (risks, move->name, move->new, SAVES_ANY);
    }
  return risks;
}

/* Git writes each new commit to a file of its own, so the journal has an entry for each of the
 * guest's. */
static gboolean
is_guests (const VmctlMerge *merge, const char *commit)
{
  g_autofree char *path =
      g_strdup_printf ("%s/objects/%.2s/%s", merge->repository->folder, commit, commit + 2);
  const VmctlEntry *entry = vmctl_journal_find (merge->worker->journal, path);

  return entry != NULL && entry->first->stored.before.mode == 0;
}

/* The commits that @tips reach and @holders don't; with @only_users, those of them that are the
 * user's or build on one. Each has a value if it is the parent of another. NULL if git can't
 * tell. */
static GHashTable *
find_unheld (VmctlMerge *merge, const GPtrArray *tips, const GPtrArray *holders,
             gboolean only_users)
{
  g_autoptr (GString) output = vmctl_git_list_unheld (merge->git, tips, holders, NULL);
  GHashTable *commits = output != NULL ? g_hash_table_new (NULL, NULL) : NULL;
  const char *line = NULL;

  for (gsize at = 0; output != NULL && (line = vmctl_git_next (output, &at, '\n')) != NULL;)
    {
      g_auto (GStrv) ids = g_strsplit (line, " ", -1);
      gboolean counts = strlen (line) > 2 && (!only_users || !is_guests (merge, ids[0]));

      for (GStrv parent = ids + 1; *ids != NULL && *parent != NULL; parent++)
        if (g_hash_table_contains (commits, g_intern_string (*parent)))
          {
            g_hash_table_insert (commits, (gpointer) g_intern_string (*parent), commits);
            counts = TRUE;
          }
      if (counts)
        g_hash_table_insert (commits, (gpointer) g_intern_string (ids[0]), NULL);
    }
  return commits;
}

static const char *
name_branch (const VmctlMerge *merge, const char *ref, GHashTable *taken)
{
  const char *local = vmctl_git_local_name (ref);
  g_autofree char *label =
      g_strdelimit (g_strdup (g_str_has_prefix (local, VMCTL_GIT_STASH_PREFIX) ? "stash"
                              : g_str_has_prefix (local, HEADS)   ? local + strlen (HEADS)
                              : g_str_has_prefix (local, "refs/") ? local + strlen ("refs/")
                                                                  : local),
                    "/", '-');
  const char *session = merge->worker->request->restore.session;

  for (guint number = 1;; number++)
    {
      g_autofree char *name =
          number == 1 ? g_strdup_printf (HEADS "vmctl-%s-%.160s", session, label)
                      : g_strdup_printf (HEADS "vmctl-%s-%.160s-%u", session, label, number);

      if (!g_hash_table_contains (merge->now, name) && !g_hash_table_contains (merge->after, name)
          && g_hash_table_add (taken, (gpointer) g_intern_string (name)))
        return g_intern_string (name);
    }
}

static void
name_dropped (VmctlMerge *merge, const GArray *risks, const GPtrArray *tips, GHashTable *commits,
              const GPtrArray *holders)
{
  g_autoptr (GHashTable) unheld = find_unheld (merge, tips, holders, FALSE);

  VMCTL_FOREACH_ELEMENT (const Risk, risk, risks)
    {
      const char *commit = g_hash_table_lookup (commits, risk->id);
      VmctlTip tip = { vmctl_git_ref_name (risk->name), commit };

      if (commit != NULL && (unheld == NULL || g_hash_table_remove (unheld, commit)))
        g_array_append_val (merge->dropped, tip);
    }
}

void
vmctl_merge_rescue (VmctlMerge *merge)
{
  gboolean is_apply = merge->worker->share->mode == VMCTL_SHARE_REVIEW && !merge->undo;
  g_autoptr (GArray) risks = list_risks (merge, is_apply);
  g_autoptr (GPtrArray) tips = g_ptr_array_new ();

  VMCTL_FOREACH_ELEMENT (Risk, risk, risks)
    g_ptr_array_add (tips, (gpointer) risk->id);
  if (tips->len == 0)
    return;

  g_autoptr (GHashTable) commits = vmctl_git_look_up (merge->git, tips, "^{commit}");
  g_autoptr (GPtrArray) holders =
      vmctl_git_list_tips (merge->conflicts->len > 0 ? merge->now : merge->after);
  g_autoptr (GPtrArray) with_remotes = g_ptr_array_copy (holders, NULL, NULL);
  g_autoptr (GHashTable) unheld = find_unheld (merge, tips, holders, FALSE);

  /* In a dry run, the review's commits have not reached the repository. */
  VMCTL_FOREACH_ELEMENT (const Risk, risk, risks)
    if (is_apply && unheld != NULL && merge->worker->request->restore.dry_run
        && !g_hash_table_contains (commits, risk->id) && !g_str_has_prefix (risk->name, TAGS))
      {
        g_hash_table_add (commits, (gpointer) risk->id);
        g_hash_table_insert (unheld, (gpointer) risk->id, NULL);
      }
  if (unheld != NULL && g_hash_table_size (unheld) == 0)
    return;
  /* Commits that came from a remote are safe there, so remote branches count as holders. */
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, merge->repository->moves)
    if (vmctl_git_is_remote (move->name))
      vmctl_git_add_ids ("HEAD", move->new, with_remotes, NULL);

  g_autoptr (GHashTable) users = find_unheld (merge, tips, with_remotes, TRUE);
  g_autoptr (GHashTable) saved = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);

  VMCTL_FOREACH_ELEMENT (const Risk, risk, risks)
    {
      const char *commit = g_hash_table_lookup (commits, risk->id);
      GHashTable *needy = risk->care == SAVES_ANY ? unheld : users;

      /* Every tip of a review gets a branch, so a tag in the history of one needs none. */
      if (is_apply && merge->conflicts->len > 0 && unheld != NULL
          && g_str_has_prefix (risk->name, TAGS) && g_hash_table_lookup (unheld, commit) != NULL)
        continue;
      if (commit == NULL || risk->care == NAMED
          || (needy != NULL ? !g_hash_table_contains (needy, commit) : is_guests (merge, commit))
          || !g_hash_table_add (saved, (gpointer) commit))
        continue;
      g_array_append_vals (merge->branches,
                           &(VmctlTip){ name_branch (merge, risk->name, taken), commit }, 1);
      g_ptr_array_add (holders, (gpointer) commit);
    }
  if (merge->conflicts->len == 0)
    name_dropped (merge, risks, tips, commits, holders);
}
