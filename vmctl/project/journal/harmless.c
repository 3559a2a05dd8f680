/* Tells the changes to git's settings and pointers that the view let pass for their content. They
 * deserve no flag. */
#include "project/journal/worker.h"

static gboolean
is_any_checkout (const char *path, const char *value, gpointer data)
{
  return TRUE;
}

/* The user may also have applied keys while the session ran. */
static gboolean
has_harmless_keys (VmctlWorker *worker, const VmctlEntry *entry)
{
  const VmctlMixedFormat *format = &vmctl_mixed_git_config;
  g_autoptr (GBytes) found =
      vmctl_worker_read_bytes (worker, entry, &entry->stored.before, VMCTL_MIXED_MAX_SIZE);
  g_autoptr (GBytes) left =
      vmctl_worker_read_bytes (worker, entry, &entry->stored.after, VMCTL_MIXED_MAX_SIZE);

  /* An export has no file with credentials. */
  if (left == NULL || (found == NULL && entry->stored.before.mode != 0))
    return TRUE;

  g_autoptr (GBytes) merged = NULL;
  VmctlGitOwner owner = { found, found == NULL, is_any_checkout };
  VmctlMixedChange change = { worker->share, entry->path,        found, found,
                              left,          VMCTL_PASS_UNASKED, &owner };

  return format->merge_whole (&change, &merged) && merged != NULL && format->same (merged, left);
}

gboolean
vmctl_delta_is_harmless (VmctlWorker *worker, const VmctlDelta *change)
{
  const char *path = change->entry->path;

  /* A session of 0.1.0 held nothing. */
  if (worker->shared != NULL || *worker->share->rules.git_settings == NULL
      || !S_ISREG (change->after->mode | change->before->mode))
    return FALSE;
  if (g_str_has_suffix (path, "/.git") || g_str_has_suffix (path, "/commondir")
      || g_str_has_suffix (path, "/gitdir"))
    return vmctl_journal_find (worker->held->journal, path) != NULL;
  if (change->kind != VMCTL_GIT_SETUP || !g_str_has_suffix (path, "/config"))
    return FALSE;
  for (const VmctlEntry *entry = change->entry; entry != NULL; entry = entry->previous)
    if (!has_harmless_keys (worker, entry))
      return FALSE;
  return TRUE;
}
