/* Goes through a session's repositories, and finds where the guest and the user had their refs. */
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "project/areas.h"
#include "project/commits/work.h"
#include "project/git/checkouts.h"
#include "project/git/objects.h"
#include "project/layout.h"
#include "store/checked.h"

#include <git2.h>

#define SEARCH_SECONDS 20
#define GIT_SECONDS 10
#define MAX_NOTES 50

void
vmctl_commits_note (VmctlCommits *commits, const char *format, ...)
{
  guint count = g_strv_length (commits->work->unexamined);
  va_list arguments;

  va_start (arguments, format);

  g_autofree char *sentence = g_strdup_vprintf (format, arguments);

  va_end (arguments);
  if (count <= MAX_NOTES)
    vmctl_strv_add (&commits->work->unexamined,
                    count < MAX_NOTES ? sentence : "Still more commits were not examined.");
}

/* As " in lib/.git"; empty for the project's own repository. */
static char *
name_place (VmctlWorker *worker, const VmctlRepository *repository)
{
  g_autofree char *shown = vmctl_worker_show_repository (worker, repository->folder);

  return shown != NULL ? g_strconcat (" in ", shown, NULL) : g_strdup ("");
}

static gboolean
is_ref (const VmctlGitMove *move)
{
  return vmctl_git_indexed_path (move->name) == NULL;
}

/* Puts the values that the guest found, or left, into @refs. */
static void
lay_moves (const VmctlRepository *repository, gboolean as_left, GHashTable *refs)
{
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, repository->moves)
    {
      const char *value = as_left ? move->new : move->old;

      if (is_ref (move) && value != NULL)
        g_hash_table_insert (refs, g_strdup (move->name), g_strdup (value));
      else
        g_hash_table_remove (refs, move->name);
    }
}

static void
read_refs (const VmctlCommitSearch *search)
{
  g_autofree char *worktrees = vmctl_path (search->repository->folder, "worktrees");
  g_autoptr (GPtrArray) names = vmctl_list_beneath (search->worker->work, worktrees);

  vmctl_git_read_refs (search->git, search->git->folder, "", search->refs, NULL);
  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *checkout = g_strconcat ("worktrees/", names->pdata[i], "/", NULL);
      g_autofree char *head = vmctl_path (worktrees, names->pdata[i], "HEAD");

      /* The journal has the HEAD of each worktree in which the guest ran git. */
      if (vmctl_journal_find (search->worker->journal, head) != NULL
          && g_get_monotonic_time () < search->deadline)
        vmctl_git_read_refs (search->git, search->git->folder, checkout, search->refs, NULL);
    }
}

static void
add_users_id (const VmctlCommitSearch *search, const char *value)
{
  if (vmctl_git_id_parse (value).size != 0)
    g_ptr_array_add (search->users, (gpointer) g_intern_string (value));
}

/* The branches of every repository count, since the guest may have moved or copied one. */
static void
list_users_ids (const VmctlCommitSearch *search, GHashTable *found)
{
  VMCTL_FOREACH (const VmctlBranchTips, tips, search->notes->branches)
    for (GStrv commit = tips->commits; *commit != NULL; commit++)
      add_users_id (search, *commit);
  g_ptr_array_extend (search->start, search->users, NULL, NULL);
  VMCTL_FOREACH_PAIR (name, value, found)
    add_users_id (search, value);
  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    {
      g_auto (GStrv) between = g_strsplit (move->between != NULL ? move->between : "", "\n", -1);

      for (GStrv value = between; *value != NULL; value++)
        add_users_id (search, *value);
    }
}

static void
list_heads (const VmctlCommitSearch *search, GHashTable *found, GHashTable *heads)
{
  VMCTL_FOREACH_PAIR (name, value, search->refs)
    {
      VmctlHeadMove move = { search->repository };

      if (!g_str_equal (vmctl_git_local_name (name), "HEAD"))
        continue;

      g_autofree char *path = vmctl_path (search->repository->folder, name);

      move.from = g_intern_string (vmctl_git_resolve (found, name));
      move.to = g_intern_string (vmctl_git_resolve (search->refs, name));
      if (move.to != NULL && move.to != move.from)
        g_hash_table_insert (heads, g_path_get_dirname (path), g_memdup2 (&move, sizeof move));
    }
}

/* Reads no file. A commit that the guest took back again has moved no ref, but is in a reflog. */
static gboolean
may_have_commits (VmctlWorker *worker, const VmctlRepository *repository)
{
  g_autofree char *path = vmctl_path (repository->folder, "logs/HEAD");

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, repository->moves)
    if (is_ref (move) && move->new != NULL && move->new != move->old)
      return TRUE;
  return vmctl_journal_find (worker->journal, path) != NULL;
}

static void
search_repository (VmctlCommitSearch *search, const VmctlRepository *repository, GHashTable *heads)
{
  VmctlWorker *worker = search->worker;
  gboolean is_wanted = may_have_commits (worker, repository);
  g_autoptr (VmctlGit) git = is_wanted && g_get_monotonic_time () < search->deadline
                                     && faccessat (worker->work, repository->folder, F_OK, 0) == 0
                                 ? vmctl_git_new (VMCTL_JAIL_WORK, repository->folder, NULL)
                                 : NULL;
  g_autofree char *place = name_place (worker, repository);

  if (vmctl_repository_has_new_values (repository)
      && ((is_wanted && git == NULL)
          || ((repository->unknown | repository->wrecked) & 1U << VMCTL_GIT_REFS)))
    vmctl_commits_note (search->commits,
                        "The refs%s could not all be read, so commits may be missing.", place);
  if (git == NULL)
    return;

  VmctlCheckouts checkouts = VMCTL_CHECKOUTS (worker->share, VMCTL_JAIL_WORK);
  g_autofree char *top = vmctl_checkouts_find_top (&checkouts, repository->folder);
  g_autoptr (VmctlObjectReader) reader = vmctl_object_reader_new (git);
  g_autoptr (GHashTable) refs = vmctl_git_values_new ();
  g_autoptr (GHashTable) found = vmctl_git_values_new ();
  g_autoptr (GPtrArray) start = g_ptr_array_new ();
  g_autoptr (GPtrArray) users = g_ptr_array_new ();
  VmctlCommitSearch here = *search;

  git->max_seconds = GIT_SECONDS;
  here.repository = repository;
  /* A repository with no shared checkout is judged as if the project were one. */
  here.top = top != NULL ? top : VMCTL_AREA_PROJECT;
  here.place = place;
  here.git = git;
  here.reader = reader;
  here.refs = refs;
  here.start = start;
  here.users = users;
  read_refs (&here);
  VMCTL_FOREACH_PAIR (name, value, refs)
    g_hash_table_insert (found, g_strdup (name), g_strdup (value));
  lay_moves (repository, FALSE, found);
  lay_moves (repository, TRUE, refs);
  list_users_ids (&here, found);
  list_heads (&here, found, heads);
  /* In a jail this fails for lack of certificates, which merges and comparisons don't need. */
  git_libgit2_init ();
  if (!worker->request->only_held)
    vmctl_commits_list (&here);
  search->listed_files = here.listed_files;
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  gint64 one = (*(VmctlStoredCommit *const *) a)->order;
  gint64 other = (*(VmctlStoredCommit *const *) b)->order;

  return (one < other) - (one > other);
}

void
vmctl_commits_search (VmctlCommits *commits, GHashTable *heads)
{
  VmctlWorker *worker = commits->worker;

  if (worker->repositories->len == 0)
    return;

  g_autoptr (VmctlHolding) holding = vmctl_holding_new (worker->share);
  g_autoptr (VmctlGitNotes) notes = vmctl_value_load_checked (
      &vmctl_git_notes_type, VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_GIT_NOTES, NULL);

  if (notes == NULL)
    notes = vmctl_git_notes_new ();

  g_autoptr (GHashTable) listed = g_hash_table_new (NULL, NULL);
  VmctlCommitSearch search = { commits, worker, notes, holding, vmctl_deadline (SEARCH_SECONDS),
                               listed };

  /* The user's repositories first, since a guest can make any number. */
  for (int made = 0; made < 2; made++)
    VMCTL_FOREACH (const VmctlRepository, repository, worker->repositories)
      if (repository->made == made)
        search_repository (&search, repository, heads);
  g_ptr_array_sort (commits->work->commits, newest_first);
}
