/* Makes the patch of one change. It shows no credential of the user's. One that `git apply` would
 * refuse, and with it all the others, is written as a comment. */
#include "evidence/patch.h"
#include "project/areas.h"
#include "project/journal/worker.h"
#include "project/layout.h"
#include "project/memory.h"

static gboolean
is_for_git_apply (const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);

  return g_str_has_prefix (path, VMCTL_AREA_PROJECT "/") && strstr (folded, "/.git/") == NULL
         && !g_str_has_suffix (folded, "/.git");
}

/* If not, what looks like a token there is the guest's own, and the patch is right only with it. */
static gboolean
had_users_secret (VmctlWorker *worker, const VmctlMixedFormat *format, const VmctlEntry *entry)
{
  for (; entry != NULL; entry = entry->previous)
    if (S_ISREG (entry->stored.before.mode))
      {
        g_autoptr (GBytes) bytes =
            vmctl_worker_read_bytes (worker, entry, &entry->stored.before, VMCTL_PATCH_MAX_SIZE);

        if (bytes == NULL || vmctl_mixed_hides (format, bytes))
          return TRUE;
      }
  return FALSE;
}

static GBytes *
read_side (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
           gboolean *is_cleaned)
{
  GBytes *bytes = vmctl_worker_read_bytes (worker, entry, state, VMCTL_PATCH_MAX_SIZE);
  /* A held change is between two versions that the guest saw. */
  const VmctlMixedFormat *format =
      worker->shared == NULL ? vmctl_worker_format (worker, entry->path) : NULL;

  if (format == NULL || bytes == NULL || !S_ISREG (state->mode)
      || !vmctl_mixed_hides (format, bytes) || !had_users_secret (worker, format, entry))
    return bytes;

  g_autoptr (GBytes) whole = bytes;

  *is_cleaned = TRUE;
  return format->clean (whole);
}

/* Whether the user's file has lines that a held change to it doesn't know. */
static gboolean
has_hidden_lines (VmctlWorker *worker, const char *path)
{
  const VmctlMixedFormat *format = vmctl_worker_format (worker, path);
  VmctlState now;
  g_autoptr (GBytes) bytes =
      format != NULL && vmctl_state_read (worker->target, path, &now) && S_ISREG (now.mode)
          ? vmctl_state_bytes (worker->target, path, &now, VMCTL_MIXED_MAX_SIZE)
          : NULL;

  return bytes != NULL && vmctl_mixed_hides (format, bytes);
}

static char *
comment_out (const GString *patch)
{
  GString *comment = g_string_sized_new (patch->len);

  for (gsize i = 0; i < patch->len; i++)
    g_string_append_c (g_string_append (comment, i == 0 || patch->str[i - 1] == '\n' ? "# " : ""),
                       patch->str[i]);
  return g_string_free (comment, FALSE);
}

/* A repository that lies outside of the project is shown as its ".git". */
static char *
name_in_patch (const VmctlShare *share, const char *path)
{
  if (vmctl_is_in_memory (path))
    return vmctl_share_show_path (share, path);
  return g_strconcat (vmctl_path_within (path, VMCTL_AREA_REPOSITORY) ? ".git" : "",
                      path + strcspn (path, "/"), NULL);
}

char *
vmctl_worker_make_patch (VmctlWorker *worker, const VmctlDelta *change)
{
  const VmctlEntry *source = change->from != NULL ? change->from : change->entry;
  gboolean is_held = worker->shared != NULL;
  gboolean is_comment =
      !vmctl_is_in_memory (source->path)
      && !(is_for_git_apply (change->entry->path) && is_for_git_apply (source->path));

  if (is_comment && !is_held)
    return NULL;

  gboolean same_bytes =
      change->before->content != 0 && change->before->content == change->after->content;
  g_autoptr (GBytes) old =
      same_bytes ? g_bytes_new (NULL, 0) : read_side (worker, source, change->before, &is_comment);
  g_autoptr (GBytes) new = same_bytes
                               ? g_bytes_ref (old)
                               : read_side (worker, change->entry, change->after, &is_comment);
  g_autofree char *old_name = name_in_patch (worker->share, source->path);
  g_autofree char *new_name = name_in_patch (worker->share, change->entry->path);
  g_autoptr (GString) patch = g_string_new (NULL);

  vmctl_patch_append (patch, &(VmctlPatchSide){ old_name, change->before->mode, old },
                      &(VmctlPatchSide){ new_name, change->after->mode, new });
  if (patch->len == 0)
    return NULL;
  return is_comment || (is_held && has_hidden_lines (worker, source->path))
             ? comment_out (patch)
             : g_string_free (g_steal_pointer (&patch), FALSE);
}
