/* Tells the changes to git's settings and pointers that the view let pass for their content, and
 * the hooks of git-lfs. They deserve no flag. */
#include "project/journal/worker.h"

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
  VmctlGitOwner owner = { found, found == NULL, vmctl_git_is_any_checkout };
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

#define MAX_HOOK_SIZE 1024
/* git-lfs writes its hooks whenever it runs. Its releases differ only in a message, which may
 * hold nothing that a shell expands. %s is the hook's name. */
#define LFS_HOOK                                                                                   \
  "\\A#!/bin/sh\\ncommand -v git-lfs >/dev/null 2>&1 \\|\\| \\{ "                                  \
  "(echo >&2|printf >&2 \"\\\\n%%s\\\\n\\\\n\") \"([-\\w ./'(),;]|\\\\n)*\"; exit 2; \\}\\n"       \
  "git lfs %s \"\\$@\"\\n\\z"

static gboolean
is_lfs_hook (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
             const char *name)
{
  g_autoptr (GBytes) bytes =
      S_ISREG (state->mode) ? vmctl_worker_read_bytes (worker, entry, state, MAX_HOOK_SIZE) : NULL;
  g_autofree char *pattern = g_strdup_printf (LFS_HOOK, name);
  const char *text = bytes != NULL ? g_bytes_get_data (bytes, NULL) : NULL;

  return text != NULL && strlen (text) == g_bytes_get_size (bytes)
         && g_regex_match_simple (pattern, text, G_REGEX_RAW, 0);
}

gboolean
vmctl_delta_is_lfs_hook (VmctlWorker *worker, const VmctlDelta *change)
{
  static const char *const names[] = { "pre-push", "post-checkout", "post-commit", "post-merge",
                                       NULL };
  const VmctlEntry *entry = change->entry;
  const char *slash = strrchr (entry->path, '/');

  return slash != NULL && g_strv_contains (names, slash + 1)
         && is_lfs_hook (worker, entry, change->after, slash + 1)
         && (change->before->mode == 0 || is_lfs_hook (worker, entry, change->before, slash + 1));
}
