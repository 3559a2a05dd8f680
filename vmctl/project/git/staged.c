/* Saves the contents that the user had only in git's index, before a forced run replaces them. */
#include "base/files.h"
#include "base/program.h"
#include "project/git/merge.h"
#include "project/git/objects.h"

#include <errno.h>

/* The paths whose entries differ from HEAD; NULL if there is no HEAD. */
static GHashTable *
list_staged (VmctlMerge *merge, const char *dir)
{
  g_autoptr (GString) output = vmctl_git_run (
      merge->git, dir, NULL,
      VMCTL_ARGV ("diff-index", "--cached", "--name-only", "-z", "HEAD", "--"), NULL);
  GHashTable *paths = output != NULL ? g_hash_table_new (NULL, NULL) : NULL;
  const char *path = NULL;

  for (gsize at = 0; output != NULL && (path = vmctl_git_next (output, &at, '\0')) != NULL;)
    g_hash_table_add (paths, (gpointer) g_intern_string (path));
  return paths;
}

static gboolean
save_blob (VmctlMerge *merge, const char *name, const char *id, VmctlJournal *replaced,
           gint64 number)
{
  g_autoptr (GString) blob = vmctl_git_run (merge->git, merge->git->scratch, NULL,
                                            VMCTL_ARGV ("cat-file", "blob", id), NULL);
  g_autofree char *path =
      vmctl_path (merge->undo ? "redo-staged" : "undo-staged", merge->repository->folder, name);
  VmctlState state = { .mode = S_IFREG | 0600, .mtime = { time (NULL) }, .atime = { time (NULL) } };

  if (blob == NULL)
    {
      vmctl_merge_add_conflict (merge, name, VMCTL_CONFLICT_NOT_SAVED, "git can't read it");
      return FALSE;
    }

  g_auto (VmctlContent) content =
      vmctl_content_of_bytes (g_bytes_new_static (blob->str, blob->len));

  if ((content.size == 0
       || vmctl_pool_keep (vmctl_journal_pool (replaced), &content, &state, G_MAXINT64))
      && vmctl_journal_add (replaced, path, &state, number) != NULL)
    return TRUE;
  vmctl_merge_add_conflict (merge, name, VMCTL_CONFLICT_NOT_SAVED, g_strerror (errno));
  return FALSE;
}

gboolean
vmctl_merge_save_staged (VmctlMerge *merge, VmctlJournal *replaced, gint64 number)
{
  g_autoptr (GHashTable) staged = NULL;
  g_autofree char *listed = NULL;

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, step, merge->steps)
    {
      const char *path = vmctl_git_indexed_path (step->name);
      g_autoptr (GPtrArray) blobs = g_ptr_array_new ();
      g_autofree char *dir = vmctl_path (merge->git->folder, vmctl_git_beside (step->name, ""));

      if (path == NULL || step->old == step->middle)
        continue;
      if (g_strcmp0 (dir, listed) != 0)
        {
          g_clear_pointer (&staged, g_hash_table_unref);
          staged = list_staged (merge, dir);
          g_free (listed);
          listed = g_steal_pointer (&dir);
        }
      vmctl_git_add_ids (step->name, step->old, NULL, blobs);
      /* The sides of an unfinished merge are in its commits. */
      if (blobs->len == 1
          && (staged == NULL || g_hash_table_contains (staged, g_intern_string (path)))
          && !save_blob (merge, step->name, blobs->pdata[0], replaced, number))
        return FALSE;
    }
  return TRUE;
}

void
vmctl_merge_recover_staged (VmctlMerge *merge, VmctlJournal *replaced)
{
  VMCTL_FOREACH_ELEMENT (VmctlGitMove, step, merge->steps)
    {
      g_autofree char *path = vmctl_path (merge->undo ? "undo-staged" : "redo-staged",
                                          merge->repository->folder, step->name);
      const VmctlEntry *entry = vmctl_journal_find (replaced, path);
      g_autoptr (GBytes) bytes =
          entry != NULL
              ? vmctl_journal_read_bytes (replaced, &entry->stored.before, merge->git->max_output)
              : NULL;
      g_autoptr (GString) input =
          bytes != NULL
              ? g_string_new_len (g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes))
              : NULL;
      G_GNUC_UNUSED g_autoptr (GString) id =
          input != NULL ? vmctl_git_run (merge->git, merge->git->scratch, input,
                                         VMCTL_ARGV ("hash-object", "-w", "--stdin"), NULL)
                        : NULL;
    }
}
