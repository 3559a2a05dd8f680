/* What must come before any change: the rules' consent, the journal's copy, a shadow for what is
 * held, and a file of its own for one that has other hard links. */
#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/memory.h"
#include "project/view/locks.h"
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
vmctl_view_hides (VmctlView *view, const char *path)
{
  return vmctl_shadows_find (view->shadows, path) == NULL
         && vmctl_guard_hides_path (view->guard, path) && !vmctl_view_show_committed (view, path);
}

gboolean
vmctl_view_allow (VmctlView *view, const char *path, VmctlOperation operation, mode_t mode)
{
  VmctlRefusal reason = vmctl_guard_check (view->guard, path, operation, mode);
  gboolean is_read_only = reason == VMCTL_REFUSAL_READ_ONLY
                          || reason == VMCTL_REFUSAL_READ_ONLY_MOUNT || strchr (path, '/') == NULL;

  if (vmctl_view_hides (view, path))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_HIDDEN, path, EACCES);
  if (reason == VMCTL_REFUSAL_NONE && operation == VMCTL_CREATE
      && points_git_at_secrets (view, path, mode))
    reason = VMCTL_REFUSAL_GIT_FILE;
  if (reason != VMCTL_REFUSAL_NONE)
    return vmctl_view_refuse (view, reason, path, is_read_only ? EROFS : EACCES);
  return operation == VMCTL_CHANGE || vmctl_locks_allow_path (view->locks, path);
}

gboolean
vmctl_view_allow_content (VmctlView *view, const char *from, const char *to)
{
  vmctl_tracked_catch_up (view->guard->tracked, to);
  return vmctl_guard_admits (view->guard, from, to)
         || vmctl_view_refuse (view, VMCTL_REFUSAL_LISTS_HIDDEN, to, EACCES);
}

/* The path that the operation under way is about to change. A file with no name has none. */
static const char *
find_begun_path (VmctlView *view)
{
  const GPtrArray *begun = view->recorder->begun;
  const char *place = begun->len > 0 ? ((VmctlEntry *) begun->pdata[0])->path : VMCTL_AREA_PROJECT;

  return vmctl_shadow_path (place) != NULL ? vmctl_shadow_path (place) : place;
}

gboolean
vmctl_view_has_room (VmctlView *view, const char *path, gint64 bytes)
{
  return view->share->quota == 0
         || bytes <= view->share->quota - view->recorder->growth
                         - vmctl_nodes_nameless_bytes (view->nodes)
         || vmctl_view_refuse (view, VMCTL_REFUSAL_QUOTA,
                               path != NULL ? path : find_begun_path (view), EDQUOT);
}

gboolean
vmctl_view_begin (VmctlView *view, const char *path)
{
  vmctl_tracked_catch_up (view->guard->tracked, path);
  vmctl_branches_note (view->branches, path);

  gboolean is_first = vmctl_journal_find (view->journal, path) == NULL;

  if (!vmctl_turns_begin (view->turns, path) || !vmctl_recorder_begin (view->recorder, path))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_UNSAVED, path, errno);

  VmctlEntry *entry = vmctl_journal_find (view->journal, path);

  /* The journal stores this when the operation ends. */
  if (is_first && vmctl_truth_is_overlooked (view->guard, path))
    entry->stored.turn = VMCTL_TURN_OVERLOOKED;
  vmctl_backdating_note (&view->guard->truth->backdating, &entry->stored.after);
  return TRUE;
}

gboolean
vmctl_view_begin_name (VmctlView *view, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return vmctl_view_begin (view, path) && vmctl_recorder_note_folder (view->recorder, folder);
}

static gboolean
record_shadow (VmctlView *view, const char *path)
{
  g_autofree char *place = vmctl_shadow_place (path);
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_make_parent (view->root, place, 0700, &name);

  if (dir < 0 || !vmctl_recorder_begin (view->recorder, place))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_UNSAVED, path, errno);
  vmctl_shadows_find (view->shadows, path)->is_changed = TRUE;
  return TRUE;
}

/* Gives @path a shadow that is a copy of the host's file. The other names that the guest has given
 * the file get one too, so that they stay one file. */
static gboolean
cast_shadow (VmctlView *view, const char *path)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  VmctlState hosts;

  if (!vmctl_state_read (view->root, path, &hosts)
      || !vmctl_view_has_room (view, path, hosts.allocated)
      || !vmctl_content_open (view->root, path, &hosts, &content))
    return FALSE;

  gboolean has_twins =
      !S_ISDIR (hosts.mode) && hosts.links > 1 && !vmctl_view_has_other_links (view, &hosts);
  g_autoptr (GPtrArray) twins =
      has_twins ? vmctl_recorder_list_links (view->recorder, &hosts) : g_ptr_array_new ();
  VmctlState copy;

  if (vmctl_shadows_put (view->shadows, path, &hosts, &hosts, &content) == NULL)
    return FALSE;
  for (guint i = twins->len; i-- > 0;)
    if (vmctl_shadows_find (view->shadows, twins->pdata[i]) != NULL
        || vmctl_shadows_link (view->shadows, twins->pdata[i], path) == NULL)
      g_ptr_array_remove_index (twins, i);
  if (has_twins && vmctl_view_read_state (view, path, &copy))
    vmctl_recorder_note_link (view->recorder, &copy);
  VMCTL_FOREACH (const char, twin, twins)
    if (!record_shadow (view, twin))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_view_begin_shadow (VmctlView *view, const char *path)
{
  return vmctl_view_refresh (view, path)
         && (vmctl_shadows_find (view->shadows, path) != NULL || cast_shadow (view, path))
         && record_shadow (view, path);
}

/* Whether the folder above @path is one that only the guest has. */
static gboolean
lies_in_shadow (VmctlView *view, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  VmctlState hosts;

  return vmctl_shadows_find (view->shadows, folder) != NULL
         && !(vmctl_state_read (view->root, folder, &hosts) && S_ISDIR (hosts.mode));
}

gboolean
vmctl_view_needs_shadow (VmctlView *view, const char *path, const VmctlIntent *intent)
{
  gboolean is_folder = S_ISDIR (intent->mode);

  return vmctl_shadows_find (view->shadows, path) != NULL
         || (intent->operation == VMCTL_CREATE && lies_in_shadow (view, path))
         || (intent->operation == VMCTL_REMOVE && is_folder
             && vmctl_shadows_any_below (view->shadows, path))
         || vmctl_guard_hold (view->guard, path, intent) != VMCTL_HOLD_NONE
         || vmctl_truth_doubts (view->guard, path, intent)
         || (!is_folder && vmctl_guard_format (view->guard, path) != NULL);
}

int
vmctl_view_prepare_path (VmctlView *view, const char *path, const VmctlIntent *intent)
{
  gboolean is_shadow = vmctl_view_needs_shadow (view, path, intent);
  g_autofree char *place = is_shadow ? vmctl_shadow_place (path) : g_strdup (path);
  const char *name = NULL;

  return (is_shadow ? vmctl_view_begin_shadow : vmctl_view_begin_name) (view, path)
             ? vmctl_open_parent (view->root, place, &name)
             : -1;
}

char *
vmctl_view_allow_name (VmctlView *view, const VmctlNode *parent, const char *name,
                       const VmctlIntent *intent)
{
  g_autofree char *path = vmctl_nodes_path (parent, name);
  /* The folder must still be at its path, since that is what the rules and the journal go by. */
  vmctl_autofd int dir =
      vmctl_view_allow (view, path, intent->operation, intent->mode)
              && (intent->operation != VMCTL_CREATE
                  || (vmctl_view_has_room (view, path, VMCTL_BYTES_PER_NAME)
                      && vmctl_notes_have_room (view, path, VMCTL_BYTES_PER_NAME)))
          ? vmctl_nodes_open_by_path (view->nodes, parent)
          : -1;

  if (dir < 0 && errno == ESTALE && parent->unlinked)
    errno = ENOENT;
  return dir >= 0 ? g_steal_pointer (&path) : NULL;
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
  if (dir < 0 || !vmctl_view_has_room (view, path, file->allocated)
      || !vmctl_view_begin_name (view, temporary)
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
  g_auto (VmctlContent) content = { vmctl_reopen (fd, O_RDONLY), file->size };
  vmctl_autofd int copy =
      open (VMCTL_JAIL_JOURNAL, O_TMPFILE | O_RDWR | O_CLOEXEC, file->mode & ACCESSPERMS);

  return content.fd >= 0 && copy >= 0 && vmctl_view_has_room (view, NULL, file->allocated)
         && vmctl_content_copy (&content, copy) && vmctl_nodes_replace (view->nodes, node, copy);
}

/* A name of the host's file at which a change is held, of those that the guest linked; or NULL. */
static const char *
find_held_link (VmctlView *view, const VmctlState *file, const VmctlIntent *intent)
{
  g_autoptr (GPtrArray) paths = vmctl_recorder_list_links (view->recorder, file);

  VMCTL_FOREACH (const char, path, paths)
    if (vmctl_view_needs_shadow (view, path, intent))
      return path;
  return NULL;
}

/* @path is one of the names of @node's file. */
static gboolean
prepare_shadow (VmctlView *view, VmctlNode *node, const char *path)
{
  if (!vmctl_view_begin_shadow (view, path))
    return FALSE;
  /* The guest's descriptor would still write to the host's file. */
  errno = ESTALE;
  return node->is_shadow;
}

static gboolean
prepare_moved_file (VmctlView *view, VmctlNode *node, const char *path, int fd,
                    const VmctlState *file, const VmctlIntent *intent)
{
  if (file->links == 0)
    return TRUE;
  if (node->is_shadow)
    return vmctl_recorder_begin_file (view->recorder, file);
  if (vmctl_guard_hides (view->guard, NULL, file, fd, NULL))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_HIDDEN, path, EACCES);
  if (vmctl_recorder_owns_links (view->recorder, file))
    {
      const char *held = find_held_link (view, file, intent);

      return held != NULL ? prepare_shadow (view, node, held)
                          : vmctl_recorder_begin_file (view->recorder, file);
    }
  if (node->unlinked && S_ISREG (file->mode))
    return detach (view, node, fd, file);
  /* The host has moved the file to where the journal can't follow. Without a descriptor, the
   * guest's kernel just looks the name up again. */
  errno = ESTALE;
  return node->descriptors != NULL
         && vmctl_view_refuse (view, VMCTL_REFUSAL_MOVED_BY_HOST, path, ESTALE);
}

int
vmctl_view_prepare_file (fuse_req_t request, fuse_ino_t inode, gboolean writes)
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
  VmctlIntent intent = { VMCTL_CHANGE, file.mode, .is_vetted = !writes };

  if (placed < 0 && !node->is_stand_in)
    return prepare_moved_file (view, node, path, fd, &file, &intent)
               ? vmctl_nodes_open (view->nodes, node)
               : -1;
  if (!vmctl_view_allow (view, path, VMCTL_CHANGE, 0))
    return -1;
  if (node->is_shadow || vmctl_view_needs_shadow (view, path, &intent)
      || (!S_ISDIR (file.mode) && file.links > 1 && find_held_link (view, &file, &intent) != NULL))
    return prepare_shadow (view, node, path) ? vmctl_nodes_open (view->nodes, node) : -1;
  if (!vmctl_view_begin (view, path))
    return -1;
  if (!vmctl_view_has_other_links (view, &file))
    return g_steal_fd (&fd);
  return break_link (view, node, path, &file) ? vmctl_nodes_open (view->nodes, node) : -1;
}

gboolean
vmctl_view_allow_link (VmctlView *view, const VmctlNode *node, const VmctlNode *parent,
                       const char *name)
{
  g_autofree char *from = vmctl_nodes_path (node, NULL);
  g_autofree char *to = vmctl_nodes_path (parent, name);

  if (vmctl_is_in_memory (from) || vmctl_is_in_memory (to))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_NOT_A_NOTE, to, EPERM);
  if ((vmctl_rules_secrecy (view->guard->rules, from, FALSE)
       | vmctl_rules_secrecy (view->guard->rules, to, FALSE))
      & VMCTL_HIDDEN_BY_NAME)
    return vmctl_view_refuse (view, VMCTL_REFUSAL_LINKS_SECRET, to, EPERM);

  /* The file may have lost the name that it was known by. */
  vmctl_autofd int placed = vmctl_nodes_open_by_path (view->nodes, node);
  g_autofree char *place = placed >= 0 ? vmctl_shadows_locate (view->shadows, from) : NULL;

  return vmctl_view_allow_content (view, place, to);
}

void
vmctl_view_end (VmctlView *view, gboolean wrote, gboolean succeeded)
{
  vmctl_recorder_end (view->recorder, wrote, succeeded);
  vmctl_turns_end (view->turns, wrote);
}

gboolean
vmctl_view_conclude (VmctlView *view, const char *path, gboolean wrote, gboolean succeeded)
{
  gboolean is_on_host = FALSE;

  VMCTL_FOREACH (const VmctlEntry, entry, view->recorder->begun)
    if (vmctl_shadow_path (entry->path) == NULL)
      is_on_host = TRUE;
    else if (!wrote || !succeeded)
      g_queue_push_tail (&view->unsettled, g_strdup (vmctl_shadow_path (entry->path)));
  vmctl_view_end (view, wrote, succeeded);
  if (succeeded && is_on_host)
    vmctl_view_report (view, VMCTL_VIEW_CHANGED, path);
  if (!wrote)
    vmctl_view_end_checkout (view, path);
  vmctl_view_settle (view);
  return succeeded;
}

gboolean
vmctl_view_finish (fuse_req_t request, fuse_ino_t inode, const char *name, gboolean wrote,
                   gboolean succeeded)
{
  int failure = errno;
  g_autofree char *path = vmctl_nodes_path (vmctl_view_node (request, inode), name);

  errno = failure;
  return vmctl_view_conclude (fuse_req_userdata (request), path, wrote, succeeded);
}
