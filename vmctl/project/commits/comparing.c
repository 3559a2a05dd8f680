/* Compares the trees of two commits. `git diff-tree` holds its whole result in memory, and a few
 * small trees can name more files than any memory holds. */
#include "base/units.h"
#include "project/commits/work.h"

#include <git2.h>
#include <git2/sys/hashsig.h>

/* Beyond either of these, only the files that would be held are listed, up to the third. */
#define MAX_FILES_OF_COMMIT 50000
#define MAX_FILES_OF_SESSION 200000
#define MAX_FURTHER_FILES 10000
/* The names that one comparison looks at. */
#define MAX_STEPS 500000

/* With more deleted or added files than this, only equal ones are renames. */
#define MAX_RENAME_CANDIDATES 100
#define MIN_SIMILARITY 50

/* A folder that is yet to be compared. */
typedef struct
{
  char *path;
  VmctlGitId old;
  VmctlGitId new;
} Pair;

typedef struct
{
  VmctlCommitSearch *search;
  GPtrArray *files;
  GQueue pairs; /* Level by level, so that a flood further down can't hide what is near the top. */
  guint steps;
  guint further;
} Comparison;

static void
free_pair (gpointer pair)
{
  g_free (((Pair *) pair)->path);
  g_free (pair);
}

/* Why a working file at @path would be held. */
static VmctlHold
find_hold (const VmctlCommitSearch *search, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);

  if (vmctl_rules_is_unheld (search->worker->rules, folded))
    return VMCTL_HOLD_NONE;
  for (GStrv guarded = search->notes->guarded; *guarded != NULL; guarded++)
    if (vmctl_path_within (folded, *guarded))
      return VMCTL_HOLD_GIT;
  return vmctl_rules_is_held (search->worker->rules, folded)
             ? VMCTL_HOLD_REQUEST
             : vmctl_holding_decide (search->holding, folded, NULL);
}

static void
add_file (Comparison *comparison, const char *path, VmctlGitFile old, VmctlGitFile new)
{
  VmctlCommitSearch *search = comparison->search;
  VmctlHold hold = find_hold (search, path);
  VmctlGitHex old_hex = vmctl_git_id_print (&old.id);
  VmctlGitHex new_hex = vmctl_git_id_print (&new.id);
  guint count = comparison->files->len;

  if ((count >= MAX_FILES_OF_COMMIT || search->listed_files + count >= MAX_FILES_OF_SESSION)
      && (hold == VMCTL_HOLD_NONE || comparison->further++ >= MAX_FURTHER_FILES
          || search->listed_files >= 2 * MAX_FILES_OF_SESSION))
    {
      search->lacks_files = TRUE;
      return;
    }
  g_ptr_array_add (comparison->files, vmctl_commit_file_copy (&(VmctlCommitFile){
                                          path,
                                          .old_mode = old.mode,
                                          .mode = new.mode,
                                          .old_id = old.mode != 0 ? old_hex.text : NULL,
                                          .id = new.mode != 0 ? new_hex.text : NULL,
                                          .hold = hold,
                                      }));
}

/* Either side may be a folder, a file or nothing. */
static void
compare_name (Comparison *comparison, const char *folder, const char *name, VmctlGitFile old,
              VmctlGitFile new)
{
  static const VmctlGitFile none = { 0 };

  if (vmctl_git_file_equal (&old, &new))
    return;

  g_autofree char *path = g_strconcat (folder, "/", name, NULL);

  if (++comparison->steps > MAX_STEPS || strlen (path) >= PATH_MAX)
    {
      comparison->search->lacks_files = TRUE;
      return;
    }
  if (S_ISDIR (old.mode) || S_ISDIR (new.mode))
    g_queue_push_tail (&comparison->pairs,
                       g_memdup2 (&(Pair){ g_strdup (path), (S_ISDIR (old.mode) ? old : none).id,
                                           (S_ISDIR (new.mode) ? new : none).id },
                                  sizeof (Pair)));
  old = S_ISDIR (old.mode) ? none : old;
  new = S_ISDIR (new.mode) ? none : new;
  if (old.mode != 0 || new.mode != 0)
    add_file (comparison, path, old, new);
}

static GBytes *
read_tree (Comparison *comparison, const VmctlGitId *id)
{
  GBytes *tree = vmctl_object_read (comparison->search->reader, id, "tree");

  comparison->search->lacks_files |= tree == NULL && id->size != 0;
  return tree != NULL ? tree : g_bytes_new (NULL, 0);
}

/* Goes by names and not by their order, since a guest's tree may be unsorted or repeat a name. */
static void
compare_folder (Comparison *comparison, const Pair *pair)
{
  g_autoptr (GBytes) old = read_tree (comparison, &pair->old);
  g_autoptr (GBytes) new = read_tree (comparison, &pair->new);
  g_autoptr (GHashTable) earlier = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  const char *name = NULL;
  VmctlGitFile file;

  for (gsize at = 0; (name = vmctl_tree_next (old, pair->old.size, &at, &file)) != NULL;)
    g_hash_table_insert (earlier, (gpointer) name, g_memdup2 (&file, sizeof file));
  for (gsize at = 0; (name = vmctl_tree_next (new, pair->new.size, &at, &file)) != NULL;)
    {
      const VmctlGitFile *was = g_hash_table_lookup (earlier, name);

      compare_name (comparison, pair->path, name, was != NULL ? *was : (VmctlGitFile){ 0 }, file);
      g_hash_table_remove (earlier, name);
    }
  VMCTL_FOREACH_PAIR (gone, was, earlier)
    compare_name (comparison, pair->path, gone, *(VmctlGitFile *) was, (VmctlGitFile){ 0 });
}

static VmctlGitId
find_tree (VmctlCommitSearch *search, const char *commit)
{
  VmctlGitFile tree = { 0 };

  search->lacks_files |=
      commit != NULL
      && !vmctl_object_find_tree (search->reader, vmctl_git_id_parse (commit), &tree);
  return tree.id;
}

int
vmctl_files_by_path (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VmctlCommitFile *const *) a)->path, (*(VmctlCommitFile *const *) b)->path);
}

GPtrArray *
vmctl_files_compare (VmctlCommitSearch *search, const char *old, const char *new)
{
  Comparison comparison = { search, vmctl_list_new (&vmctl_commit_file_type), G_QUEUE_INIT };
  /* One commit leaves time for the others. */
  gint64 deadline = (g_get_monotonic_time () + search->deadline) / 2;
  Pair top = { (char *) search->top, find_tree (search, old), find_tree (search, new) };

  compare_folder (&comparison, &top);
  while (comparison.pairs.length > 0 && comparison.steps <= MAX_STEPS
         && g_get_monotonic_time () < deadline)
    {
      Pair *pair = g_queue_pop_head (&comparison.pairs);

      compare_folder (&comparison, pair);
      free_pair (pair);
    }
  search->lacks_files |= comparison.pairs.length > 0;
  g_queue_clear_full (&comparison.pairs, free_pair);
  g_ptr_array_sort (comparison.files, vmctl_files_by_path);
  return comparison.files;
}

GBytes *
vmctl_files_read_blob (VmctlCommitSearch *search, const char *id)
{
  VmctlGitId parsed = vmctl_git_id_parse (id);
  g_autoptr (GBytes) blob = g_get_monotonic_time () < search->deadline
                                ? vmctl_object_read (search->reader, &parsed, "blob")
                                : NULL;

  return blob != NULL && g_bytes_get_size (blob) <= VMCTL_JUDGE_MAX_SIZE ? g_steal_pointer (&blob)
                                                                         : NULL;
}

/* Leaves @deleted with neither side. */
static void
join (VmctlCommitFile *deleted, VmctlCommitFile *added)
{
  added->from = g_strdup (deleted->path);
  added->old_id = g_steal_pointer (&deleted->old_id);
  added->old_mode = deleted->old_mode;
  deleted->old_mode = 0;
}

/* The removal of a file that would be held is flagged by a trait, which a rename would lose. */
static gboolean
is_source (const VmctlCommitFile *file)
{
  return file->mode == 0 && file->old_mode != 0 && file->hold == VMCTL_HOLD_NONE;
}

static void
pair_equal (GPtrArray *files)
{
  g_autoptr (GHashTable) deleted =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_queue_free);
  g_autoptr (GBytes) nothing = g_bytes_new (NULL, 0);

  VMCTL_FOREACH (VmctlCommitFile, file, files)
    {
      if (!is_source (file))
        continue;

      /* Any two empty files would match. */
      VmctlGitId empty = vmctl_git_id_of ("blob", nothing, strlen (file->old_id) / 2);

      if (g_str_equal (vmctl_git_id_print (&empty).text, file->old_id))
        continue;
      if (!g_hash_table_contains (deleted, file->old_id))
        g_hash_table_insert (deleted, g_strdup (file->old_id), g_queue_new ());
      g_queue_push_tail (g_hash_table_lookup (deleted, file->old_id), file);
    }
  VMCTL_FOREACH (VmctlCommitFile, file, files)
    {
      GQueue *sources =
          file->old_mode == 0 && file->mode != 0 ? g_hash_table_lookup (deleted, file->id) : NULL;
      VmctlCommitFile *source = sources != NULL ? g_queue_peek_head (sources) : NULL;

      if (source != NULL && (source->old_mode & S_IFMT) == (file->mode & S_IFMT))
        join (g_queue_pop_head (sources), file);
    }
}

/* NULL if the blob is empty, or can't be read. */
static git_hashsig *
sign (VmctlCommitSearch *search, const char *id)
{
  g_autoptr (GBytes) blob = vmctl_files_read_blob (search, id);
  git_hashsig *signature = NULL;

  return blob != NULL && g_bytes_get_size (blob) > 0
                 && git_hashsig_create (&signature, g_bytes_get_data (blob, NULL),
                                        g_bytes_get_size (blob), GIT_HASHSIG_ALLOW_SMALL_FILES)
                        == 0
             ? signature
             : NULL;
}

static void
pair_similar (VmctlCommitSearch *search, const GPtrArray *deleted, const GPtrArray *added)
{
  git_hashsig *signatures[MAX_RENAME_CANDIDATES];

  for (guint i = 0; i < deleted->len; i++)
    signatures[i] = sign (search, ((VmctlCommitFile *) deleted->pdata[i])->old_id);
  VMCTL_FOREACH (VmctlCommitFile, file, added)
    {
      git_hashsig *signature = sign (search, file->id);
      VmctlCommitFile *best = NULL;
      int best_score = MIN_SIMILARITY - 1;

      for (guint i = 0; signature != NULL && i < deleted->len; i++)
        {
          int score = signatures[i] != NULL && is_source (deleted->pdata[i])
                          ? git_hashsig_compare (signatures[i], signature)
                          : 0;

          best = score > best_score ? deleted->pdata[i] : best;
          best_score = MAX (best_score, score);
        }
      if (best != NULL)
        join (best, file);
      git_hashsig_free (signature);
    }
  for (guint i = 0; i < deleted->len; i++)
    git_hashsig_free (signatures[i]);
}

void
vmctl_files_pair_renames (VmctlCommitSearch *search, GPtrArray *files)
{
  g_autoptr (GPtrArray) deleted = g_ptr_array_new ();
  g_autoptr (GPtrArray) added = g_ptr_array_new ();

  pair_equal (files);
  VMCTL_FOREACH (VmctlCommitFile, file, files)
    if (is_source (file) && S_ISREG (file->old_mode))
      g_ptr_array_add (deleted, file);
    else if (file->old_mode == 0 && S_ISREG (file->mode))
      g_ptr_array_add (added, file);
  if (MIN (deleted->len, added->len) > 0 && MAX (deleted->len, added->len) <= MAX_RENAME_CANDIDATES)
    pair_similar (search, deleted, added);
  for (guint i = files->len; i > 0; i--)
    if ((((VmctlCommitFile *) files->pdata[i - 1])->mode
         | ((VmctlCommitFile *) files->pdata[i - 1])->old_mode)
        == 0)
      g_ptr_array_remove_index_fast (files, i - 1);
  g_ptr_array_sort (files, vmctl_files_by_path);
}
