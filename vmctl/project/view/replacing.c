/* Writes a whole file on the host, through the journal, as any change of the guest's goes. */
#include "base/fd.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>

static gboolean
make_folder (const VmctlState *state, const VmctlState *hosts, int dir, const char *name)
{
  vmctl_autofd int folder = S_ISDIR (hosts->mode) || mkdirat (dir, name, 0700) == 0
                                ? vmctl_open_beneath (dir, name, O_RDONLY | O_DIRECTORY)
                                : -1;
  struct stat status;

  /* A new folder may have inherited the set-group bit. Some file systems have one mode for all. */
  return folder >= 0 && fstat (folder, &status) == 0
         && (fchmod (folder, (state->mode & (S_ISVTX | ACCESSPERMS)) | (status.st_mode & S_ISGID))
                 == 0
             || errno == EPERM);
}

static gboolean
replace (VmctlView *view, const char *path, const VmctlState *hosts, const VmctlState *state,
         const VmctlContent *content, int dir, const char *name)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *temporary = g_strconcat (folder, "/.vmctl-", view->share->nonce, NULL);

  if (!vmctl_view_begin_name (view, path))
    return FALSE;
  if (hosts->mode != 0 && (state->mode == 0 || S_ISDIR (state->mode) != S_ISDIR (hosts->mode))
      && unlinkat (dir, name, S_ISDIR (hosts->mode) ? AT_REMOVEDIR : 0) < 0)
    return FALSE;
  if (state->mode == 0 || S_ISDIR (state->mode))
    return state->mode == 0 || make_folder (state, hosts, dir, name);
  /* The temporary name is in the journal too, so that an undo removes what a crash leaves. */
  return vmctl_recorder_begin (view->recorder, temporary)
         && vmctl_state_write (state, content, dir, temporary + strlen (folder) + 1, name);
}

VmctlConflict
vmctl_view_replace (VmctlView *view, const char *path, const VmctlState *hosts,
                    const VmctlState *state, const VmctlContent *content)
{
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (view->root, path, &name);
  VmctlState now;

  if (dir < 0)
    return VMCTL_CONFLICT_NO_FOLDER;
  /* The host may have saved the file while its new content was worked out. */
  if (vmctl_state_read (view->root, path, &now) && !vmctl_state_untouched (hosts, &now))
    return VMCTL_CONFLICT_CHANGED;

  gboolean is_done = replace (view, path, hosts, state, content, dir, name);

  if (is_done)
    vmctl_backdating_settle (&view->guard->truth->backdating, dir, name, AT_SYMLINK_NOFOLLOW);
  vmctl_view_end (view, FALSE, is_done);
  if (!is_done)
    return errno == ENOTEMPTY ? VMCTL_CONFLICT_NOT_EMPTY : VMCTL_CONFLICT_NOT_WRITTEN;
  vmctl_view_report (view, VMCTL_VIEW_CHANGED, path);
  vmctl_guard_notice (view->guard, path, state->mode);
  vmctl_view_queue_git (view, path, VMCTL_GIT_WRITTEN);
  return VMCTL_CONFLICT_NONE;
}
