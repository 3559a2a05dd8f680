/* What must come before any change: the rules' consent, the journal's copy, and a file of its own
 * for one that has other hard links. */
#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>

/* A ".git" file would put the hidden files around it under an index that was written elsewhere. */
static gboolean
points_git_at_secrets (VmctlView *view, const char *path, mode_t mode)
{
  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *folder =
      !S_ISDIR (mode) && g_str_has_suffix (folded, "/.git") ? g_path_get_dirname (path) : NULL;

  return folder != NULL && vmctl_guard_hides_untracked (view->guard, folder);
}

gboolean
vmctl_view_allow (VmctlView *view, const char *path, VmctlOperation operation, mode_t mode)
{
  int reason = strchr (path, '/') == NULL && operation != VMCTL_CHANGE
                   ? EROFS
                   : vmctl_guard_check (view->guard, path, operation, mode);

  if (vmctl_guard_hides_path (view->guard, path))
    return vmctl_view_refuse (view, VMCTL_VIEW_HIDDEN, path, EACCES);
  if (reason == 0 && operation == VMCTL_CREATE && points_git_at_secrets (view, path, mode))
    reason = EACCES;
  return reason == 0 || vmctl_view_refuse (view, VMCTL_VIEW_REFUSED, path, reason);
}

static gboolean
allow_content (VmctlView *view, const char *from, const char *to)
{
  vmctl_tracked_catch_up (view->guard->tracked, to);
  return vmctl_guard_admits (view->guard, from, to)
         || vmctl_view_refuse (view, VMCTL_VIEW_REFUSED, to, EACCES);
}

gboolean
vmctl_view_check_written (VmctlView *view, int place)
{
  int failure = errno;

  /* Emptying the index loses nothing, since the journal has what it held before. */
  VMCTL_FOREACH (VmctlEntry, entry, view->recorder->begun)
    if (!vmctl_guard_admits (view->guard, entry->path, entry->path))
      return vmctl_view_refuse (view, VMCTL_VIEW_REFUSED, entry->path,
                                truncate (vmctl_view_fd_path (place).text, 0) == 0 ? EACCES
                                                                                   : errno);
  errno = failure;
  return TRUE;
}

gboolean
vmctl_view_has_room (VmctlView *view, gint64 bytes)
{
  return view->share->quota == 0
         || bytes <= view->share->quota - view->recorder->growth
                         - vmctl_nodes_nameless_bytes (view->nodes)
         || vmctl_view_refuse (view, VMCTL_VIEW_QUOTA, "", EDQUOT);
}

static gboolean
begin (VmctlView *view, const char *path)
{
  vmctl_tracked_catch_up (view->guard->tracked, path);
  return vmctl_path_within (path, VMCTL_AREA_CONFIGS)
         || (vmctl_turns_begin (view->turns, path) && vmctl_recorder_begin (view->recorder, path))
         || vmctl_view_refuse (view, VMCTL_VIEW_UNSAVED, path, errno);
}

static gboolean
begin_name (VmctlView *view, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return begin (view, path)
         && (vmctl_path_within (path, VMCTL_AREA_CONFIGS)
             || vmctl_recorder_note_folder (view->recorder, folder));
}

int
vmctl_view_prepare_name (fuse_req_t request, fuse_ino_t inode, const char *name,
                         VmctlOperation operation, mode_t mode)
{
  VmctlView *view = fuse_req_userdata (request);
  const VmctlNode *parent = vmctl_view_node (request, inode);
  g_autofree char *path = vmctl_nodes_path (parent, name);
  /* The folder is opened by its path, since that is what the rules and the journal go by. */
  vmctl_autofd int dir =
      vmctl_view_allow (view, path, operation, mode)
              && (operation != VMCTL_CREATE || vmctl_view_has_room (view, VMCTL_BYTES_PER_NAME))
          ? vmctl_nodes_open_by_path (view->nodes, parent)
          : -1;

  if (dir < 0 && errno == ESTALE && parent->unlinked)
    errno = ENOENT;
  return dir >= 0 && begin_name (view, path) ? g_steal_fd (&dir) : -1;
}

/* Replaces the file at @path with a copy, so that a change can't reach its other hard links. The
 * copy's temporary name is in the journal too, so that an undo removes what a crash leaves. */
static gboolean
break_link (VmctlView *view, VmctlNode *node, const char *path, VmctlState *file)
{
  g_autofree char *random = vmctl_random_hex (8);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *temporary = g_strconcat (folder, "/.vmctl-", random, NULL);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (view->root, path, &name);

  file->mode &= ~(guint32) (S_ISUID | S_ISGID);
  if (dir < 0 || !vmctl_view_has_room (view, file->allocated) || !begin_name (view, temporary)
      || !vmctl_content_open (view->root, path, file, &content)
      || !vmctl_state_write (file, &content, dir, temporary + strlen (folder) + 1, name))
    return FALSE;

  vmctl_autofd int copy = vmctl_open_beneath (dir, name, O_PATH);

  return copy >= 0 && vmctl_nodes_replace (view->nodes, node, copy);
}

/* Gives the guest a nameless copy of a file that it holds open, and whose remaining names are all
 * the host's. */
static gboolean
detach (VmctlView *view, VmctlNode *node, int fd, const VmctlState *file)
{
  g_auto (VmctlContent) content = { vmctl_view_reopen (fd, O_RDONLY), file->size };
  vmctl_autofd int copy =
      open (VMCTL_JAIL_JOURNAL, O_TMPFILE | O_RDWR | O_CLOEXEC, file->mode & ACCESSPERMS);

  return content.fd >= 0 && copy >= 0 && vmctl_view_has_room (view, file->allocated)
         && vmctl_content_copy (&content, copy) && vmctl_nodes_replace (view->nodes, node, copy);
}

static gboolean
prepare_moved_file (VmctlView *view, VmctlNode *node, int fd, const VmctlState *file)
{
  if (file->links == 0)
    return TRUE;
  if (vmctl_guard_hides (view->guard, NULL, file, fd, NULL))
    {
      errno = EACCES;
      return FALSE;
    }
  if (vmctl_recorder_owns_links (view->recorder, file))
    return vmctl_recorder_begin_file (view->recorder, file);
  if (node->unlinked && S_ISREG (file->mode))
    return detach (view, node, fd, file);
  /* The host has moved the file to where the journal can't follow. */
  errno = ESTALE;
  return FALSE;
}

int
vmctl_view_prepare_file (fuse_req_t request, fuse_ino_t inode)
{
  VmctlView *view = fuse_req_userdata (request);
  VmctlNode *node = vmctl_view_node (request, inode);
  g_autofree char *path = vmctl_nodes_path (node, NULL);
  vmctl_autofd int placed = vmctl_nodes_open_by_path (view->nodes, node);
  vmctl_autofd int fd = placed >= 0 ? vmctl_dup (placed) : vmctl_nodes_open (view->nodes, node);
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0)
    return -1;

  VmctlState file = vmctl_state_of (&status);

  if (placed < 0 && !node->is_stand_in)
    return prepare_moved_file (view, node, fd, &file) ? vmctl_nodes_open (view->nodes, node) : -1;
  if (!vmctl_view_allow (view, path, VMCTL_CHANGE, 0) || !begin (view, path))
    return -1;
  if (vmctl_path_within (path, VMCTL_AREA_CONFIGS) || !vmctl_view_has_other_links (view, &file))
    return g_steal_fd (&fd);
  return break_link (view, node, path, &file) ? vmctl_nodes_open (view->nodes, node) : -1;
}

/* Calls @visit for @from and all below it, each with the path that it would get. */
static gboolean
walk (VmctlView *view, const char *from, const char *to,
      gboolean (*visit) (VmctlView *view, const char *from, const char *to, mode_t mode))
{
  VmctlState now;

  if (!vmctl_state_read (view->root, from, &now) || !visit (view, from, to, now.mode))
    return FALSE;
  if (!S_ISDIR (now.mode))
    return TRUE;

  g_autoptr (GPtrArray) names = vmctl_list_beneath (view->root, from);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *inner_from = vmctl_path (from, names->pdata[i]);
      g_autofree char *inner_to = vmctl_path (to, names->pdata[i]);

      if (!walk (view, inner_from, inner_to, visit))
        return FALSE;
    }
  return names != NULL;
}

/* What the user later wrote into a secret file would show under its other names. */
static gboolean
links_a_secret (VmctlView *view, const char *from, const char *to)
{
  VmctlState now;

  return (vmctl_rules_secrecy (view->guard->rules, to, FALSE) & VMCTL_HIDDEN_BY_NAME)
         && vmctl_state_read (view->root, from, &now) && !S_ISDIR (now.mode) && now.links > 1;
}

gboolean
vmctl_view_allow_link (VmctlView *view, const VmctlNode *node, const VmctlNode *parent,
                       const char *name)
{
  g_autofree char *from = vmctl_nodes_path (node, NULL);
  g_autofree char *to = vmctl_nodes_path (parent, name);

  if ((vmctl_rules_secrecy (view->guard->rules, from, FALSE)
       | vmctl_rules_secrecy (view->guard->rules, to, FALSE))
      & VMCTL_HIDDEN_BY_NAME)
    return vmctl_view_refuse (view, VMCTL_VIEW_REFUSED, to, EPERM);

  /* The file may have lost the name that it was known by. */
  vmctl_autofd int placed = vmctl_nodes_open_by_path (view->nodes, node);

  return allow_content (view, placed >= 0 ? from : NULL, to);
}

static gboolean
may_move (VmctlView *view, const char *from, const char *to, mode_t mode)
{
  if (S_ISDIR (mode))
    vmctl_repositories_discover (view->guard, from);
  return !vmctl_guard_hides_path (view->guard, from) && !vmctl_guard_hides_path (view->guard, to)
         && !links_a_secret (view, from, to)
         && vmctl_guard_check (view->guard, from, VMCTL_REMOVE, 0) == 0
         && vmctl_guard_check (view->guard, to, VMCTL_CREATE, mode) == 0
         && allow_content (view, from, to);
}

gboolean
vmctl_view_allow_move (VmctlView *view, const char *from, const char *to)
{
  VmctlState now;

  if (!vmctl_state_read (view->root, from, &now))
    return FALSE;
  /* On EXDEV, `mv` falls back to copying and removing, file by file, as far as each is allowed. */
  if (S_ISDIR (now.mode) ? vmctl_guard_check (view->guard, from, VMCTL_CHANGE, 0) == 0
                               && !walk (view, from, to, may_move)
                         : links_a_secret (view, from, to))
    return vmctl_view_refuse (view, VMCTL_VIEW_REFUSED, from, EXDEV);
  return vmctl_view_allow (view, from, VMCTL_REMOVE, 0)
         && vmctl_view_allow (view, to, VMCTL_CREATE, now.mode) && allow_content (view, from, to);
}

static gboolean
begin_both (VmctlView *view, const char *from, const char *to, mode_t mode)
{
  return begin (view, from) && begin (view, to);
}

gboolean
vmctl_view_prepare_move (VmctlView *view, const char *from, const char *to)
{
  return begin_name (view, from) && begin_name (view, to) && walk (view, from, to, begin_both);
}

gboolean
vmctl_view_finish (fuse_req_t request, fuse_ino_t inode, const char *name, gboolean wrote,
                   gboolean succeeded)
{
  VmctlView *view = fuse_req_userdata (request);
  g_autofree char *path =
      succeeded ? vmctl_nodes_path (vmctl_view_node (request, inode), name) : NULL;

  vmctl_recorder_end (view->recorder, wrote, succeeded);
  vmctl_turns_end (view->turns, wrote);
  if (succeeded)
    vmctl_view_report (view, VMCTL_VIEW_CHANGED, path);
  return succeeded;
}
