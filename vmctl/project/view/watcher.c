/* Notices what the host changes in the folders that the guest knows, since no inotify event crosses
 * virtiofs by itself. Where inotify has no watch left, or has lost events, folders are scanned. */
#include "project/view/view.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/loops.h"
#include "project/view/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/inotify.h>

#define WATCH_LIMIT_FILE "/proc/sys/fs/inotify/max_user_watches"
#define USUAL_WATCH_LIMIT 8192
#define MAX_REMEMBERED 1000000
/* An editor's save is several events, and the guest's own work is thousands. */
#define BATCH_MICROSECONDS 50000
/* Of each batch, scans may take this much. */
#define SCAN_MICROSECONDS 5000
#define ROUND_SECONDS 1
/* File times lag the clock by a tick, and on some file systems by two seconds. */
#define TICK_MICROSECONDS 10000
#define COARSE_MICROSECONDS 2000000
#define EVENTS                                                                                     \
  (IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR           \
   | IN_DONT_FOLLOW | IN_EXCL_UNLINK)

/* What is known of a path in one batch. With none of these, it may or may not have changed. */
typedef enum
{
  CHANGED = 1 << 0,
  NAMED = 1 << 1, /* It was made, or moved there. */
  FRESH = 1 << 2, /* It was not there before the batch. */
  LEFT = 1 << 3,  /* What was there has been moved away. */
} Touch;

typedef struct
{
  VmctlNode *node;
  guint64 inode; /* Of the host's folder; 0 once that is gone. */
  int watch;     /* 0 with none. */
  gint64 added;  /* File times in microseconds: when the guest came, */
  gint64 since;  /* and from when on the next scan reports. */
} Folder;

struct VmctlWatcher
{
  VmctlView *view;
  int fd; /* -1 if the host has no inotify instance to spare. */
  guint max_watches;
  GHashTable *folders;   /* By node. */
  GHashTable *watched;   /* The folders, by watch. */
  GHashTable *unwatched; /* The nodes of those that are scanned in each round. */
  GQueue to_scan;        /* Nodes, which may have been forgotten since. */
  GQueue to_explore;     /* The paths of new folders. */
  GHashTable *touched;   /* A Touch for each path of the batch. */
  GHashTable *reported;  /* By path, the version that was last reported. */
  gint64 due;            /* 0 while no batch waits. */
  gint64 next_round;
};

static void
hurry (VmctlWatcher *watcher)
{
  if (watcher->due == 0)
    watcher->due = g_get_monotonic_time () + BATCH_MICROSECONDS;
}

static void
unwatch (VmctlWatcher *watcher, Folder *folder)
{
  if (g_hash_table_remove (watcher->watched, GINT_TO_POINTER (folder->watch)))
    inotify_rm_watch (watcher->fd, folder->watch);
  g_hash_table_remove (watcher->unwatched, folder->node);
  folder->watch = 0;
  folder->inode = 0;
}

static void
on_forgotten (VmctlNode *node, gpointer data)
{
  VmctlWatcher *watcher = data;
  Folder *folder = S_ISDIR (node->type) ? g_hash_table_lookup (watcher->folders, node) : NULL;

  if (folder == NULL)
    return;
  unwatch (watcher, folder);
  g_hash_table_remove (watcher->folders, node);
}

static void
watch (VmctlWatcher *watcher, Folder *folder, const char *path)
{
  g_autofree char *place = vmctl_path (VMCTL_JAIL_WORK, path);

  errno = ENOSPC;

  int number = watcher->fd >= 0 && g_hash_table_size (watcher->watched) < watcher->max_watches
                   ? inotify_add_watch (watcher->fd, place, EVENTS)
                   : -1;
  Folder *former = g_hash_table_lookup (watcher->watched, GINT_TO_POINTER (number));

  if (former != NULL)
    *former = (Folder){ former->node, .added = former->added, .since = former->since };
  if (number > 0)
    g_hash_table_insert (watcher->watched, GINT_TO_POINTER (number), folder);
  else if (errno == ENOSPC || errno == ENOMEM)
    g_hash_table_add (watcher->unwatched, folder->node);
  folder->watch = MAX (number, 0);
}

void
vmctl_watcher_add (VmctlWatcher *watcher, VmctlNode *node, const char *path, guint64 inode)
{
  Folder *folder = g_hash_table_lookup (watcher->folders, node);

  if ((folder != NULL && folder->inode == inode)
      || watcher->view->share->mode == VMCTL_SHARE_REVIEW)
    return;
  if (folder == NULL)
    {
      gint64 now = g_get_real_time () - TICK_MICROSECONDS;

      folder = g_memdup2 (&(Folder){ node, .added = now, .since = now }, sizeof *folder);
      g_hash_table_insert (watcher->folders, node, folder);
    }
  else
    {
      /* Another folder has taken this one's place, so all in it is new. */
      unwatch (watcher, folder);
      folder->since = 0;
      g_queue_push_tail (&watcher->to_scan, node);
      hurry (watcher);
    }
  folder->inode = inode;
  watch (watcher, folder, path);
}

VmctlWatcher *
vmctl_watcher_new (VmctlView *view)
{
  VmctlWatcher *watcher = g_new0 (VmctlWatcher, 1);
  g_autofree char *limit = NULL;

  g_file_get_contents (WATCH_LIMIT_FILE, &limit, NULL, NULL);
  watcher->view = view;
  watcher->fd =
      view->share->mode != VMCTL_SHARE_REVIEW ? inotify_init1 (IN_NONBLOCK | IN_CLOEXEC) : -1;
  /* The user's editor needs watches from the same allowance. */
  watcher->max_watches =
      (guint) (limit != NULL ? g_ascii_strtoull (limit, NULL, 10) : USUAL_WATCH_LIMIT) / 2;
  watcher->folders = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  watcher->watched = g_hash_table_new (NULL, NULL);
  watcher->unwatched = g_hash_table_new (NULL, NULL);
  watcher->touched = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  watcher->reported = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  view->nodes->forgotten = on_forgotten;
  view->nodes->forgotten_data = watcher;
  return watcher;
}

/* Takes @path. */
static void
touch (VmctlWatcher *watcher, char *path, Touch how)
{
  gpointer earlier = NULL;

  if (g_hash_table_lookup_extended (watcher->touched, path, NULL, &earlier))
    how = (how & ~(Touch) FRESH) | GPOINTER_TO_UINT (earlier);
  g_hash_table_insert (watcher->touched, path, GUINT_TO_POINTER (how));
}

/* Whether the path is not as it was last reported, which from now on it is. */
static gboolean
note_version (VmctlWatcher *watcher, const char *path, const VmctlState *now)
{
  gpointer version =
      GSIZE_TO_POINTER (((guint64) vmctl_time_to_microseconds (now->ctime) * 31 + now->inode) * 31
                        + (guint64) now->size + 1);

  if (g_hash_table_lookup (watcher->reported, path) == version)
    return FALSE;
  if (g_hash_table_size (watcher->reported) >= MAX_REMEMBERED)
    g_hash_table_remove_all (watcher->reported);
  g_hash_table_insert (watcher->reported, g_strdup (path), version);
  return TRUE;
}

/* @node is the guest's for @path, or NULL. */
static gboolean
is_hosts_change (VmctlWatcher *watcher, const char *path, const VmctlNode *node,
                 const VmctlState *now, Touch how)
{
  VmctlView *view = watcher->view;
  /* The host may have brought back what the guest once left there. */
  gboolean contradicts = node != NULL && !node->is_shadow && (now->mode == 0) != node->is_gone;

  if (!contradicts
      && ((now->mode == 0 && (how & FRESH))
          || vmctl_recorder_left (view->recorder, path, now) != NULL))
    return FALSE;
  return note_version (watcher, path, now) || how != 0 || contradicts;
}

static void
report (VmctlWatcher *watcher, const char *path, Touch how)
{
  VmctlView *view = watcher->view;
  VmctlNode *node = vmctl_nodes_at (view->nodes, path);
  VmctlState now;

  if (!vmctl_state_read (view->root, path, &now))
    return;
  if (S_ISDIR (now.mode) && node != NULL && S_ISDIR (node->type) && !node->is_stand_in
      && !node->is_shadow)
    vmctl_watcher_add (watcher, node, path, now.inode);
  if (!is_hosts_change (watcher, path, node, &now, how))
    return;

  g_autofree char *folder = g_path_get_dirname (path);
  const VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);

  /* What the host has made may decide what is held. */
  vmctl_guard_notice (view->guard, path, now.mode);
  if (g_str_has_suffix (path, "/.git") || g_str_has_suffix (path, "/HEAD"))
    vmctl_repositories_discover (view->guard, folder);
  if ((shadow != NULL && shadow->is_changed) || vmctl_guard_stand_in (view->guard, path) != NULL
      || vmctl_rules_secrecy (view->guard->rules, path, S_ISDIR (now.mode)) == VMCTL_HIDDEN
      || vmctl_guard_hides_path (view->guard, path))
    return;
  if (S_ISDIR (now.mode) && (how & NAMED) && node == NULL
      && !vmctl_rules_is_dependency (view->guard->rules, path))
    g_queue_push_tail (&watcher->to_explore, g_strdup (path));
  if (shadow != NULL)
    vmctl_view_refresh (view, path);
  /* A name that the guest doesn't know may have been a hidden file's. */
  if (now.mode == 0 && node == NULL)
    vmctl_view_send (VMCTL_VIEW_SAVED, folder);
  else
    {
      if (now.mode == 0 || (how & NAMED) || (node != NULL && node->is_gone))
        vmctl_replay_expect (view->replay, path);
      vmctl_view_send (VMCTL_VIEW_SAVED, path);
    }
}

/* The order in which the guest is told. A folder must leave its old name before the guest's kernel
 * can give it a new one. And if the host has moved a file aside to save another in its place, the
 * file's watchers stay with the name that they know. */
typedef enum
{
  TURN_VACATED,
  TURN_KNOWN,
  TURN_UNKNOWN,
} Turn;

typedef struct
{
  const char *path;
  Touch how;
  Turn turn;
} Touched;

/* A folder comes before what is in it, since the guest looks it up on the way there. */
static int
compare_touched (gconstpointer a, gconstpointer b)
{
  const Touched *one = a;
  const Touched *other = b;

  return one->turn != other->turn ? (int) one->turn - (int) other->turn
                                  : strcmp (one->path, other->path);
}

static void
report_touched (VmctlWatcher *watcher)
{
  g_autoptr (GArray) batch = g_array_new (FALSE, FALSE, sizeof (Touched));

  VMCTL_FOREACH_PAIR (path, how, watcher->touched)
    {
      Touched touched = { path, GPOINTER_TO_UINT (how), TURN_UNKNOWN };

      if (vmctl_nodes_at (watcher->view->nodes, path) != NULL)
        touched.turn = (touched.how & (LEFT | NAMED)) == LEFT ? TURN_VACATED : TURN_KNOWN;
      g_array_append_val (batch, touched);
    }
  g_array_sort (batch, compare_touched);
  for (guint i = 0; i < batch->len; i++)
    report (watcher, g_array_index (batch, Touched, i).path, g_array_index (batch, Touched, i).how);
  g_hash_table_remove_all (watcher->touched);
}

static void
scan_again (VmctlWatcher *watcher, GHashTable *nodes)
{
  VMCTL_FOREACH_PAIR (node, unused, nodes)
    g_queue_push_tail (&watcher->to_scan, node);
}

/* A file that was written through a mapping gives only this event. So does one that was merely
 * open for writing. */
static void
take_close (VmctlWatcher *watcher, const Folder *folder, const char *name)
{
  g_autofree char *path = vmctl_nodes_path (folder->node, name);
  VmctlState now;

  if (!g_hash_table_contains (watcher->touched, path)
      && vmctl_state_read (watcher->view->root, path, &now)
      && vmctl_time_to_microseconds (now.ctime) >= folder->added)
    touch (watcher, g_steal_pointer (&path), 0);
}

static void
take_event (VmctlWatcher *watcher, const struct inotify_event *event)
{
  Folder *folder = g_hash_table_lookup (watcher->watched, GINT_TO_POINTER (event->wd));

  if (event->mask & IN_Q_OVERFLOW)
    {
      g_queue_clear (&watcher->to_scan);
      scan_again (watcher, watcher->folders);
    }
  if (folder != NULL && (event->mask & IN_IGNORED))
    unwatch (watcher, folder);
  if (folder == NULL || event->len == 0)
    return;
  if (event->mask & IN_CLOSE_WRITE)
    take_close (watcher, folder, event->name);
  else
    touch (watcher, vmctl_nodes_path (folder->node, event->name),
           CHANGED | (event->mask & (IN_CREATE | IN_MOVED_TO) ? NAMED : 0)
               | (event->mask & IN_CREATE ? FRESH : 0) | (event->mask & IN_MOVED_FROM ? LEFT : 0));
}

static void
read_events (VmctlWatcher *watcher)
{
  _Alignas(struct inotify_event) char block[65536];
  gint64 deadline = g_get_monotonic_time () + BATCH_MICROSECONDS;
  ssize_t count = 0;

  while (g_get_monotonic_time () < deadline
         && (count = read (watcher->fd, block, sizeof block)) > 0)
    for (ssize_t at = 0; at < count;)
      {
        const struct inotify_event *event = (const void *) (block + at);

        take_event (watcher, event);
        at += (ssize_t) (sizeof *event + event->len);
      }
}

/* Touches what has changed in the folder at @path from the time @since on. */
static void
scan_entries (VmctlWatcher *watcher, const char *path, gint64 since)
{
  int root = watcher->view->root;
  vmctl_autofd int dir = vmctl_open_beneath (root, path, O_PATH | O_DIRECTORY);
  g_autoptr (GPtrArray) names = dir >= 0 ? vmctl_list_beneath (root, path) : NULL;
  struct stat status;

  for (guint i = 0; names != NULL && i < names->len; i++)
    if (fstatat (dir, names->pdata[i], &status, AT_SYMLINK_NOFOLLOW) == 0
        && vmctl_time_to_microseconds (status.st_ctim) >= since)
      {
        char *inner = vmctl_path (path, names->pdata[i]);
        VmctlState now = vmctl_state_of (&status);
        gboolean is_new = vmctl_nodes_at (watcher->view->nodes, inner) == NULL
                          && note_version (watcher, inner, &now);

        touch (watcher, inner, is_new ? NAMED : 0);
      }
}

static void
scan (VmctlWatcher *watcher, Folder *folder)
{
  g_autofree char *path = vmctl_nodes_path (folder->node, NULL);
  vmctl_autofd int dir = vmctl_open_beneath (watcher->view->root, path, O_PATH | O_DIRECTORY);
  gint64 since = folder->since;
  struct stat status;

  folder->since = MAX (folder->added, g_get_real_time () - COARSE_MICROSECONDS);
  scan_entries (watcher, path, since);
  if (folder->node->children == NULL
      || (dir >= 0 && fstat (dir, &status) == 0
          && vmctl_time_to_microseconds (status.st_ctim) < since))
    return;
  VMCTL_FOREACH_PAIR (name, value, folder->node->children)
    {
      const VmctlNode *child = value;

      if (!child->is_gone && !child->is_shadow
          && faccessat (dir, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
        touch (watcher, vmctl_path (path, name), 0);
    }
}

static gboolean
has_scans (VmctlWatcher *watcher)
{
  return !g_queue_is_empty (&watcher->to_scan) || !g_queue_is_empty (&watcher->to_explore);
}

static void
run_batch (VmctlWatcher *watcher)
{
  read_events (watcher);

  gint64 now = g_get_monotonic_time ();

  if (g_queue_is_empty (&watcher->to_scan) && now >= watcher->next_round)
    {
      scan_again (watcher, watcher->unwatched);
      watcher->next_round = vmctl_deadline (ROUND_SECONDS);
    }
  while (has_scans (watcher) && g_get_monotonic_time () < now + SCAN_MICROSECONDS)
    {
      g_autofree char *new_folder = g_queue_pop_head (&watcher->to_explore);
      Folder *folder = g_hash_table_lookup (
          watcher->folders, new_folder == NULL ? g_queue_pop_head (&watcher->to_scan) : NULL);

      if (new_folder != NULL)
        scan_entries (watcher, new_folder, 0);
      else if (folder != NULL)
        scan (watcher, folder);
    }
  report_touched (watcher);
  watcher->due = 0;
  if (has_scans (watcher))
    hurry (watcher);
}

int
vmctl_watcher_get_fd (VmctlWatcher *watcher)
{
  return watcher->due == 0 ? watcher->fd : -1;
}

int
vmctl_watcher_get_timeout (VmctlWatcher *watcher)
{
  if (watcher->due == 0 && g_hash_table_size (watcher->unwatched) == 0)
    return -1;

  gint64 due = watcher->due != 0 ? watcher->due : watcher->next_round;

  return (int) MAX ((due - g_get_monotonic_time () + 999) / 1000, 0);
}

gboolean
vmctl_watcher_dispatch (VmctlWatcher *watcher, gboolean is_readable)
{
  if (is_readable)
    hurry (watcher);
  if (vmctl_watcher_get_timeout (watcher) != 0)
    return FALSE;
  run_batch (watcher);
  return TRUE;
}
