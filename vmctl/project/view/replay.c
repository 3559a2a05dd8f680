/* Lets vmctl-guest replay that the host made or removed a name. */
#include "project/view/replay.h"

#include "ipc/signs.h"

#include <errno.h>

/* For a guest that replays nothing. */
#define MAX_EXPECTED 200000
#define REPLAY_SECONDS 1
#define RETRY_MICROSECONDS 100000

struct VmctlReplay
{
  VmctlView *view;
  GHashTable *expected; /* Paths, by their hash. */
  /* The replay under way. */
  char *sign; /* Its name at the view's top; NULL with none. */
  VmctlNode *parent;
  char *name;
  VmctlNode *gone; /* The node of a name that was removed; NULL for one that was made. */
  gint64 deadline;
};

VmctlReplay *
vmctl_replay_new (VmctlView *view)
{
  VmctlReplay replay = { view, g_hash_table_new_full (NULL, NULL, NULL, g_free) };

  return g_memdup2 (&replay, sizeof replay);
}

void
vmctl_replay_expect (VmctlReplay *replay, const char *path)
{
  if (g_hash_table_size (replay->expected) >= MAX_EXPECTED)
    g_hash_table_remove_all (replay->expected);
  g_hash_table_insert (replay->expected, GSIZE_TO_POINTER (vmctl_sign_hash (path)),
                       g_strdup (path));
}

static void
end (VmctlReplay *replay)
{
  g_clear_pointer (&replay->sign, g_free);
  g_clear_pointer (&replay->name, g_free);
  vmctl_nodes_forget (replay->view->nodes, g_steal_pointer (&replay->gone), 1);
  vmctl_nodes_forget (replay->view->nodes, g_steal_pointer (&replay->parent), 1);
}

/* Begins the replay that @sign names, if it is expected and still true. */
static void
begin (VmctlReplay *replay, const char *sign)
{
  VmctlView *view = replay->view;
  gboolean is_removal = !g_str_has_prefix (sign, VMCTL_SIGN_MADE);
  gpointer hash = GSIZE_TO_POINTER (g_ascii_strtoull (strchr (sign, '-') + 1, NULL, 16));
  g_autofree char *path = g_strdup (g_hash_table_lookup (replay->expected, hash));
  g_autofree char *folder = path != NULL ? g_path_get_dirname (path) : NULL;
  VmctlState now;

  end (replay);
  if (path == NULL || !vmctl_view_read_state (view, path, &now))
    return;
  /* A removal is replayed first. */
  if (!is_removal)
    g_hash_table_remove (replay->expected, hash);

  VmctlNode *parent = vmctl_nodes_at (view->nodes, folder);
  VmctlNode *node = vmctl_nodes_at (view->nodes, path);
  gboolean is_known = node != NULL && !node->is_gone;

  /* The guest is told only of the removal of a name that it knows, and so not of a hidden one. */
  if (parent == NULL || is_known != is_removal
      || (is_removal ? vmctl_nodes_keeps_name (view->nodes, node, &now) : now.mode == 0))
    return;
  replay->sign = g_strdup (sign);
  replay->parent = vmctl_nodes_keep (parent);
  replay->name = g_path_get_basename (path);
  replay->gone = is_removal ? vmctl_nodes_keep (node) : NULL;
  replay->deadline = g_get_monotonic_time () + REPLAY_SECONDS * G_USEC_PER_SEC;
}

static struct stat
describe_gone (const VmctlNode *node)
{
  return (struct stat){ .st_ino = node->shown,
                        .st_mode = node->type | 0755,
                        .st_nlink = 1,
                        .st_uid = VMCTL_JAIL_ID,
                        .st_gid = VMCTL_JAIL_ID,
                        .st_size = node->shown_size };
}

static void
reply_gone (VmctlReplay *replay, fuse_req_t request)
{
  gboolean is_recalled = g_str_has_prefix (replay->sign, VMCTL_SIGN_KNOWN);
  struct fuse_entry_param entry = { GPOINTER_TO_SIZE (vmctl_nodes_keep (replay->gone)),
                                    .attr = describe_gone (replay->gone) };

  if (is_recalled)
    {
      entry.attr_timeout = VMCTL_VIEW_ATTRIBUTE_SECONDS;
      /* In a VM, the guest's kernel caches names by itself. */
      entry.entry_timeout = replay->view->share->mappable ? REPLAY_SECONDS : 0;
      end (replay);
    }
  fuse_reply_entry (request, &entry);
}

/* A rename goes on to its target only if its source exists. */
static void
reply_placeholder (VmctlNodes *nodes, fuse_req_t request)
{
  VmctlNode *node = vmctl_nodes_remember (nodes, nodes->root, VMCTL_SIGN_KNOWN,
                                          &(struct stat){ .st_mode = S_IFREG }, FALSE, FALSE);

  fuse_reply_entry (request, &(struct fuse_entry_param){ GPOINTER_TO_SIZE (node),
                                                         .attr = describe_gone (node),
                                                         .attr_timeout = REPLAY_SECONDS });
}

/* After ESTALE, the kernel repeats a system call once. That must find the truth, or it fails. */
static gboolean
awaits_retry (const VmctlNode *gone)
{
  return gone != NULL && g_get_monotonic_time () < gone->missed_at + RETRY_MICROSECONDS;
}

static void
look_up_sign (VmctlReplay *replay, fuse_req_t request, const char *sign)
{
  struct fuse_entry_param entry;

  if (g_strcmp0 (sign, replay->sign) != 0)
    begin (replay, sign);
  if (replay->sign == NULL || awaits_retry (replay->gone))
    {
      fuse_reply_err (request, replay->sign == NULL ? ENODATA : EAGAIN);
      end (replay);
    }
  else if (g_str_has_prefix (sign, VMCTL_SIGN_KNOWN))
    reply_placeholder (replay->view->nodes, request);
  else if (replay->gone != NULL)
    fuse_reply_err (request, ENOENT);
  else if (vmctl_view_look_up (request, GPOINTER_TO_SIZE (replay->parent), -1, replay->name,
                               &entry))
    fuse_reply_entry (request, &entry);
  else
    {
      end (replay);
      fuse_reply_err (request, ENODATA);
    }
}

static gboolean
is_sign (const char *name)
{
  return g_str_has_prefix (name, VMCTL_SIGN_MADE) || g_str_has_prefix (name, VMCTL_SIGN_KNOWN)
         || g_str_has_prefix (name, VMCTL_SIGN_GONE);
}

gboolean
vmctl_replay_lookup (VmctlReplay *replay, fuse_req_t request, VmctlNode *parent, const char *name)
{
  if (replay->sign != NULL
      && (g_get_monotonic_time () > replay->deadline || awaits_retry (replay->gone)))
    end (replay);
  if (parent->parent == NULL && is_sign (name))
    look_up_sign (replay, request, name);
  else if (parent != replay->parent || !g_str_equal (name, replay->name))
    return FALSE;
  else if (replay->gone == NULL)
    fuse_reply_err (request, ENOENT);
  else
    reply_gone (replay, request);
  return TRUE;
}

gboolean
vmctl_replay_getattr (VmctlReplay *replay, fuse_req_t request, const VmctlNode *node)
{
  if (node != replay->gone)
    return FALSE;

  struct stat status = describe_gone (node);

  fuse_reply_attr (request, &status, 0);
  return TRUE;
}

gboolean
vmctl_replay_rename (VmctlReplay *replay, fuse_req_t request, const char *from, const char *to)
{
  if (!is_sign (from) && !is_sign (to))
    return FALSE;

  gboolean is_replayed = replay->sign != NULL && !g_str_has_prefix (from, VMCTL_SIGN_KNOWN);

  if (is_replayed && replay->gone != NULL)
    replay->gone->is_gone = TRUE;
  fuse_reply_err (request, is_replayed ? 0 : EAGAIN);
  end (replay);
  return TRUE;
}
