/* Stores and loads what git says of a session's work, and marks the changes by it. */
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "project/areas.h"
#include "project/commits/work.h"
#include "project/layout.h"

/* A digest, and then a VmctlGitWork as JSON. That can be far larger than other stored files. */
#define STORED_PATH VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_COMMITS

static VmctlCommits *
commits_new (VmctlWorker *worker)
{
  VmctlCommits commits = {
    worker,
    .blobs = g_hash_table_new (g_str_hash, g_str_equal),
    .loaded =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .committed = g_hash_table_new (g_str_hash, g_str_equal),
    .ignored = g_hash_table_new (g_str_hash, g_str_equal),
    .touched = g_hash_table_new (g_str_hash, g_str_equal),
    .fetched = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };

  return g_memdup2 (&commits, sizeof commits);
}

void
vmctl_commits_free (VmctlCommits *commits)
{
  g_hash_table_unref (commits->blobs);
  g_hash_table_unref (commits->loaded);
  g_hash_table_unref (commits->committed);
  g_hash_table_unref (commits->ignored);
  g_hash_table_unref (commits->touched);
  g_hash_table_unref (commits->fetched);
  g_clear_pointer (&commits->work, vmctl_git_work_free);
  g_free (commits);
}

static void
find_work (VmctlCommits *commits)
{
  g_autoptr (GHashTable) heads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  commits->work = vmctl_git_work_new ();
  vmctl_commits_search (commits, heads);
  /* Without the project, nothing tells which files are tracked. */
  if (faccessat (commits->worker->work, VMCTL_AREA_PROJECT, F_OK, 0) == 0)
    vmctl_marks_find (commits, heads);
}

static gboolean
read_stored (VmctlCommits *commits)
{
  g_autoptr (GString) file = vmctl_read_file (STORED_PATH, VMCTL_GIB, NULL);

  if (file == NULL)
    return FALSE;

  gsize size = file->len > sizeof (VmctlDigest) ? file->len - sizeof (VmctlDigest) : 0;
  const char *text = file->str + file->len - size;
  VmctlDigest digest = vmctl_digest_of (text, size);

  if (size > 0 && vmctl_digest_equal (&digest, file->str))
    commits->work = vmctl_value_parse (&vmctl_git_work_type, text, size, NULL);
  if (commits->work == NULL)
    {
      vmctl_worker_note_damage (commits->worker, VMCTL_JOURNAL_COMMITS);
      commits->work = vmctl_git_work_new ();
    }
  vmctl_blobs_index (commits);
  return TRUE;
}

static void
index_commits (VmctlCommits *commits)
{
  VMCTL_FOREACH (const VmctlStoredCommit, commit, commits->work->commits)
    VMCTL_FOREACH (const VmctlCommitFile, file, commit->files)
      g_hash_table_add (commits->touched, (gpointer) file->path);
  VMCTL_FOREACH (const VmctlStoredCommit, entry, commits->work->fetched)
    {
      g_autofree char *host = vmctl_share_to_host (commits->worker->share, entry->repository);

      for (GStrv ref = entry->refs; *ref != NULL; ref++)
        g_hash_table_add (commits->fetched, g_strjoin (" ", vmctl_git_ref_name (*ref), host, NULL));
      VMCTL_FOREACH (const VmctlCommitFile, file, entry->files)
        if (file->id != NULL)
          g_hash_table_add (commits->fetched, g_strjoin (" ", file->id, file->path, NULL));
    }
}

gboolean
vmctl_commits_is_fetched (VmctlCommits *commits, const VmctlCarried *version)
{
  g_autofree char *file = g_strjoin (" ", version->id, version->path, NULL);
  g_autofree char *ref = g_strjoin (" ", version->by, version->repository, NULL);

  return g_hash_table_contains (commits->fetched, file)
         || (g_hash_table_contains (commits->fetched, ref)
             && !g_hash_table_contains (commits->touched, version->path));
}

VmctlCommits *
vmctl_commits_load (VmctlWorker *worker)
{
  VmctlCommits *commits = commits_new (worker);

  if (!read_stored (commits))
    find_work (commits);
  for (GStrv key = commits->work->committed; *key != NULL; key++)
    g_hash_table_add (commits->committed, *key);
  VMCTL_FOREACH (VmctlIgnoredFiles, files, commits->work->ignored)
    for (GStrv key = files->keys; *key != NULL; key++)
      g_hash_table_insert (commits->ignored, *key, files);
  index_commits (commits);
  return commits;
}

gboolean
vmctl_commits_save (VmctlWorker *worker, GError **error)
{
  g_autoptr (VmctlCommits) commits = commits_new (worker);

  commits->keeps = TRUE;
  find_work (commits);

  g_autofree char *text = vmctl_value_print (&vmctl_git_work_type, commits->work);
  VmctlDigest digest = vmctl_digest_of (text, strlen (text));
  g_autoptr (GString) file = g_string_new_len ((const char *) &digest, sizeof digest);

  if (commits->work->blobs->len > 0 && !vmctl_pool_sync (vmctl_journal_pool (worker->journal)))
    return vmctl_fail_errno (error, "can't write the journal");
  g_string_append (file, text);
  return vmctl_write_file (STORED_PATH, file->str, (gssize) file->len, error);
}

void
vmctl_commits_check (VmctlWorker *worker)
{
  g_autoptr (VmctlCommits) commits = commits_new (worker);

  if (read_stored (commits))
    VMCTL_FOREACH (const VmctlKeptBlob, kept, commits->work->blobs)
      g_bytes_unref (vmctl_blobs_read (commits, kept->id));
}

/* A rename has a mark only if both of its paths do. */
static gpointer
find_mark (GHashTable *marks, const VmctlDelta *delta, gboolean is_held)
{
  g_autofree char *key = vmctl_marks_key (delta->entry->path, is_held);
  g_autofree char *from = delta->from != NULL ? vmctl_marks_key (delta->from->path, is_held) : NULL;

  return from == NULL || g_hash_table_contains (marks, from) ? g_hash_table_lookup (marks, key)
                                                             : NULL;
}

void
vmctl_commits_mark (VmctlCommits *commits, const VmctlDelta *delta, VmctlChange *change)
{
  const VmctlIgnoredFiles *ignored = find_mark (commits->ignored, delta, change->held);

  change->committed = find_mark (commits->committed, delta, change->held) != NULL;
  change->ignored = ignored != NULL;
  if (change->committed && !g_hash_table_contains (commits->touched, delta->entry->path))
    vmctl_strv_add (&change->traits, VMCTL_TRAIT_BROUGHT);
  if (ignored == NULL)
    return;

  g_autofree char *folder = vmctl_share_show_path (commits->worker->share, ignored->fold);

  vmctl_strv_add (&change->traits, "ignored");
  if (ignored->is_new)
    vmctl_strv_add (&change->traits, "newly-ignored");
  if (change->fold == NULL)
    change->fold = g_strconcat (folder, "/", NULL);
}
