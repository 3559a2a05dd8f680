/* Notices what the host saves in the folders that the guest has looked at, since no inotify event
 * crosses virtiofs by itself. */
#include "project/view/view.h"

#include "base/files.h"
#include "project/git/files.h"

#include <poll.h>
#include <sys/inotify.h>

/* The user's editor needs watches from the same allowance. */
#define MAX_FOLDERS 8192
/* An editor's save is several events, and the guest's own work is thousands. */
#define BATCH_MICROSECONDS 50000
#define EVENTS (IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_DONT_FOLLOW)

struct VmctlWatcher
{
  VmctlView *view;
  int fd;             /* -1 in a review, or if the host has no inotify instance to spare. */
  GHashTable *inodes; /* Of the watched folders, by path. */
  GHashTable *paths;  /* By watch. */
  gint64 due;         /* 0 while no event waits. */
};

void
vmctl_watcher_add (VmctlWatcher *watcher, const char *path, guint64 inode)
{
  if (watcher->fd < 0 || g_hash_table_lookup (watcher->inodes, path) == GSIZE_TO_POINTER (inode)
      || g_hash_table_size (watcher->inodes) >= MAX_FOLDERS
      || !vmctl_path_within (path, VMCTL_AREA_PROJECT) || vmctl_git_is_named_so (path))
    return;

  g_autofree char *place = vmctl_path (VMCTL_JAIL_WORK, path);
  int watch = inotify_add_watch (watcher->fd, place, EVENTS);

  g_hash_table_insert (watcher->inodes, g_strdup (path), GSIZE_TO_POINTER (inode));
  if (watch >= 0)
    g_hash_table_insert (watcher->paths, GINT_TO_POINTER (watch), g_strdup (path));
}

VmctlWatcher *
vmctl_watcher_new (VmctlView *view)
{
  int fd = view->share->mode != VMCTL_SHARE_REVIEW ? inotify_init1 (IN_NONBLOCK | IN_CLOEXEC) : -1;
  VmctlWatcher watcher = { view, fd, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                           g_hash_table_new_full (NULL, NULL, NULL, g_free) };

  return g_memdup2 (&watcher, sizeof watcher);
}

/* Reports a path that the host has changed or, if the path is gone, its folder. */
static void
report (gpointer path, gpointer value, gpointer data)
{
  VmctlView *view = data;
  g_autofree char *folder = g_path_get_dirname (path);
  VmctlState now;

  if (vmctl_rules_secrecy (view->guard->rules, path, FALSE) == VMCTL_HIDDEN
      || !vmctl_state_read (view->root, path, &now)
      || vmctl_recorder_left (view->recorder, path, &now) != NULL
      || vmctl_guard_hides_path (view->guard, path))
    return;
  vmctl_guard_notice (view->guard, path, now.mode);
  vmctl_view_send (VMCTL_VIEW_SAVED, now.mode != 0 ? path : folder);
}

static void
report_batch (VmctlWatcher *watcher)
{
  g_autoptr (GHashTable) touched = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  _Alignas(struct inotify_event) char block[65536];
  ssize_t count = read (watcher->fd, block, sizeof block);

  for (ssize_t at = 0; at < count;)
    {
      const struct inotify_event *event = (const void *) (block + at);
      const char *folder = g_hash_table_lookup (watcher->paths, GINT_TO_POINTER (event->wd));

      if (folder != NULL && event->len > 0)
        g_hash_table_add (touched, vmctl_path (folder, event->name));
      if (folder != NULL && (event->mask & IN_IGNORED))
        {
          g_hash_table_remove (watcher->inodes, folder);
          g_hash_table_remove (watcher->paths, GINT_TO_POINTER (event->wd));
        }
      at += (ssize_t) (sizeof *event + event->len);
    }
  watcher->due = 0;
  g_hash_table_foreach (touched, report, watcher->view);
}

gboolean
vmctl_watcher_poll (VmctlWatcher *watcher, int fd, gboolean may_block)
{
  struct pollfd fds[] = { { fd, POLLIN },
                          { watcher->due == 0 ? watcher->fd : -1, POLLIN },
                          { VMCTL_VIEW_SOCKET_FD, POLLIN } };
  gint64 timeout =
      watcher->due == 0 ? -1 : MAX ((watcher->due - g_get_monotonic_time ()) / 1000 + 1, 0);

  poll (fds, G_N_ELEMENTS (fds), may_block ? (int) timeout : 0);
  if (fds[1].revents != 0)
    watcher->due = g_get_monotonic_time () + BATCH_MICROSECONDS;
  if (watcher->due != 0 && g_get_monotonic_time () >= watcher->due)
    report_batch (watcher);
  if (fds[2].revents != 0)
    vmctl_view_serve_apply (watcher->view);
  return fds[0].revents != 0;
}
