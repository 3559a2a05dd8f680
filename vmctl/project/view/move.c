/* The view's renames. One that involves no shadow and nothing held is a rename on the host. Any
 * other goes name by name, so that each file meets the rules for its new path. */
#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/memory.h"
#include "project/view/replay.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* One side of a rename. */
typedef struct
{
  VmctlNode *parent; /* NULL if the kernel doesn't know the folder, and so nothing in it. */
  const char *name;
  const char *path;
  gboolean is_named; /* By the guest. If not, its folder is half moved, and a refusal comes late. */
} Side;

typedef gboolean (*Visit) (VmctlView *view, const char *from, const char *to,
                           const VmctlState *now);

/* Calls @visit for @from and all below it, each with the path that it would get, until that fails.
 */
static gboolean
walk (VmctlView *view, const char *from, const char *to, Visit visit)
{
  VmctlState now;

  if (!vmctl_view_read_state (view, from, &now) || !visit (view, from, to, &now))
    return FALSE;
  if (!S_ISDIR (now.mode))
    return TRUE;

  g_autoptr (GPtrArray) names = vmctl_view_list (view, from);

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
links_a_secret (VmctlView *view, const char *to, const VmctlState *now)
{
  return !S_ISDIR (now->mode) && now->links > 1
         && (vmctl_rules_secrecy (view->guard->rules, to, FALSE) & VMCTL_HIDDEN_BY_NAME);
}

static gboolean
allow_content (VmctlView *view, const char *from, const char *to)
{
  g_autofree char *place = vmctl_shadows_locate (view->shadows, from);

  return vmctl_view_allow_content (view, place, to);
}

static gboolean
may_move (VmctlView *view, const char *from, const char *to, const VmctlState *now)
{
  vmctl_guard_notice (view->guard, from, now->mode);
  if (vmctl_view_hides (view, from))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_MOVES_HIDDEN, from, EXDEV);
  if (links_a_secret (view, to, now))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_LINKS_SECRET, to, EXDEV);

  VmctlRefusal leaving = vmctl_guard_check (view->guard, from, VMCTL_REMOVE, 0);
  VmctlRefusal arriving = vmctl_view_hides (view, to)
                              ? VMCTL_REFUSAL_HIDDEN
                              : vmctl_guard_check (view->guard, to, VMCTL_CREATE, now->mode);

  return (leaving == VMCTL_REFUSAL_NONE || vmctl_view_refuse (view, leaving, from, EXDEV))
         && (arriving == VMCTL_REFUSAL_NONE || vmctl_view_refuse (view, arriving, to, EXDEV))
         && allow_content (view, from, to);
}

static gboolean
allow_move (VmctlView *view, const char *from, const char *to)
{
  VmctlState now;

  if (!vmctl_view_read_state (view, from, &now))
    return FALSE;
  /* On EXDEV, `mv` falls back to copying and removing, file by file, as far as each is allowed. */
  if (links_a_secret (view, to, &now))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_LINKS_SECRET, to, EXDEV);
  if (S_ISDIR (now.mode)
      && vmctl_guard_check (view->guard, from, VMCTL_CHANGE, 0) == VMCTL_REFUSAL_NONE
      && !walk (view, from, to, may_move))
    {
      errno = EXDEV;
      return FALSE;
    }
  g_autofree char *place = vmctl_shadows_locate (view->shadows, from);

  /* `git sparse-checkout` saves its setting before it removes any file. */
  if (vmctl_truth_starts_sparse (view->guard, place, to))
    return vmctl_view_refuse (view, VMCTL_REFUSAL_SPARSE_CHECKOUT, to, EACCES);
  return vmctl_view_allow (view, from, VMCTL_REMOVE, 0)
         && vmctl_view_allow (view, to, VMCTL_CREATE, now.mode) && allow_content (view, from, to);
}

/* Whether the host may simply have this name at its new path. A repository may not, since the view
 * knows it by its path. */
static gboolean
is_plain (VmctlView *view, const char *from, const char *to, const VmctlState *now)
{
  g_autofree char *target = vmctl_state_target (view->root, from, now);

  return !vmctl_view_needs_shadow (view, from, &(VmctlIntent){ VMCTL_REMOVE, now->mode })
         && !vmctl_view_needs_shadow (view, to, &(VmctlIntent){ VMCTL_CREATE, now->mode, target })
         && !(S_ISDIR (now->mode)
              && (vmctl_shadows_any_below (view->shadows, to)
                  || vmctl_repositories_has (view->guard, from)));
}

static gboolean
begin_both (VmctlView *view, const char *from, const char *to, const VmctlState *now)
{
  return vmctl_view_begin (view, from) && vmctl_view_begin (view, to);
}

/* Renames the file at the place @source to the place @goal, and keeps the nodes in step. */
static gboolean
rename_places (VmctlView *view, const Side *from, const Side *to, const char *source,
               const char *goal, unsigned int flags)
{
  const char *name = NULL;
  vmctl_autofd int from_dir = vmctl_open_parent (view->root, source, &name);
  vmctl_autofd int to_dir = from_dir >= 0 ? vmctl_open_parent (view->root, goal, &name) : -1;

  if (to_dir < 0)
    return FALSE;
  if (from->parent == NULL)
    return renameat2 (from_dir, from->name, to_dir, to->name, flags) == 0;

  VmctlNode *moving = vmctl_nodes_find (view->nodes, from->parent, from_dir, from->name);
  VmctlNode *other = vmctl_nodes_find (view->nodes, to->parent, to_dir, to->name);

  vmctl_nodes_unlinking (view->nodes, to->parent, to_dir, to->name);
  if (renameat2 (from_dir, from->name, to_dir, to->name, flags) < 0)
    return FALSE;
  /* Between two links of one file a rename does nothing, but the guest sees them as two files. */
  if (!(flags & RENAME_EXCHANGE) && moving != other && moving != NULL
      && vmctl_nodes_find (view->nodes, from->parent, from_dir, from->name) == moving)
    unlinkat (from_dir, from->name, 0);
  vmctl_nodes_moved (view->nodes, moving, to->parent, to->name);
  if (flags & RENAME_EXCHANGE)
    vmctl_nodes_moved (view->nodes, other, from->parent, from->name);
  return TRUE;
}

/* Begins all below @from, which is begun already, at both of its paths. */
static gboolean
begin_below (VmctlView *view, const char *from, const char *to)
{
  return !S_ISDIR (vmctl_journal_find (view->journal, from)->stored.after.mode)
         || walk (view, from, to, begin_both);
}

static gboolean
move_on_host (VmctlView *view, const Side *from, const Side *to, unsigned int flags)
{
  gboolean is_done = vmctl_view_begin_name (view, from->path)
                     && vmctl_view_begin_name (view, to->path)
                     && begin_below (view, from->path, to->path)
                     && (!(flags & RENAME_EXCHANGE) || begin_below (view, to->path, from->path))
                     && rename_places (view, from, to, from->path, to->path, flags);

  if (is_done)
    vmctl_view_report (view, VMCTL_VIEW_CHANGED, from->path);
  return vmctl_view_conclude (view, to->path, FALSE, is_done);
}

static gboolean
move_shadow (VmctlView *view, const Side *from, const Side *to, unsigned int flags)
{
  g_autofree char *source = vmctl_shadow_place (from->path);
  g_autofree char *goal = vmctl_shadow_place (to->path);
  gboolean is_done = vmctl_view_begin_shadow (view, to->path)
                     && vmctl_view_begin_shadow (view, from->path)
                     && rename_places (view, from, to, source, goal, flags);

  if (is_done)
    vmctl_view_tell_moved (view, from->path, to->path);
  return vmctl_view_conclude (view, to->path, FALSE, is_done);
}

/* Where the host doesn't get the file as it is, and so no rename takes place. */
static gboolean
move_mended (VmctlView *view, const Side *from, const Side *to, const VmctlRuling *verdict,
             const VmctlState *now)
{
  g_autofree char *source = vmctl_shadows_locate (view->shadows, from->path);
  g_autofree char *goal = vmctl_shadows_locate (view->shadows, to->path);
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (view->root, goal, &name);
  VmctlNode *node = verdict->keeps_own && now->links == 1 && to->parent != NULL
                        ? vmctl_shadows_node (view->shadows, from->path)
                        : NULL;

  if (dir >= 0 && to->parent != NULL)
    vmctl_nodes_unlinking (view->nodes, to->parent, dir, name);
  if (!vmctl_view_carry_out (view, verdict, source, to->path, node))
    return FALSE;
  vmctl_nodes_moved (view->nodes, node, to->parent, to->name);
  return vmctl_view_remove (view, node == NULL ? from->parent : NULL, from->path, 0);
}

/* Most misleading files are refused, so that git stops before it removes what they replace. */
static gboolean
move_vetted (VmctlView *view, const Side *from, const Side *to, unsigned int flags,
             const VmctlState *now)
{
  g_autofree char *source = vmctl_shadows_locate (view->shadows, from->path);
  g_auto (VmctlRuling) verdict = vmctl_truth_vet (view->guard, source, to->path);

  if (verdict.finding == VMCTL_MISLEADING)
    return to->is_named && !verdict.keeps_own
               ? vmctl_view_refuse (view, VMCTL_REFUSAL_MISLEADS_GIT, to->path, EACCES)
               : move_shadow (view, from, to, flags);
  if (verdict.finding != VMCTL_TRUTHFUL)
    return move_mended (view, from, to, &verdict, now);
  return vmctl_shadows_find (view->shadows, to->path) != NULL
                 || vmctl_view_needs_shadow (view, from->path,
                                             &(VmctlIntent){ VMCTL_REMOVE, now->mode })
             ? move_shadow (view, from, to, flags)
             : move_on_host (view, from, to, flags);
}

static gboolean
make_folder (VmctlView *view, const char *path, const VmctlState *like)
{
  const char *name = strrchr (path, '/') + 1;
  vmctl_autofd int dir =
      vmctl_view_prepare_path (view, path, &(VmctlIntent){ VMCTL_CREATE, S_IFDIR });

  return vmctl_view_conclude (
      view, path, FALSE,
      dir >= 0 && mkdirat (dir, name, vmctl_view_safe_mode (like->mode, 0)) == 0);
}

static gboolean move (VmctlView *view, const Side *from, const Side *to, unsigned int flags);

/* Makes a new folder, moves each name into it, and removes the old one. The guest's node of the old
 * folder becomes that of the new. */
static gboolean
move_folder (VmctlView *view, const Side *from, const Side *to, const VmctlState *now)
{
  g_autoptr (GPtrArray) names = vmctl_view_list (view, from->path);
  VmctlNode *node = vmctl_shadows_node (view->shadows, from->path);
  VmctlState replaced;

  if (names == NULL || !vmctl_view_read_state (view, to->path, &replaced)
      || (replaced.mode != 0 && !vmctl_view_remove (view, to->parent, to->path, AT_REMOVEDIR))
      || !make_folder (view, to->path, now))
    return FALSE;
  VMCTL_FOREACH (const char, name, names)
    {
      g_autofree char *inner_from = vmctl_path (from->path, name);
      g_autofree char *inner_to = vmctl_path (to->path, name);

      if (!move (view, &(Side){ node, name, inner_from }, &(Side){ node, name, inner_to }, 0))
        return FALSE;
    }

  g_autofree char *place = vmctl_shadows_locate (view->shadows, to->path);
  vmctl_autofd int folder = vmctl_open_beneath (view->root, place, O_RDONLY | O_DIRECTORY);

  if (folder < 0 || (node != NULL && !vmctl_nodes_replace (view->nodes, node, folder)))
    return FALSE;
  futimens (folder, (struct timespec[]){ now->atime, now->mtime });
  if (node != NULL && to->parent != NULL)
    {
      node->is_shadow = vmctl_shadow_path (place) != NULL;
      vmctl_nodes_moved (view->nodes, node, to->parent, to->name);
    }
  return vmctl_view_remove (view, NULL, from->path, AT_REMOVEDIR);
}

static gboolean
exchange (VmctlView *view, const Side *one, const Side *other)
{
  g_autofree char *random = vmctl_random_hex (8);
  g_autofree char *folder = g_path_get_dirname (one->path);
  g_autofree char *path = g_strconcat (folder, "/.vmctl-", random, NULL);
  Side aside = { one->parent, path + strlen (folder) + 1, path };

  return move (view, one, &aside, 0) && move (view, other, one, 0) && move (view, &aside, other, 0);
}

static gboolean
move (VmctlView *view, const Side *from, const Side *to, unsigned int flags)
{
  gboolean exchanges = (flags & RENAME_EXCHANGE) != 0;
  VmctlState now;

  if (walk (view, from->path, to->path, is_plain)
      && (!exchanges || walk (view, to->path, from->path, is_plain)))
    return move_on_host (view, from, to, flags);
  if (exchanges)
    return exchange (view, from, to);
  if (!vmctl_view_read_state (view, from->path, &now))
    return FALSE;
  if (S_ISREG (now.mode) && vmctl_view_vets (view, to->path))
    return move_vetted (view, from, to, flags, &now);
  return S_ISDIR (now.mode) ? move_folder (view, from, to, &now)
                            : move_shadow (view, from, to, flags);
}

/* The rules and the journal go by paths, so the folder must still be at its own. */
static gboolean
is_in_place (VmctlView *view, const VmctlNode *folder)
{
  vmctl_autofd int fd = vmctl_nodes_open_by_path (view->nodes, folder);

  errno = ESTALE;
  return fd >= 0;
}

void
vmctl_view_rename (fuse_req_t request, fuse_ino_t old_parent, const char *old_name,
                   fuse_ino_t new_parent, const char *new_name, unsigned int flags)
{
  VmctlView *view = fuse_req_userdata (request);
  g_autofree char *old_path = vmctl_nodes_path (vmctl_view_node (request, old_parent), old_name);
  g_autofree char *new_path = vmctl_nodes_path (vmctl_view_node (request, new_parent), new_name);
  Side from = { vmctl_view_node (request, old_parent), old_name, old_path };
  Side to = { vmctl_view_node (request, new_parent), new_name, new_path, TRUE };

  if (vmctl_replay_rename (view->replay, request, old_path, new_path))
    return;
  /* A whiteout is a device node. */
  if (flags & RENAME_WHITEOUT)
    fuse_reply_err (request, EINVAL);
  /* `mv` then copies, so that each file meets the memory's rules. */
  else if (vmctl_is_in_memory (old_path) != vmctl_is_in_memory (new_path))
    fuse_reply_err (request, EXDEV);
  else
    vmctl_view_reply (request,
                      is_in_place (view, from.parent) && is_in_place (view, to.parent)
                          && allow_move (view, old_path, new_path)
                          && (!(flags & RENAME_EXCHANGE) || allow_move (view, new_path, old_path))
                          && move (view, &from, &to, flags));
}
