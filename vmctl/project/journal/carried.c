/* Finds the guest's content at held paths in the index entries and refs that the guest moved. */
#include "project/journal/carried.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/text.h"
#include "project/areas.h"
#include "project/git/checkouts.h"
#include "project/git/objects.h"
#include "project/git/trees.h"
#include "project/holding.h"
#include "project/layout.h"
#include "project/links.h"
#include "store/checked.h"

/* Beyond these, a repository counts as one that may carry anything. */
#define SEARCH_SECONDS 15
#define MAX_CARRIED 1024
/* Of the refs that have one version of one file, this many are named. */
#define MAX_CARRIERS 3

/* In place of a ref's name, for a version that is only kept from passing in later sessions. */
#define UNFLAGGED ""

#define STORED_PATH VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_CARRIED

/* The search of one repository. */
typedef struct
{
  VmctlWorker *worker;
  const VmctlGitNotes *notes;
  VmctlHolding *holding;
  gint64 deadline;
  GPtrArray *found;
  const VmctlRepository *repository;
  char *host;
  VmctlObjectReader *reader;
  VmctlTrees *users; /* The user's branches. */
  GHashTable *seen;  /* How often each "ID PATH" has been met. */
  GHashTable *tops;  /* By the name of the checkout, which is interned. */
  gboolean borrows;  /* Some objects lie in another repository, which no session reads. */
  gboolean is_incomplete;
} Search;

static gboolean
has_time (Search *search)
{
  gboolean is_over =
      g_get_monotonic_time () >= search->deadline || search->found->len >= MAX_CARRIED;

  search->is_incomplete |= is_over;
  return !is_over;
}

/* Gives how often @file had been met at @path before. */
static guint
meet (Search *search, const char *path, const VmctlGitFile *file)
{
  char *key = g_strconcat (vmctl_git_id_print (&file->id).text, " ", path, NULL);
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (search->seen, key));

  g_hash_table_insert (search->seen, key, GUINT_TO_POINTER (count + 1));
  return count;
}

static gboolean
is_in_repository (const char *path, gpointer data)
{
  return vmctl_git_is_named_so (path);
}

static gboolean
is_held (Search *search, const char *path, const VmctlGitFile *file)
{
  VmctlWorker *worker = search->worker;
  g_autofree char *folded = vmctl_fold_path (path);

  for (GStrv guarded = search->notes->guarded; *guarded != NULL; guarded++)
    if (vmctl_path_within (folded, *guarded))
      return !vmctl_rules_is_unheld (worker->rules, folded);
  if (vmctl_rules_is_unheld (worker->rules, folded) || vmctl_rules_is_held (worker->rules, folded))
    return !vmctl_rules_is_unheld (worker->rules, folded);

  g_autoptr (GBytes) target =
      S_ISLNK (file->mode) ? vmctl_object_read (search->reader, &file->id, "blob") : NULL;
  g_auto (GStrv) traits =
      S_ISLNK (file->mode)
          ? vmctl_link_traits (worker->share, worker->rules, path,
                               target != NULL ? g_bytes_get_data (target, NULL) : NULL,
                               is_in_repository, NULL)
          : NULL;

  return vmctl_holding_decide (search->holding, folded, traits) != VMCTL_HOLD_NONE;
}

/* Takes @content, which may be NULL. */
static gboolean
is_blob (const VmctlGitFile *file, guint32 mode, GBytes *content)
{
  g_autoptr (GBytes) taken = content;
  VmctlGitBlobs blobs = vmctl_git_blobs_of (mode, taken, file->id.size);

  return vmctl_git_mode (mode) == file->mode && vmctl_git_blobs_have (&blobs, &file->id);
}

static gboolean
has_state (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
           const VmctlGitFile *file)
{
  return is_blob (file, state->mode,
                  vmctl_worker_read_bytes (worker, entry, state, VMCTL_GIT_MAX_BLOB));
}

/* Whether the host has @file at @path, which is as @now says, or had it during the session. */
static gboolean
is_hosts (VmctlWorker *worker, const char *path, const VmctlState *now, const VmctlGitFile *file)
{
  for (const VmctlEntry *entry = vmctl_journal_find (worker->journal, path); entry != NULL;
       entry = entry->previous)
    if (has_state (worker, entry, &entry->stored.before, file))
      return TRUE;
  return is_blob (file, now->mode, vmctl_state_bytes (worker->work, path, now, VMCTL_GIT_MAX_BLOB));
}

static gboolean
is_on_branch (Search *search, const char *name, const VmctlGitFile *file)
{
  g_autoptr (GArray) versions = vmctl_trees_find (search->users, name);
  VmctlGitHex hex = vmctl_git_id_print (&file->id);

  VMCTL_FOREACH (const VmctlCarried, earlier, search->worker->share->carried)
    if (g_str_equal (earlier->id, hex.text))
      return FALSE;
  VMCTL_FOREACH_ELEMENT (const VmctlGitFile, version, versions)
    if (vmctl_git_file_equal (version, file))
      return TRUE;
  return FALSE;
}

/* @name is the path of @file in the checkout at @top. */
static void
judge (Search *search, const char *top, const char *name, const VmctlGitFile *file, const char *by)
{
  VmctlWorker *worker = search->worker;
  g_autofree char *path = vmctl_path (top, name);
  VmctlState now = { 0 };

  /* Git checks out no path that is not plain. */
  if (!(S_ISREG (file->mode) || S_ISLNK (file->mode)) || !vmctl_path_is_plain (name)
      || !is_held (search, path, file) || meet (search, path, file) >= MAX_CARRIERS
      || is_on_branch (search, name, file)
      || (vmctl_state_read (worker->work, path, &now) && is_hosts (worker, path, &now, file)))
    return;

  const VmctlEntry *held = vmctl_journal_find (worker->held->journal, path);
  VmctlGitHex hex = vmctl_git_id_print (&file->id);
  VmctlCarried carried = {
    search->host,
    path,
    hex.text,
    by,
    .is_link = S_ISLNK (file->mode),
    .is_new = now.mode == 0,
    .is_held_version = held != NULL && has_state (worker->held, held, &held->stored.after, file),
  };

  g_ptr_array_add (search->found, vmctl_carried_copy (&carried));
}

/* Goes only into the folders that no branch of the user's has as they are. */
static void
walk (Search *search, const char *top, const char *folder, const VmctlGitFile *tree, const char *by)
{
  g_autofree char *path = vmctl_path (top, folder);

  if (strlen (path) >= PATH_MAX || !has_time (search) || meet (search, path, tree) >= MAX_CARRIERS
      || (*folder != '\0' && is_on_branch (search, folder, tree)))
    return;

  g_autoptr (GBytes) entries = vmctl_object_read (search->reader, &tree->id, "tree");
  const char *name = NULL;
  VmctlGitFile file;

  /* The guest could supply a missing tree in a later session. */
  search->is_incomplete |= entries == NULL && !search->borrows;
  for (gsize at = 0; entries != NULL && has_time (search)
                     && (name = vmctl_tree_next (entries, tree->id.size, &at, &file)) != NULL;)
    {
      g_autofree char *inner = g_strconcat (folder, *folder != '\0' ? "/" : "", name, NULL);

      (S_ISDIR (file.mode) ? walk : judge) (search, top, inner, &file, by);
    }
}

/* A repository with no shared checkout is judged as if the project were one. */
static const char *
find_top (Search *search, const char *name)
{
  const char *checkout = vmctl_git_beside (name, "");
  g_autofree char *git_folder = g_strconcat (search->repository->folder, "/", checkout, NULL);
  VmctlCheckouts checkouts = VMCTL_CHECKOUTS (search->worker->share, VMCTL_JAIL_WORK);

  if (!g_hash_table_contains (search->tops, checkout))
    {
      git_folder[strlen (git_folder) - 1] = '\0';

      char *top = vmctl_checkouts_find_top (&checkouts, git_folder);

      g_hash_table_insert (search->tops, (gpointer) checkout,
                           top != NULL ? top : g_strdup (VMCTL_AREA_PROJECT));
    }
  return g_hash_table_lookup (search->tops, checkout);
}

static void
search_index_entry (Search *search, const VmctlGitMove *move)
{
  VmctlGitStage stage;

  for (const char *value = move->new; vmctl_git_next_stage (&value, &stage);)
    {
      VmctlGitFile file = { vmctl_git_mode (stage.mode), vmctl_git_id_parse (stage.id) };
      g_autofree char *start = g_strdup_printf ("%o %s ", stage.mode, stage.id);

      /* The user may have staged the same, and the guest changed only the entry's flags. */
      if (!(stage.flags & VMCTL_GIT_INTENDED)
          && (move->old == NULL || strstr (move->old, start) == NULL))
        judge (search, find_top (search, move->name), vmctl_git_indexed_path (move->name), &file,
               "index");
    }
}

static void
search_commit (Search *search, const char *name, VmctlGitId id, const char *by)
{
  VmctlGitFile tree;

  if (!vmctl_object_find_tree (search->reader, id, &tree))
    search->is_incomplete |= !search->borrows;
  else if (tree.mode != 0)
    walk (search, find_top (search, name), "", &tree, by);
}

/* An entry of the stash has the index and the untracked files as its further parents. */
static void
search_stash_parents (Search *search, const char *name, VmctlGitId id)
{
  static const char label[] = "\nparent ";
  g_autoptr (GBytes) commit = vmctl_object_read (search->reader, &id, "commit");
  const char *text = commit != NULL ? g_bytes_get_data (commit, NULL) : NULL;
  const char *line = text != NULL ? strchr (text, '\n') : NULL;

  for (int i = 0; i < 3 && line != NULL && g_str_has_prefix (line, label); i++)
    {
      if (i > 0)
        search_commit (search, name, vmctl_git_id_parse (line + strlen (label)),
                       VMCTL_GIT_STASH_REF);
      line = strchr (line + 1, '\n');
    }
}

/* Where the ref that @move is about now leads, unless that is by way of another ref. */
static const char *
new_tip (const VmctlGitMove *move)
{
  return vmctl_git_indexed_path (move->name) == NULL
                 && move->new != move->old &&vmctl_git_id_parse (move->new).size != 0
             ? move->new
             : NULL;
}

/* The user's branches, and what the user had fetched where the guest has fetched more. */
static GPtrArray *
list_users_tips (Search *search)
{
  GPtrArray *tips = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  VMCTL_FOREACH (const VmctlBranchTips, noted, search->notes->branches)
    for (GStrv commit = noted->commits;
         *commit != NULL && g_str_equal (noted->repository, search->host); commit++)
      g_ptr_array_add (tips, (gpointer) g_intern_string (*commit));
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    if (vmctl_git_is_remote (move->name))
      vmctl_git_add_ids (move->name, move->old, tips, NULL);
  return tips;
}

/* The guest's new tips that are commits of the user's own history, such as one that it tagged. */
static GHashTable *
list_old_commits (Search *search, VmctlGit *git, const GPtrArray *users)
{
  g_autoptr (GPtrArray) tips = g_ptr_array_new ();
  GHashTable *old = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    if (new_tip (move) != NULL && users->len > 0)
      g_ptr_array_add (tips, (gpointer) move->new);

  g_autoptr (GHashTable) commits = vmctl_git_look_up (git, tips, "^{commit}");
  g_autoptr (GString) lines = vmctl_git_list_unheld (git, tips, users, NULL);
  g_autoptr (GHashTable) unheld = g_hash_table_new (g_str_hash, g_str_equal);
  char *line = NULL;

  for (gsize at = 0; lines != NULL && (line = vmctl_git_next (lines, &at, '\n')) != NULL;)
    {
      line[strcspn (line, " ")] = '\0';
      g_hash_table_add (unheld, line);
    }
  VMCTL_FOREACH_PAIR (tip, commit, commits)
    if (lines != NULL && !g_hash_table_contains (unheld, commit))
      g_hash_table_add (old, tip);
  return old;
}

static void
search_moves (Search *search, VmctlGit *git)
{
  g_autoptr (GPtrArray) tips = list_users_tips (search);
  g_autoptr (VmctlObjectReader) reader = vmctl_object_reader_new (git);
  g_autoptr (VmctlTrees) users = vmctl_trees_new (
      reader, tips->len > 0 ? (const char *const *) tips->pdata : (const char *const[]){ NULL });
  g_autoptr (GHashTable) old = list_old_commits (search, git, tips);

  search->reader = reader;
  search->users = users;
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    if (vmctl_git_indexed_path (move->name) != NULL && has_time (search))
      search_index_entry (search, move);
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    {
      if (new_tip (move) == NULL || g_hash_table_contains (old, move->new) || !has_time (search))
        continue;
      search_commit (search, move->name, vmctl_git_id_parse (move->new),
                     vmctl_git_ref_name (move->name));
      if (g_str_equal (vmctl_git_ref_name (move->name), VMCTL_GIT_STASH_REF))
        search_stash_parents (search, move->name, vmctl_git_id_parse (move->new));
    }
  /* An earlier guest may have made the old commit, and then covered it with a harmless one. */
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    if (new_tip (move) != NULL && g_hash_table_contains (old, move->new)
        && (g_str_has_prefix (move->name, "refs/heads/") || g_str_has_suffix (move->name, "HEAD")))
      search_commit (search, move->name, vmctl_git_id_parse (move->new), UNFLAGGED);
}

static void
search_repository (Search search, const VmctlRepository *repository)
{
  g_autofree char *host = vmctl_share_to_host (search.worker->share, repository->folder);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) tops = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (VmctlGit) git = repository->moves->len > 0 && has_time (&search)
                                 ? vmctl_git_new (VMCTL_JAIL_WORK, repository->folder, NULL)
                                 : NULL;

  search.repository = repository;
  search.host = host;
  search.seen = seen;
  search.tops = tops;
  search.is_incomplete |= repository->unknown != 0 || (repository->moves->len > 0 && git == NULL);
  if (git != NULL)
    {
      git->max_seconds = SEARCH_SECONDS;
      search.borrows = git->borrows;
      search_moves (&search, git);
    }
  if (search.is_incomplete)
    g_ptr_array_add (search.found,
                     vmctl_carried_copy (&(VmctlCarried){ host, repository->folder, "", "" }));
}

/* NULL if the journal has no such file. */
static gpointer
load (VmctlWorker *worker, const VmctlType *type, const char *name)
{
  g_autofree char *path = vmctl_path (VMCTL_JAIL_JOURNAL, name);
  gboolean exists = access (path, F_OK) == 0;
  gpointer value = exists ? vmctl_value_load_checked (type, path, NULL) : NULL;

  if (exists && value == NULL)
    vmctl_worker_note_damage (worker, name);
  return value;
}

static GPtrArray *
find_all (VmctlWorker *worker)
{
  GPtrArray *found = vmctl_list_new (&vmctl_carried_type);
  g_autoptr (VmctlHolding) holding = vmctl_holding_new (worker->share);
  g_autoptr (VmctlGitNotes) notes = load (worker, &vmctl_git_notes_type, VMCTL_JOURNAL_GIT_NOTES);

  if (notes == NULL)
    notes = vmctl_git_notes_new ();

  Search search = { worker, notes, holding, vmctl_deadline (SEARCH_SECONDS), found };

  /* A session with no such rules is one of a release that held nothing. */
  VMCTL_FOREACH (const VmctlRepository, repository, worker->repositories)
    if (worker->share->hold_rules->len > 0 && vmctl_repository_has_new_values (repository))
      search_repository (search, repository);
  return found;
}

static GPtrArray *
list_all (VmctlWorker *worker)
{
  if (access (VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_SEALED, F_OK) < 0)
    return find_all (worker);

  g_autoptr (VmctlCarriedList) stored =
      load (worker, &vmctl_carried_list_type, VMCTL_JOURNAL_CARRIED);

  return stored != NULL ? g_ptr_array_ref (stored->files) : g_ptr_array_new ();
}

GHashTable *
vmctl_carried_load (VmctlWorker *worker)
{
  g_autoptr (GPtrArray) all = list_all (worker);
  GHashTable *by_path =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  VMCTL_FOREACH (const VmctlCarried, one, all)
    {
      if (*one->id != '\0' && g_str_equal (one->by, UNFLAGGED))
        continue;
      if (!g_hash_table_contains (by_path, one->path))
        g_hash_table_insert (by_path, g_strdup (one->path), vmctl_list_new (&vmctl_carried_type));
      g_ptr_array_add (g_hash_table_lookup (by_path, one->path), vmctl_carried_copy (one));
    }
  return by_path;
}

static void
describe (VmctlCommits *commits, const GPtrArray *versions, VmctlChange *change)
{
  gboolean is_known = *((const VmctlCarried *) versions->pdata[0])->id != '\0';
  gboolean is_brought = g_strv_contains ((const char *const *) change->traits, VMCTL_TRAIT_BROUGHT);
  gboolean is_own = FALSE;

  VMCTL_FOREACH (const VmctlCarried, version, versions)
    is_own |=
        !(is_brought && version->is_held_version) && !vmctl_commits_is_fetched (commits, version);
  if (is_own || change->only_in_git)
    vmctl_strv_add (&change->traits, is_own ? VMCTL_TRAIT_CARRIED_OWN : VMCTL_TRAIT_BROUGHT);
  vmctl_strv_add (&change->traits, is_known ? "carried" : "carried-unknown");
  VMCTL_FOREACH (const VmctlCarried, version, versions)
    if (is_known && !g_strv_contains ((const char *const *) change->carried_by, version->by))
      vmctl_strv_add (&change->carried_by, version->by);
}

void
vmctl_carried_mark (VmctlWorker *worker, VmctlCommits *commits, GHashTable *carried,
                    const char *path, VmctlChange *change)
{
  const GPtrArray *versions = g_hash_table_lookup (carried, path);
  const VmctlEntry *held = versions != NULL && worker->held != NULL
                               ? vmctl_journal_find (worker->held->journal, path)
                               : NULL;

  /* Where a path has a held change too, that one is marked. */
  if (versions == NULL
      || (held != NULL && !vmctl_state_untouched (&held->stored.before, &held->stored.after)))
    return;
  describe (commits, versions, change);
  g_hash_table_remove (carried, path);
}

void
vmctl_carried_print_rest (VmctlWorker *worker, VmctlCommits *commits, GHashTable *carried)
{
  g_autoptr (GList) paths = g_list_sort (g_hash_table_get_keys (carried), (GCompareFunc) strcmp);

  for (const GList *path = paths; path != NULL; path = path->next)
    {
      const GPtrArray *versions = g_hash_table_lookup (carried, path->data);
      const VmctlCarried *first = versions->pdata[0];
      g_autoptr (VmctlChange) change = vmctl_change_new ();

      change->path = vmctl_share_show_path (worker->share, first->path);
      change->change = first->is_new ? VMCTL_CHANGE_ADDED : VMCTL_CHANGE_MODIFIED;
      change->type = *first->id == '\0' ? VMCTL_FILE_FOLDER
                     : first->is_link   ? VMCTL_FILE_LINK
                                        : VMCTL_FILE_REGULAR;
      change->only_in_git = TRUE;
      if (change->type == VMCTL_FILE_FOLDER)
        vmctl_strv_add (&change->traits, "folder");
      describe (commits, versions, change);
      vmctl_worker_print (VMCTL_LINE_CHANGE, change);
    }
}

gboolean
vmctl_carried_save (VmctlWorker *worker, GError **error)
{
  g_autoptr (GPtrArray) found = find_all (worker);

  return found->len == 0
         || vmctl_value_save_checked (&vmctl_carried_list_type, &(VmctlCarriedList){ found },
                                      STORED_PATH, NULL, error);
}
