/* Has git read a repository's values as they were at one end of a turn. */
#include "project/git/snapshot.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/journal/worker.h"
#include "project/layout.h"

#include <fcntl.h>

#define SNAPSHOT VMCTL_JAIL_SCRATCH "/snapshot"

static gboolean
place (const char *name, const VmctlContent *content)
{
  g_autofree char *path = vmctl_path (SNAPSHOT, name);
  g_autofree char *folder = g_path_get_dirname (path);
  vmctl_autofd int fd = g_mkdir_with_parents (folder, 0700) == 0
                            ? open (path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                            : -1;

  return fd >= 0 && vmctl_content_copy (content, fd);
}

/* Format 1 kept only the files that the guest changed. The others are taken from the folder, if
 * they are older than the session. */
static void
place_from_folder (VmctlSnapshots *source, const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);
  g_autoptr (GPtrArray) names = vmctl_list_beneath (source->root, path);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  VmctlState now;

  for (guint i = 0; names != NULL && i < names->len; i++)
    place_from_folder (source, path, names->pdata[i]);
  if (vmctl_journal_find (source->worker->journal, path) != NULL
      || !vmctl_state_read (source->root, path, &now) || !S_ISREG (now.mode)
      || vmctl_git_kind (vmctl_repository_inside (source->repository, path)) >= VMCTL_GIT_UNITS)
    return;

  gboolean is_newer = vmctl_time_to_microseconds (now.mtime) > source->began;

  /* A newer loose ref is one that only the host has moved. HEAD only gives the index its
   * meaning. */
  if (is_newer && g_str_equal (name, "packed-refs"))
    source->repository->outdated = TRUE;
  else if ((!is_newer || g_str_equal (name, "HEAD") || g_str_has_prefix (name, "sharedindex"))
           && vmctl_content_open (source->root, path, &now, &content))
    place (vmctl_repository_inside (source->repository, path), &content);
}

static void
place_unchanged (VmctlSnapshots *source, const VmctlTurn *turn, const char *checkout)
{
  g_autofree char *folder = vmctl_path (source->repository->folder, checkout);
  g_autoptr (GPtrArray) names = vmctl_list_beneath (source->root, folder);

  for (guint i = 0; names != NULL && i < names->len; i++)
    if (vmctl_git_kind (names->pdata[i]) == turn->unit)
      place_from_folder (source, folder, names->pdata[i]);
}

static gboolean
make_snapshot (VmctlSnapshots *source, const VmctlTurn *turn, gboolean at_end, GError **error)
{
  vmctl_remove_tree (SNAPSHOT, NULL);
  VMCTL_FOREACH_PAIR (path, data, at_end ? turn->newest : turn->oldest)
    {
      const VmctlEntry *entry = data;
      const VmctlState *state = at_end ? &entry->stored.after : &entry->stored.before;
      g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

      if (S_ISREG (state->mode)
          && !(vmctl_worker_read (source->worker, entry, state, &content)
               && place (vmctl_repository_inside (source->repository, entry->path), &content)))
        return vmctl_fail (error, FAILED, "can't read %s", entry->path);
    }
  if (source->is_first_format)
    VMCTL_FOREACH_PAIR (checkout, unused, turn->checkouts)
      place_unchanged (source, turn, checkout);
  return TRUE;
}

static void
place_text (const char *checkout, const char *name, const char *text)
{
  g_autofree char *path = g_strconcat (checkout, name, NULL);
  g_auto (VmctlContent) content = vmctl_content_of_bytes (g_bytes_new_static (text, strlen (text)));

  place (path, &content);
}

/* Git reads nothing of a repository that has no sound HEAD. */
static gboolean
read_checkout (VmctlSnapshots *source, const VmctlTurn *turn, const char *checkout,
               GHashTable *values, GError **error)
{
  g_autofree char *head = g_strconcat (checkout, "HEAD", NULL);
  g_autoptr (GError) failure = NULL;

  if (*checkout != '\0')
    place_text (checkout, "commondir", "../..\n");
  if (turn->unit == VMCTL_GIT_REFS
      && vmctl_git_read_refs (source->git, SNAPSHOT, checkout, values, &failure))
    return TRUE;
  if (failure != NULL && !vmctl_error_is (failure, INVALID_DATA))
    return vmctl_fail (error, FAILED, "%s", failure->message);
  place_text (checkout, "HEAD", "ref: refs/heads/none\n");

  gboolean read = (turn->unit == VMCTL_GIT_REFS ? vmctl_git_read_refs : vmctl_git_read_index) (
      source->git, SNAPSHOT, checkout, values, error);

  g_hash_table_remove (values, head);
  return read;
}

gboolean
vmctl_snapshot_read (VmctlSnapshots *source, const VmctlTurn *turn, gboolean at_end,
                     GHashTable *values, GError **error)
{
  g_autoptr (GList) checkouts =
      g_list_sort (g_hash_table_get_keys (turn->checkouts), (GCompareFunc) strcmp);

  if (!make_snapshot (source, turn, at_end, error))
    return FALSE;
  for (GList *checkout = checkouts; checkout != NULL; checkout = checkout->next)
    if (!read_checkout (source, turn, checkout->data, values, error))
      {
        /* If only packed-refs is nonsense, the loose refs still say what the guest did. */
        if (turn->unit == VMCTL_GIT_REFS && make_snapshot (source, turn, at_end, NULL)
            && unlink (SNAPSHOT "/packed-refs") == 0)
          read_checkout (source, turn, checkout->data, values, NULL);
        return FALSE;
      }
  return TRUE;
}
