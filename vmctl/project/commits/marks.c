/* Finds which of a session's changes git ignores, and which are committed. */
#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "project/areas.h"
#include "project/commits/ignores.h"
#include "project/commits/work.h"
#include "project/git/checkouts.h"
#include "project/git/config.h"
#include "project/layout.h"

/* A change that there was no time for has no mark, and so is shown in full. */
#define MARK_SECONDS 10
#define MAX_IGNORES_SIZE VMCTL_MIB
#define MAX_ALL_IGNORES_SIZE (16 * VMCTL_MIB)
#define MAX_LFS_POINTER 1024

/* The ignore files count in two versions. */
enum
{
  AS_LEFT,
  AS_FOUND,
  VERSIONS
};

typedef struct Checkout Checkout;

/* The project is one even if it has no repository. */
struct Checkout
{
  Checkout *outer;
  const char *top;
  char *git_folder;
  char *common_folder;
  GArray *excludes[VERSIONS]; /* From info/exclude. */
  GArray *users_excludes;     /* From core.excludesFile. */
  gboolean is_index_read;
  VmctlIndex *index;
  const VmctlHeadMove *head;
  VmctlTrees *trees[VERSIONS];
  VmctlGit *git;
  VmctlObjectReader *reader;
};

typedef struct Folder Folder;

struct Folder
{
  char *path;
  const Folder *parent; /* NULL at a checkout's top. */
  Checkout *checkout;   /* NULL in a repository's own folder. */
  GArray *patterns[VERSIONS];
  const char *ignored[VERSIONS]; /* The topmost ignored folder at or above this one. */
};

typedef struct
{
  VmctlWorker *worker;
  VmctlCheckouts finder;
  GHashTable *heads;
  GHashTable *folders;
  GPtrArray *checkouts;
  Checkout *last_read;
  gsize ignores_size;
  GStrvBuilder *committed;
  GHashTable *folds[2]; /* A GStrvBuilder for each fold; the second has what is newly ignored. */
} Marking;

char *
vmctl_marks_key (const char *path, gboolean is_held)
{
  return g_strconcat (is_held ? VMCTL_AREA_HELD "/" : "", path, NULL);
}

static void
free_checkout (gpointer data)
{
  Checkout *checkout = data;

  for (int version = 0; version < VERSIONS; version++)
    {
      g_clear_pointer (&checkout->excludes[version], g_array_unref);
      g_clear_pointer (&checkout->trees[version], vmctl_trees_free);
    }
  g_clear_pointer (&checkout->users_excludes, g_array_unref);
  g_clear_pointer (&checkout->index, vmctl_index_free);
  g_clear_pointer (&checkout->reader, vmctl_object_reader_free);
  g_clear_pointer (&checkout->git, vmctl_git_free);
  g_free (checkout->git_folder);
  g_free (checkout->common_folder);
  g_free (checkout);
}

static void
free_folder (gpointer data)
{
  Folder *folder = data;

  for (int version = 0; version < VERSIONS; version++)
    g_clear_pointer (&folder->patterns[version], g_array_unref);
  g_free (folder->path);
  g_free (folder);
}

/* Takes @text, which may be NULL. */
static GArray *
parse_ignores (Marking *marking, GBytes *text)
{
  g_autoptr (GBytes) taken = text;

  marking->ignores_size += taken != NULL ? g_bytes_get_size (taken) : 0;
  return marking->ignores_size <= MAX_ALL_IGNORES_SIZE ? vmctl_ignores_parse (taken) : NULL;
}

static void
read_ignores (Marking *marking, const char *folder, const char *name, GArray *patterns[VERSIONS])
{
  VmctlWorker *worker = marking->worker;
  g_autofree char *path = vmctl_path (folder, name);
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, path);

  patterns[AS_LEFT] =
      parse_ignores (marking, vmctl_traces_read_file (worker, path, MAX_IGNORES_SIZE));
  if (entry == NULL)
    patterns[AS_FOUND] = patterns[AS_LEFT] != NULL ? g_array_ref (patterns[AS_LEFT]) : NULL;
  else if (S_ISREG (entry->first->stored.before.mode))
    patterns[AS_FOUND] = parse_ignores (
        marking,
        vmctl_worker_read_bytes (worker, entry, &entry->first->stored.before, MAX_IGNORES_SIZE));
}

/* A repository's own setting overrides the user's, but is followed only within the project. */
static GBytes *
read_users_excludes (Marking *marking, const Checkout *checkout)
{
  VmctlWorker *worker = marking->worker;
  g_autoptr (GBytes) config = vmctl_checkouts_read (&marking->finder, checkout->common_folder,
                                                    "config", VMCTL_MIXED_MAX_SIZE);
  g_autoptr (GPtrArray) settings = config != NULL ? vmctl_git_parse_config (config) : NULL;
  const char *users = worker->request->excludes;
  const char *named = NULL;

  for (guint i = 0; settings != NULL && i < settings->len; i++)
    if (g_str_equal (((VmctlGitSetting *) settings->pdata[i])->name, "core.excludesfile"))
      named = ((VmctlGitSetting *) settings->pdata[i])->value;
  if (named == NULL)
    return users != NULL ? g_bytes_new (users, strlen (users)) : NULL;

  g_autofree char *top = vmctl_share_to_host (worker->share, checkout->top);
  g_autofree char *host = g_canonicalize_filename (named, top);
  g_autofree char *path = vmctl_share_to_view (worker->share, host);

  return path != NULL ? vmctl_traces_read_file (worker, path, MAX_IGNORES_SIZE) : NULL;
}

static Checkout *
add_checkout (Marking *marking, const char *top, Checkout *outer)
{
  Checkout *checkout = g_new (Checkout, 1);

  *checkout = (Checkout){ outer, top, vmctl_checkouts_git_folder (&marking->finder, top) };
  checkout->common_folder = vmctl_checkouts_common_folder (&marking->finder, checkout->git_folder);
  checkout->head = g_hash_table_lookup (marking->heads, checkout->git_folder);
  checkout->users_excludes = parse_ignores (marking, read_users_excludes (marking, checkout));
  read_ignores (marking, checkout->common_folder, "info/exclude", checkout->excludes);
  g_ptr_array_add (marking->checkouts, checkout);
  return checkout;
}

/* Whether the patterns ignore @path, which lies directly in @folder. */
static gboolean
is_ignored (const Folder *folder, int version, const char *path, gboolean is_folder)
{
  const Checkout *checkout = folder->checkout;
  const char *inside = path + strlen (checkout->top) + 1;
  VmctlIgnoresAnswer answer = VMCTL_IGNORES_SILENT;

  for (; folder != NULL && answer == VMCTL_IGNORES_SILENT; folder = folder->parent)
    if (folder->patterns[version] != NULL)
      answer = vmctl_ignores_ask (folder->patterns[version], path + strlen (folder->path) + 1,
                                  is_folder);
  if (answer == VMCTL_IGNORES_SILENT)
    answer = vmctl_ignores_ask (checkout->excludes[version], inside, is_folder);
  if (answer == VMCTL_IGNORES_SILENT)
    answer = vmctl_ignores_ask (checkout->users_excludes, inside, is_folder);
  return answer == VMCTL_IGNORES_YES;
}

/* A clone that a build made in an ignored folder is ignored with that. One of the user's is not. */
static gboolean
is_checkout (const Marking *marking, const Folder *folder)
{
  g_autofree char *path = vmctl_path (folder->path, ".git");
  const VmctlEntry *entry = vmctl_journal_find (marking->worker->journal, path);
  VmctlState now;

  if (entry == NULL)
    return vmctl_state_read (marking->worker->work, path, &now) && now.mode != 0;
  return entry->first->stored.before.mode != 0
         || (entry->stored.after.mode != 0 && folder->ignored[AS_LEFT] == NULL);
}

static const Folder *
find_folder (Marking *marking, const char *path)
{
  Folder *folder = g_hash_table_lookup (marking->folders, path);

  if (folder != NULL)
    return folder;

  g_autofree char *above = g_strdup (path);
  const Folder *parent = vmctl_path_go_up (above) ? find_folder (marking, above) : NULL;

  folder = g_new (Folder, 1);
  *folder = (Folder){ g_strdup (path), parent, parent != NULL ? parent->checkout : NULL };
  g_hash_table_insert (marking->folders, folder->path, folder);
  if (parent != NULL && parent->ignored[AS_LEFT] == NULL && g_str_has_suffix (path, "/.git"))
    folder->checkout = NULL;
  for (int version = 0; parent != NULL && folder->checkout != NULL && version < VERSIONS; version++)
    folder->ignored[version] = parent->ignored[version] != NULL           ? parent->ignored[version]
                               : is_ignored (parent, version, path, TRUE) ? folder->path
                                                                          : NULL;
  if (g_str_equal (path, VMCTL_AREA_PROJECT)
      || (folder->checkout != NULL && is_checkout (marking, folder)))
    *folder =
        (Folder){ folder->path, NULL, add_checkout (marking, folder->path, folder->checkout) };
  if (folder->checkout != NULL
      && (folder->ignored[AS_LEFT] == NULL || folder->ignored[AS_FOUND] == NULL))
    read_ignores (marking, path, ".gitignore", folder->patterns);
  return folder;
}

typedef struct
{
  VmctlCheckouts *finder;
  const char *folder;
} Beside;

static GBytes *
read_beside (const char *name, gpointer data)
{
  const Beside *beside = data;

  return vmctl_checkouts_read (beside->finder, beside->folder, name, VMCTL_MAX_INDEX_SIZE);
}

static int
compare_move (const void *name, const void *move)
{
  return strcmp (name, ((const VmctlGitMove *) move)->name);
}

/* A file that the guest took out of the index still counts. */
static gboolean
tracks (Marking *marking, Checkout *checkout, const char *path)
{
  const char *inside = path + strlen (checkout->top) + 1;
  const VmctlRepository *repository =
      g_hash_table_lookup (marking->worker->repositories_by_folder, checkout->common_folder);

  if (!checkout->is_index_read)
    {
      Beside beside = { &marking->finder, checkout->git_folder };
      g_autoptr (GBytes) bytes = read_beside ("index", &beside);

      checkout->index = vmctl_index_parse (bytes, 0, read_beside, &beside);
      checkout->is_index_read = TRUE;
    }
  if (checkout->index != NULL
      && vmctl_index_find (checkout->index, &(VmctlIndexEntry){ inside }) != NULL)
    return TRUE;
  if (repository == NULL || !vmctl_path_within (checkout->git_folder, repository->folder))
    return FALSE;

  g_autofree char *name = vmctl_path (vmctl_repository_inside (repository, checkout->git_folder),
                                      VMCTL_GIT_INDEX_PREFIX, inside);

  /* Where the guest has wrecked the index, any file may have been in it. */
  return ((repository->unknown | repository->wrecked) & 1U << VMCTL_GIT_INDEX) != 0
         || (repository->moves->len > 0
             && bsearch (name, repository->moves->data, repository->moves->len,
                         sizeof (VmctlGitMove), compare_move)
                    != NULL);
}

/* The folder whose line stands for the change at @entry; NULL unless git ignores that. */
static const char *
find_fold (const Folder *folder, int version, const VmctlEntry *entry)
{
  guint32 mode =
      entry->stored.after.mode != 0 ? entry->stored.after.mode : entry->first->stored.before.mode;

  if (folder->ignored[version] != NULL)
    return folder->ignored[version];
  if (g_str_has_suffix (entry->path, "/.git")
      || !is_ignored (folder, version, entry->path, S_ISDIR (mode)))
    return NULL;
  return S_ISDIR (mode) ? entry->path : folder->path;
}

static void
mark_ignored (Marking *marking, const Folder *folder, const VmctlEntry *entry, const char *key)
{
  const char *fold = find_fold (folder, AS_LEFT, entry);

  if (fold == NULL)
    return;
  for (Checkout *checkout = folder->checkout; checkout != NULL; checkout = checkout->outer)
    if (tracks (marking, checkout, entry->path))
      return;

  GHashTable *folds = marking->folds[find_fold (folder, AS_FOUND, entry) == NULL];

  if (!g_hash_table_contains (folds, fold))
    g_hash_table_insert (folds, (gpointer) fold, g_strv_builder_new ());
  g_strv_builder_add (g_hash_table_lookup (folds, fold), key);
}

/* Only one git at a time stays running. */
static gboolean
turn_to (Marking *marking, Checkout *checkout)
{
  if (marking->last_read != NULL && marking->last_read != checkout)
    vmctl_object_reader_rest (marking->last_read->reader);
  if (checkout->git == NULL)
    {
      checkout->git = vmctl_git_new (VMCTL_JAIL_WORK, checkout->head->repository->folder, NULL);
      if (checkout->git == NULL)
        return FALSE;
      checkout->reader = vmctl_object_reader_new (checkout->git);
      checkout->trees[AS_LEFT] =
          vmctl_trees_new (checkout->reader, (const char *const[]){ checkout->head->to, NULL });
      checkout->trees[AS_FOUND] =
          vmctl_trees_new (checkout->reader, (const char *const[]){ checkout->head->from, NULL });
    }
  marking->last_read = checkout;
  return TRUE;
}

static gboolean
is_lfs_pointer_to (VmctlObjectReader *reader, const VmctlGitId *id, GBytes *content)
{
  g_autoptr (GBytes) pointer = vmctl_object_read (reader, id, "blob");

  if (pointer == NULL || g_bytes_get_size (pointer) > MAX_LFS_POINTER)
    return FALSE;

  g_autofree char *digest =
      vmctl_digest (g_bytes_get_data (content, NULL), g_bytes_get_size (content));
  g_autofree char *line = g_strconcat ("\noid sha256:", digest, "\n", NULL);
  const char *text = g_bytes_get_data (pointer, NULL);

  return g_str_has_prefix (text, "version https://git-lfs.") && strstr (text, line) != NULL;
}

/* The two commits must differ at the path. Otherwise the guest has only discarded what the user had
 * not committed, and no commit shows that. */
static gboolean
is_committed (VmctlWorker *worker, const Checkout *checkout, const VmctlEntry *entry)
{
  const char *inside = entry->path + strlen (checkout->top) + 1;
  const VmctlState *after = &entry->stored.after;
  g_autoptr (GArray) left = vmctl_trees_find (checkout->trees[AS_LEFT], inside);
  g_autoptr (GArray) found = vmctl_trees_find (checkout->trees[AS_FOUND], inside);

  if (left->len != 1)
    return FALSE;

  const VmctlGitFile *file = &g_array_index (left, VmctlGitFile, 0);

  if (file->mode != vmctl_git_mode (after->mode) || S_ISDIR (file->mode)
      || (found->len > 0 ? vmctl_git_file_equal (file, &g_array_index (found, VmctlGitFile, 0))
                         : file->mode == 0))
    return FALSE;

  g_autoptr (GBytes) content = vmctl_worker_read_bytes (worker, entry, after, VMCTL_GIT_MAX_BLOB);
  VmctlGitBlobs blobs = vmctl_git_blobs_of (after->mode, content, file->id.size);

  return file->mode == 0 || vmctl_git_blobs_have (&blobs, &file->id)
         || (content != NULL && is_lfs_pointer_to (checkout->reader, &file->id, content));
}

static void
mark_entries (Marking *marking, VmctlWorker *worker, gint64 deadline)
{
  VMCTL_FOREACH (const VmctlEntry, entry, worker->entries)
    {
      g_autofree char *above = g_strdup (entry->path);

      if (g_get_monotonic_time () >= deadline || strlen (above) >= PATH_MAX
          || !vmctl_path_go_up (above))
        continue;

      const Folder *folder = find_folder (marking, above);
      g_autofree char *key = vmctl_marks_key (entry->path, worker->shared != NULL);

      if (folder->checkout == NULL)
        continue;
      mark_ignored (marking, folder, entry, key);
      if (folder->checkout->head != NULL && turn_to (marking, folder->checkout)
          && is_committed (worker, folder->checkout, entry))
        g_strv_builder_add (marking->committed, key);
    }
}

void
vmctl_marks_find (VmctlCommits *commits, GHashTable *heads)
{
  VmctlWorker *worker = commits->worker;
  gint64 deadline = vmctl_deadline (MARK_SECONDS);
  g_autoptr (GHashTable) folders =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_folder);
  g_autoptr (GPtrArray) checkouts = g_ptr_array_new_with_free_func (free_checkout);
  g_autoptr (GStrvBuilder) committed = g_strv_builder_new ();
  Marking marking = { worker,    VMCTL_CHECKOUTS (worker->share, VMCTL_JAIL_WORK),
                      heads,     folders,
                      checkouts, .committed = committed };

  for (int is_new = 0; is_new < 2; is_new++)
    marking.folds[is_new] = g_hash_table_new_full (g_str_hash, g_str_equal, NULL,
                                                   (GDestroyNotify) g_strv_builder_unref);
  mark_entries (&marking, worker->held, deadline);
  mark_entries (&marking, worker, deadline);
  g_strfreev (commits->work->committed);
  commits->work->committed = g_strv_builder_end (committed);
  for (int is_new = 0; is_new < 2; is_new++)
    {
      VMCTL_FOREACH_PAIR (fold, builder, marking.folds[is_new])
        {
          g_auto (GStrv) keys = g_strv_builder_end (builder);

          g_ptr_array_add (commits->work->ignored,
                           vmctl_ignored_files_copy (&(VmctlIgnoredFiles){ fold, keys, is_new }));
        }
      g_hash_table_unref (marking.folds[is_new]);
    }
}
