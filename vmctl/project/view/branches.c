/* Notes the tips of the user's branches, and tells whether one of them has a held file's content.
 */
#include "project/view/branches.h"

#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/git/checkouts.h"
#include "project/git/files.h"
#include "project/git/trees.h"
#include "project/layout.h"
#include "store/checked.h"

/* The guest waits while git runs. */
#define GIT_SECONDS 30
#define BRANCHES "refs/heads/"
/* What HEAD's file says where the refs are kept in tables. */
#define IN_TABLES "ref: " BRANCHES ".invalid"

typedef struct
{
  char *folder;
  char *host; /* The same as a path of the host's. */
  VmctlGit *git;
  VmctlObjectReader *reader; /* NULL until git is needed. */
  gboolean is_noted;
  VmctlTrees *trees; /* NULL if no branch counts. */
} Repository;

struct VmctlBranches
{
  VmctlGuard *guard;
  VmctlCheckouts checkouts;
  GHashTable *repositories; /* By folded folder. */
  Repository *last_read;
  VmctlGitNotes *notes;
  guint guarded; /* How many paths the guard knew when the notes were saved. */
};

VmctlBranches *
vmctl_branches_new (VmctlGuard *guard)
{
  VmctlBranches branches = { guard, VMCTL_CHECKOUTS (guard->share, VMCTL_JAIL_WORK),
                             g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                             .notes = vmctl_git_notes_new () };

  return g_memdup2 (&branches, sizeof branches);
}

static Repository *
find_repository (VmctlBranches *branches, const char *folder)
{
  g_autofree char *folded = vmctl_fold_path (folder);
  Repository *repository = g_hash_table_lookup (branches->repositories, folded);

  if (repository != NULL)
    return repository;
  repository = g_new0 (Repository, 1);
  repository->folder = g_strdup (folder);
  repository->host = vmctl_share_to_host (branches->guard->share, folder);
  g_hash_table_insert (branches->repositories, g_steal_pointer (&folded), repository);
  return repository;
}

/* Call before each use of the reader. Only one git at a time stays running. */
static gboolean
turn_to (VmctlBranches *branches, Repository *repository)
{
  if (repository->git == NULL
      && (repository->git = vmctl_git_new (VMCTL_JAIL_WORK, repository->folder, NULL)) == NULL)
    return FALSE;
  repository->git->max_seconds = GIT_SECONDS;
  if (repository->reader == NULL)
    repository->reader = vmctl_object_reader_new (repository->git);
  if (branches->last_read != NULL && branches->last_read != repository)
    vmctl_object_reader_rest (branches->last_read->reader);
  branches->last_read = repository;
  return TRUE;
}

static void
add_printed (const Repository *repository, const char *folder, const char *const *arguments,
             GHashTable *tips)
{
  g_autofree char *dir = vmctl_path (VMCTL_JAIL_WORK, folder);
  g_autoptr (GString) output = vmctl_git_run (repository->git, dir, NULL, arguments, NULL);
  const char *id = NULL;

  for (gsize at = 0; output != NULL && (id = vmctl_git_next (output, &at, '\n')) != NULL;)
    g_hash_table_add (tips, g_strdup (id));
}

/* A HEAD that is on a branch adds nothing. */
static void
add_head (VmctlBranches *branches, const Repository *repository, const char *git_folder,
          GHashTable *tips)
{
  g_autoptr (GBytes) bytes = vmctl_checkouts_read (&branches->checkouts, git_folder, "HEAD", 1024);
  const char *text = bytes != NULL ? g_bytes_get_data (bytes, NULL) : NULL;
  VmctlGitId id = vmctl_git_id_parse (text);

  if (id.size != 0)
    g_hash_table_add (tips, g_strdup (vmctl_git_id_print (&id).text));
  else if (text != NULL && g_str_has_prefix (text, IN_TABLES))
    add_printed (repository, git_folder, VMCTL_ARGV ("rev-parse", "--verify", "HEAD"), tips);
}

static GHashTable *
read_tips (VmctlBranches *branches, const Repository *repository)
{
  GHashTable *tips = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *worktrees = vmctl_path (repository->folder, "worktrees");
  g_autoptr (GPtrArray) names = vmctl_list_beneath (branches->guard->root, worktrees);

  add_printed (repository, repository->folder,
               VMCTL_ARGV ("for-each-ref", "--format=%(objectname)", BRANCHES), tips);
  add_head (branches, repository, repository->folder, tips);
  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *git_folder = vmctl_path (worktrees, names->pdata[i]);

      add_head (branches, repository, git_folder, tips);
    }
  return tips;
}

/* What the guest of a session that has not ended has committed is not known yet. */
static gboolean
may_be_other_guests (gpointer tip, gpointer value, gpointer others)
{
  return !g_strv_contains ((const char *const *) ((VmctlBranchTips *) others)->commits, tip);
}

/* The view may have come to know the repository only after the guest had written there. */
static gboolean
is_as_found (VmctlGuard *guard, const char *folder)
{
  if (vmctl_git_origin (guard->recorder->journal, guard->root, folder) != VMCTL_GIT_FOUND)
    return FALSE;
  VMCTL_FOREACH (const VmctlEntry, entry, guard->recorder->journal->all)
    if (vmctl_path_within (entry->path, folder))
      return FALSE;
  return TRUE;
}

static guint
count_guarded (const VmctlGuard *guard)
{
  return g_hash_table_size (guard->obeyed) + g_hash_table_size (guard->aliases);
}

static void
add_guarded (gpointer path, gpointer value, gpointer builder)
{
  if (!vmctl_git_is_named_so (path))
    g_strv_builder_add (builder, path);
}

/* If this fails, a diff only flags more, or misses what is held by no rule. */
static void
save_notes (VmctlBranches *branches)
{
  g_autoptr (GStrvBuilder) guarded = g_strv_builder_new ();

  g_hash_table_foreach (branches->guard->obeyed, add_guarded, guarded);
  g_hash_table_foreach (branches->guard->aliases, add_guarded, guarded);
  g_strfreev (branches->notes->guarded);
  branches->notes->guarded = g_strv_builder_end (guarded);
  branches->guarded = count_guarded (branches->guard);
  vmctl_value_save_checked (&vmctl_git_notes_type, branches->notes,
                            VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_GIT_NOTES, NULL, NULL);
}

/* A repository in which no branch counts is noted too, so that other sessions trust none there. */
static void
note_tips (VmctlBranches *branches, Repository *repository)
{
  if (repository->is_noted)
    return;
  repository->is_noted = TRUE;

  gboolean counts =
      is_as_found (branches->guard, repository->folder) && turn_to (branches, repository);
  g_autoptr (GHashTable) tips =
      counts ? read_tips (branches, repository) : g_hash_table_new (NULL, NULL);

  VMCTL_FOREACH (VmctlBranchTips, others, branches->guard->share->others_tips)
    if (g_str_equal (others->repository, repository->host))
      g_hash_table_foreach_remove (tips, may_be_other_guests, others);

  g_autofree GStrv commits = (GStrv) g_hash_table_get_keys_as_array (tips, NULL);

  if (counts)
    repository->trees = vmctl_trees_new (repository->reader, (const char *const *) commits);
  g_ptr_array_add (branches->notes->branches,
                   vmctl_branch_tips_copy (&(VmctlBranchTips){ repository->host, commits }));
  save_notes (branches);
}

void
vmctl_branches_note (VmctlBranches *branches, const char *path)
{
  VmctlGuard *guard = branches->guard;
  gboolean is_first = vmctl_journal_find (guard->recorder->journal, path) == NULL;
  g_autofree char *folded = is_first ? vmctl_fold_path (path) : NULL;

  if (!is_first || vmctl_repositories_inside (guard, folded) == NULL)
    return;

  g_autofree char *above = g_strdup (path);

  do
    if (vmctl_repositories_has (guard, above))
      note_tips (branches, find_repository (branches, above));
  while (vmctl_path_go_up (above));
  if (branches->guarded != count_guarded (guard))
    save_notes (branches);
}

char *
vmctl_branches_find_top (VmctlBranches *branches, const char *path)
{
  g_autofree char *top = g_strdup (path);

  while (vmctl_path_go_up (top))
    {
      g_autofree char *dot_git = vmctl_path (top, ".git");
      VmctlState now;

      if (!vmctl_state_read (branches->guard->root, dot_git, &now) || now.mode != 0)
        return g_steal_pointer (&top);
    }
  return NULL;
}

GBytes *
vmctl_branches_read_blob (VmctlBranches *branches, const char *folder, const VmctlGitId *id)
{
  Repository *repository = find_repository (branches, folder);

  return turn_to (branches, repository) ? vmctl_object_read (repository->reader, id, "blob") : NULL;
}

/* What the branches have at one path. */
typedef struct
{
  VmctlGuard *guard;
  const Repository *repository;
  GArray *files;
} Versions;

static void
clear_versions (Versions *versions)
{
  g_clear_pointer (&versions->files, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Versions, clear_versions)

/* Has no "files" where no branch counts. */
static Versions
find_versions (VmctlBranches *branches, const char *top, const char *path)
{
  g_autofree char *git_folder = vmctl_checkouts_git_folder (&branches->checkouts, top);
  g_autofree char *folder = vmctl_checkouts_common_folder (&branches->checkouts, git_folder);
  Repository *repository = find_repository (branches, folder);

  note_tips (branches, repository);
  return (Versions){ branches->guard, repository,
                     repository->trees != NULL && turn_to (branches, repository)
                         ? vmctl_trees_find (repository->trees, path + strlen (top) + 1)
                         : NULL };
}

static gboolean
is_earlier_guests (const Versions *versions, const VmctlGitId *id)
{
  VmctlGitHex hex = vmctl_git_id_print (id);

  VMCTL_FOREACH (const VmctlCarried, carried, versions->guard->share->carried)
    if (*carried->id != '\0' ? g_str_equal (carried->id, hex.text)
                             : g_str_equal (carried->repository, versions->repository->host))
      return TRUE;
  return FALSE;
}

/* The version that the file at @place is, or NULL. Any folder is like another. */
static const VmctlGitFile *
find_match (const Versions *versions, const char *place, const VmctlState *state)
{
  guint32 mode = vmctl_git_mode (state->mode);
  g_autoptr (GBytes) content = NULL;
  VmctlGitBlobs blobs = { 0 };

  VMCTL_FOREACH_ELEMENT (const VmctlGitFile, file, versions->files)
    {
      if (file->mode != mode && !(S_ISDIR (mode) && file->mode == VMCTL_GIT_SUBMODULE))
        continue;
      if (mode == 0 || S_ISDIR (mode))
        return file;
      if (content == NULL)
        {
          content = vmctl_state_bytes (versions->guard->root, place, state, VMCTL_GIT_MAX_BLOB);
          blobs = vmctl_git_blobs_of (mode, content, file->id.size);
        }
      if (vmctl_git_blobs_have (&blobs, &file->id))
        return file;
    }
  return NULL;
}

/* Git records no more of a mode than one bit. The others must be such as a checkout gives. */
static gboolean
has_plain_mode (const VmctlState *state)
{
  return state->mode == 0 || S_ISLNK (state->mode)
         || (state->mode & (S_IRUSR | S_IWUSR | S_IWOTH | S_ISVTX)) == (S_IRUSR | S_IWUSR);
}

static gboolean
is_checked_out (VmctlBranches *branches, const char *top, const char *path, const char *place,
                const VmctlState *own, const VmctlState *hosts)
{
  g_auto (Versions) versions = find_versions (branches, top, path);
  const VmctlGitFile *file = versions.files != NULL ? find_match (&versions, place, own) : NULL;

  if (file == NULL || !has_plain_mode (own) || is_earlier_guests (&versions, &file->id))
    return FALSE;
  /* No checkout changes a folder's mode, or removes what git doesn't have. */
  if (own->mode == 0 || S_ISDIR (own->mode))
    return !(S_ISDIR (own->mode) && S_ISDIR (hosts->mode))
           && (hosts->mode == 0 || find_match (&versions, path, hosts) != NULL);
  return TRUE;
}

/* Whether the host's file at @entry is as the guest found it, or as a branch has it. */
static gboolean
is_users (VmctlBranches *branches, const VmctlEntry *entry)
{
  VmctlState now;

  if (!vmctl_state_read (branches->guard->root, entry->path, &now))
    return FALSE;
  if (now.mode == 0 || S_ISDIR (now.mode)
      || vmctl_state_untouched (&entry->first->stored.before, &now))
    return TRUE;

  g_autofree char *top = vmctl_branches_find_top (branches, entry->path);

  return top != NULL && is_checked_out (branches, top, entry->path, entry->path, &now, &now);
}

/* Through a link, the host would get whatever the guest has written at or below its target. */
static gboolean
leads_to_users_files (VmctlBranches *branches, const char *path, const char *place,
                      const VmctlState *link)
{
  VmctlGuard *guard = branches->guard;
  VmctlJournal *journal = guard->recorder->journal;
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *text = vmctl_state_target (guard->root, place, link);

  if (text == NULL)
    return FALSE;

  /* The kernel takes a "~" for a name like any other. */
  g_autofree char *given = g_strconcat (*text != '/' ? "./" : "", text, NULL);
  g_autofree char *target = vmctl_guard_resolve (guard, folder, given, VMCTL_HOLD_LINKED);
  VmctlState now;

  if (target == NULL || !vmctl_state_read (guard->root, target, &now))
    return target == NULL;
  if (!S_ISDIR (now.mode))
    return vmctl_journal_find (journal, target) == NULL
           || is_users (branches, vmctl_journal_find (journal, target));
  VMCTL_FOREACH (const VmctlEntry, entry, journal->all)
    if (vmctl_path_within (entry->path, target) && !is_users (branches, entry))
      return FALSE;
  return TRUE;
}

/* A worktree or a submodule at ".vscode" would make a task of a branch's harmless "tasks.json". */
static gboolean
is_held_for_its_top (VmctlGuard *guard, const char *top, const char *path, VmctlHold hold,
                     guint32 mode)
{
  if (g_str_equal (top, VMCTL_AREA_PROJECT) || hold == VMCTL_HOLD_REQUEST)
    return FALSE;

  g_autofree char *any = vmctl_path (top, "any");
  g_autofree char *moved = g_strconcat (VMCTL_AREA_PROJECT, path + strlen (top), NULL);
  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *folded_moved = vmctl_fold_path (moved);
  char *as_link[] = { (char *) "link", NULL };
  GStrv traits = S_ISLNK (mode) ? as_link : NULL;

  if (vmctl_guard_hold (guard, any, &(VmctlIntent){ VMCTL_CREATE, S_IFREG }) != VMCTL_HOLD_NONE)
    return TRUE;
  return vmctl_holding_decide (guard->holding, folded, traits) != VMCTL_HOLD_NONE
         && vmctl_holding_decide (guard->holding, folded_moved, traits) == VMCTL_HOLD_NONE;
}

gboolean
vmctl_branches_let_pass (VmctlBranches *branches, const char *path, VmctlHold hold,
                         const char *place, const VmctlState *own, const VmctlState *hosts)
{
  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *top = vmctl_repositories_inside (branches->guard, folded) == NULL
                                 && hold != VMCTL_HOLD_NEW_REPOSITORY
                             ? vmctl_branches_find_top (branches, path)
                             : NULL;

  return top != NULL && is_checked_out (branches, top, path, place, own, hosts)
         && (own->mode == 0 || !is_held_for_its_top (branches->guard, top, path, hold, own->mode))
         && (!S_ISLNK (own->mode) || leads_to_users_files (branches, path, place, own));
}
