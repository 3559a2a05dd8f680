/* Keeps the contents of committed files, which a `git gc` or an undo may take from the repository.
 */
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "project/commits/work.h"
#include "project/layout.h"

#define MAX_TOTAL_SIZE (256 * VMCTL_MIB)
#define TAKE_SECONDS 10

/* A committed file, and the sizes of its two sides: -1 where the repository has no such blob. */
typedef struct
{
  VmctlCommitFile *file;
  int rank;
  gint64 old_size;
  gint64 size;
} Wanted;

static gboolean
has_blob (guint mode)
{
  return S_ISREG (mode) || S_ISLNK (mode);
}

static int
most_telling_first (gconstpointer a, gconstpointer b)
{
  const Wanted *one = a;
  const Wanted *other = b;

  return one->rank != other->rank ? one->rank - other->rank
                                  : (one->size > other->size) - (one->size < other->size);
}

/* Git answers with the size, or with the id and "missing". */
static gint64
next_size (GString *output, gsize *at, guint mode)
{
  const char *line = output != NULL && has_blob (mode) ? vmctl_git_next (output, at, '\n') : NULL;

  return line != NULL && strchr (line, ' ') == NULL ? g_ascii_strtoll (line, NULL, 10) : -1;
}

static GArray *
list_wanted (VmctlCommitSearch *search, GPtrArray *files)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (Wanted));
  g_autoptr (GString) input = g_string_new (NULL);
  gsize at = 0;

  VMCTL_FOREACH (const VmctlCommitFile, file, files)
    {
      if (has_blob (file->old_mode))
        g_string_append_printf (input, "%s\n", file->old_id);
      if (has_blob (file->mode))
        g_string_append_printf (input, "%s\n", file->id);
    }

  g_autoptr (GString) output =
      input->len > 0
          ? vmctl_git_run (search->git, search->git->scratch, input,
                           VMCTL_ARGV ("cat-file", "--buffer", "--batch-check=%(objectsize)"), NULL)
          : NULL;

  VMCTL_FOREACH (VmctlCommitFile, file, files)
    {
      Wanted wanted = { file, file->hold != VMCTL_HOLD_NONE || S_ISLNK (file->mode)           ? 0
                              : vmctl_rules_is_dependency (search->worker->rules, file->path) ? 2
                                                                                              : 1 };

      wanted.old_size = next_size (output, &at, file->old_mode);
      wanted.size = next_size (output, &at, file->mode);
      g_array_append_val (list, wanted);
    }
  g_array_sort (list, most_telling_first);
  return list;
}

static void
keep (VmctlCommits *commits, const char *path, const char *id, GBytes *blob)
{
  VmctlJournal *journal = commits->worker->journal;
  g_auto (VmctlContent) content = vmctl_content_of_bytes (g_bytes_ref (blob));
  VmctlState state = { S_IFREG };

  if (!(vmctl_worker_is_private (path, &content, commits->worker)
            ? vmctl_pool_keep_private (vmctl_journal_pool (journal), &content, &state, FALSE)
            : vmctl_pool_keep (vmctl_journal_pool (journal), &content, &state, MAX_TOTAL_SIZE)))
    return;

  g_autofree char *digest = g_base64_encode (state.digest.bytes, sizeof state.digest);
  VmctlKeptBlob *kept =
      vmctl_kept_blob_copy (&(VmctlKeptBlob){ id, state.size, state.content, digest });

  g_ptr_array_add (commits->work->blobs, kept);
  g_hash_table_insert (commits->blobs, (gpointer) kept->id, kept);
}

static void
take (VmctlCommitSearch *search, const char *path, const char *id, gint64 size)
{
  VmctlCommits *commits = search->commits;

  if (size < 0 || size > MIN (VMCTL_JUDGE_MAX_SIZE, MAX_TOTAL_SIZE - commits->blob_bytes)
      || g_hash_table_contains (commits->blobs, id) || g_hash_table_contains (commits->loaded, id))
    return;

  VmctlGitId parsed = vmctl_git_id_parse (id);
  g_autoptr (GBytes) blob = vmctl_object_read (search->reader, &parsed, "blob");

  commits->blob_bytes += size;
  if (blob != NULL && commits->keeps)
    keep (commits, path, id, blob);
  else if (blob != NULL)
    g_hash_table_insert (commits->loaded, g_strdup (id), g_steal_pointer (&blob));
}

/* Whether the user's working file had this very content before the session. A later one may have
 * come from a checkout of the guest's commit. */
static gboolean
was_working_file (VmctlWorker *worker, const VmctlCommitFile *file)
{
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, file->path);
  VmctlState found = entry != NULL ? entry->first->stored.before : (VmctlState){ 0 };

  if ((entry == NULL
       && !(vmctl_path_is_plain (file->path)
            && vmctl_state_read (worker->work, file->path, &found)))
      || vmctl_git_mode (found.mode) != file->mode)
    return FALSE;
  /* A review's copy is made after the start, and no git of the user's works in it. */
  if (worker->share->mode != VMCTL_SHARE_REVIEW
      && vmctl_time_to_microseconds (found.ctime) > worker->request->started)
    return FALSE;

  g_autoptr (GBytes) content =
      entry != NULL ? vmctl_journal_read_bytes (worker->journal, &found, VMCTL_JUDGE_MAX_SIZE)
                    : vmctl_state_bytes (worker->work, file->path, &found, VMCTL_JUDGE_MAX_SIZE);
  VmctlGitId id = vmctl_git_id_parse (file->id);
  VmctlGitBlobs blobs = vmctl_git_blobs_of (found.mode, content, id.size);

  return vmctl_git_blobs_have (&blobs, &id);
}

gboolean
vmctl_blobs_is_taken_back (VmctlWorker *worker, const VmctlCommitFile *file)
{
  const VmctlEntry *held =
      worker->held != NULL ? vmctl_journal_find (worker->held->journal, file->path) : NULL;
  g_autoptr (GBytes) left =
      held != NULL
          ? vmctl_worker_read_bytes (worker->held, held, &held->stored.after, VMCTL_JUDGE_MAX_SIZE)
      : vmctl_path_is_plain (file->path)
          ? vmctl_traces_read_file (worker, file->path, VMCTL_JUDGE_MAX_SIZE)
          : NULL;

  if (left == NULL || file->old_mode == 0 || file->from != NULL)
    return left == NULL && file->mode != 0;

  VmctlGitId id = vmctl_git_id_parse (file->old_id);
  VmctlGitBlobs blobs = vmctl_git_blobs_of (file->old_mode, left, id.size);

  return vmctl_git_blobs_have (&blobs, &id);
}

/* The view lets such a version of a held file pass, too. */
static gboolean
is_on_branch (const VmctlCommitSearch *search, VmctlTrees *branches, const VmctlCommitFile *file)
{
  g_autoptr (GArray) versions = vmctl_trees_find (branches, file->path + strlen (search->top) + 1);
  VmctlGitFile committed = { file->mode, vmctl_git_id_parse (file->id) };

  VMCTL_FOREACH_ELEMENT (const VmctlGitFile, version, versions)
    if (vmctl_git_file_equal (version, &committed))
      return TRUE;
  return FALSE;
}

static gboolean
is_earlier_guests (const VmctlShare *share, const VmctlCommitFile *file)
{
  VMCTL_FOREACH (const VmctlCarried, carried, share->carried)
    if (g_str_equal (carried->id, file->id))
      return TRUE;
  return FALSE;
}

/* A guest that can't read the objects could still name one in a tree of its own. */
static gboolean
hides_objects (const VmctlCommitSearch *search)
{
  for (const char *const *name = VMCTL_ARGV ("objects/00/0", "objects/pack/pack-0.pack");
       *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (search->repository->folder, *name);

      if (vmctl_rules_secrecy (search->worker->rules, path, FALSE) == VMCTL_HIDDEN)
        return TRUE;
    }
  return FALSE;
}

void
vmctl_blobs_take (VmctlCommitSearch *search, GPtrArray *files)
{
  if (files->len == 0 || hides_objects (search))
    return;

  g_autoptr (GArray) list = list_wanted (search, files);
  g_autoptr (GPtrArray) tips = g_ptr_array_copy (search->start, NULL, NULL);
  gint64 deadline = MIN (vmctl_deadline (TAKE_SECONDS),
                         search->deadline + (gint64) TAKE_SECONDS * G_USEC_PER_SEC);

  g_ptr_array_add (tips, NULL);

  g_autoptr (VmctlTrees) branches =
      vmctl_trees_new (search->reader, (const char *const *) tips->pdata);

  VMCTL_FOREACH_ELEMENT (const Wanted, wanted, list)
    {
      VmctlCommitFile *file = wanted->file;

      if (g_get_monotonic_time () >= deadline)
        break;
      take (search, file->path, file->id, wanted->size);
      take (search, file->from != NULL ? file->from : file->path, file->old_id, wanted->old_size);
      file->is_users =
          has_blob (file->mode) && !is_earlier_guests (search->worker->share, file)
          && (was_working_file (search->worker, file)
              || (file->hold != VMCTL_HOLD_NONE && is_on_branch (search, branches, file)));
    }
}

/* Has no content if @kept makes no sense, as in an export that someone made up. */
static VmctlState
state_of (const VmctlKeptBlob *kept)
{
  gsize size = 0;
  g_autofree guchar *digest = g_base64_decode (kept->digest, &size);
  VmctlState state = { S_IFREG, .size = kept->size };

  if (size != sizeof state.digest || kept->size < 0 || kept->size > VMCTL_JUDGE_MAX_SIZE)
    return (VmctlState){ S_IFREG, .size = 1 };
  memcpy (state.digest.bytes, digest, size);
  state.content = kept->place;
  return state;
}

void
vmctl_blobs_index (VmctlCommits *commits)
{
  VMCTL_FOREACH (VmctlKeptBlob, kept, commits->work->blobs)
    {
      VmctlState state = state_of (kept);

      vmctl_pool_note (vmctl_journal_pool (commits->worker->journal), &state);
      g_hash_table_insert (commits->blobs, (gpointer) kept->id, kept);
    }
}

GBytes *
vmctl_blobs_read (VmctlCommits *commits, const char *id)
{
  GBytes *blob = id != NULL ? g_hash_table_lookup (commits->loaded, id) : NULL;
  const VmctlKeptBlob *kept = id != NULL ? g_hash_table_lookup (commits->blobs, id) : NULL;

  if (kept == NULL)
    return blob != NULL ? g_bytes_ref (blob) : NULL;

  VmctlState state = state_of (kept);

  blob = vmctl_journal_read_bytes (commits->worker->journal, &state, VMCTL_JUDGE_MAX_SIZE);
  if (blob == NULL && errno == EBADMSG)
    vmctl_worker_note_damage (commits->worker, VMCTL_JOURNAL_CONTENTS);
  return blob;
}
