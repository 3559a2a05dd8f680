/* Notices what the host saves. */
#include "project/view/watcher.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/git/files.h"

#include <sys/inotify.h>

/* The user's editor needs watches from the same allowance. */
#define MAX_FOLDERS 8192
/* An editor's save is several events, and the guest's own work is thousands. */
#define BATCH_MICROSECONDS 50000
#define EVENTS (IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_DONT_FOLLOW)

struct VmctlWatcher
{
  VmctlView *view;
  int fd;
  GHashTable *inodes; /* Of the watched folders, by path. */
  GHashTable *paths;  /* By watch. */
  gint64 due;         /* 0 while no event waits. */
};

void
vmctl_watcher_add (VmctlWatcher *watcher, const char *path, guint64 inode)
{
  if (watcher == NULL || g_hash_table_lookup (watcher->inodes, path) == GSIZE_TO_POINTER (inode)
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
  int fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);

  if (fd < 0)
    return NULL;

  VmctlWatcher watcher = { view, fd, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                           g_hash_table_new_full (NULL, NULL, NULL, g_free) };

  return g_memdup2 (&watcher, sizeof watcher);
}

int
vmctl_watcher_prepare (VmctlWatcher *watcher, int *timeout)
{
  *timeout = watcher == NULL || watcher->due == 0
                 ? -1
                 : (int) MAX ((watcher->due - g_get_monotonic_time ()) / 1000 + 1, 0);
  return watcher != NULL && watcher->due == 0 ? watcher->fd : -1;
}

static void
take_event (VmctlWatcher *watcher, const struct inotify_event *event, GHashTable *touched)
{
  const char *folder = g_hash_table_lookup (watcher->paths, GINT_TO_POINTER (event->wd));

  if (folder != NULL && event->len > 0)
    g_hash_table_add (touched, vmctl_path (folder, event->name));
  if (folder != NULL && (event->mask & IN_IGNORED))
    {
      g_hash_table_remove (watcher->inodes, folder);
      g_hash_table_remove (watcher->paths, GINT_TO_POINTER (event->wd));
    }
}

/* Reports a path that the host has changed. For one that is gone, the guest is told of its folder.
 */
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
  vmctl_view_send (VMCTL_VIEW_SAVED, now.mode != 0 ? path : folder);
}

void
vmctl_watcher_dispatch (VmctlWatcher *watcher, gboolean is_readable)
{
  if (watcher != NULL && is_readable)
    watcher->due = g_get_monotonic_time () + BATCH_MICROSECONDS;
  if (watcher == NULL || watcher->due == 0 || g_get_monotonic_time () < watcher->due)
    return;

  g_autoptr (GHashTable) touched = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  _Alignas(struct inotify_event) char block[65536];
  ssize_t count = read (watcher->fd, block, sizeof block);

  for (ssize_t at = 0; at < count;)
    {
      const struct inotify_event *event = (const void *) (block + at);

      take_event (watcher, event, touched);
      at += (ssize_t) (sizeof *event + event->len);
    }
  watcher->due = 0;
  g_hash_table_foreach (touched, report, watcher->view);
}
