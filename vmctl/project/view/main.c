/* vmctl-view: serves the view in its jail, through a descriptor that vmctl-share has mounted. */
#include "base/fd.h"
#include "project/view/locks.h"
#include "project/view/replay.h"
#include "project/view/vacancy.h"
#include "project/view/view.h"
#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

#define SYNC_MICROSECONDS 500000

/* virtiofsd makes several requests for each of the guest's, one straight after another. To be woken
 * for each takes longer than to answer it. */
#define LINGER_MICROSECONDS 60

/* Beyond this, remembered files cost the host more memory than they save time. */
#define MAX_REMEMBERED 1000000

/* Runs in a thread, so that a slow disk doesn't hold up the guest. The pause gathers many changes
 * into one sync. */
static void
sync_journal (gpointer journal, gpointer data)
{
  g_usleep (SYNC_MICROSECONDS);
  vmctl_journal_sync (journal);
}

/* Polls once, and does the view's other work. Gives whether @fuse has a request. */
static gboolean
await_request (VmctlView *view, int fuse, gboolean may_block)
{
  struct pollfd fds[] = { { fuse, POLLIN },
                          { vmctl_watcher_get_fd (view->watcher), POLLIN },
                          { vmctl_locks_get_fd (view->locks), POLLIN },
                          { VMCTL_VIEW_SOCKET_FD, POLLIN } };

  poll (fds, G_N_ELEMENTS (fds), may_block ? vmctl_watcher_get_timeout (view->watcher) : 0);
  if (fds[2].revents != 0)
    vmctl_locks_take_opens (view->locks, TRUE);
  if (fds[3].revents != 0)
    vmctl_view_serve_apply (view);
  if (vmctl_watcher_dispatch (view->watcher, fds[1].revents != 0) || fds[3].revents != 0)
    vmctl_locks_take_opens (view->locks, FALSE);
  return fds[0].revents != 0;
}

static int
receive (struct fuse_session *session, VmctlView *view, struct fuse_buf *request)
{
  gint64 deadline = g_get_monotonic_time () + LINGER_MICROSECONDS;

  vmctl_locks_take_opens (view->locks, FALSE);
  while (!await_request (view, fuse_session_fd (session), g_get_monotonic_time () >= deadline))
    sched_yield ();
  return fuse_session_receive_buf (session, request);
}

/* As fuse_session_loop(), and has the journal synced soon after each change. */
static int
serve (struct fuse_session *session, VmctlView *view)
{
  VmctlJournal *journal = view->journal;
  GThreadPool *syncer = g_thread_pool_new (sync_journal, NULL, 1, TRUE, NULL);
  struct fuse_buf request = { 0 };
  gboolean is_first = TRUE;

  for (;;)
    {
      if (!vmctl_journal_is_synced (journal) && g_thread_pool_unprocessed (syncer) == 0)
        g_thread_pool_push (syncer, journal, NULL);

      int size = receive (session, view, &request);

      if (size > 0 && is_first)
        vmctl_vacancy_take_over (session, &request);
      is_first &= size <= 0;
      if (size > 0)
        fuse_session_process_buf (session, &request);
      else if (size != -EINTR)
        return size < 0;
    }
}

static struct fuse_session *
open_session (const struct fuse_lowlevel_ops *operations, gpointer data)
{
  char *argv[] = { (char *) "vmctl-view", NULL };
  struct fuse_args arguments = FUSE_ARGS_INIT (1, argv);
  g_autofree char *device = g_strdup_printf ("/dev/fd/%d", VMCTL_VIEW_FUSE_FD);
  struct fuse_session *session =
      fuse_session_new (&arguments, operations, sizeof *operations, data);

  return session != NULL && fuse_session_mount (session, device) == 0 ? session : NULL;
}

static int
run_vacancy (void)
{
  struct fuse_session *session = open_session (&vmctl_vacancy_operations, NULL);

  return session == NULL || !vmctl_vacancy_serve (session, VMCTL_VACANCY_NOTICE_FD);
}

static gboolean
is_private (const char *path, const VmctlContent *content, gpointer guard)
{
  return vmctl_shadow_path (path) == NULL
         && vmctl_mixed_is_private (vmctl_guard_format (guard, path), content);
}

static int
run_view (void)
{
  struct fuse_lowlevel_ops operations = { 0 };
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlShare) share = vmctl_value_load (&vmctl_share_type, VMCTL_JAIL_SHARE, &error);
  VmctlView view = { .root = open (VMCTL_JAIL_WORK, O_PATH | O_DIRECTORY | O_CLOEXEC) };
  struct rlimit limit = { 0 };

  if (share == NULL)
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  /* The guest has applied its own mask already. */
  umask (0);
  signal (SIGPIPE, SIG_IGN);
  vmctl_raise_descriptor_limit ();
  getrlimit (RLIMIT_NOFILE, &limit);
  view.descriptor_limit = (guint) MIN (limit.rlim_cur, MAX_REMEMBERED);
  view.reported = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  view.share = share;
  view.nodes = vmctl_nodes_new (view.root);
  view.journal = vmctl_journal_open (VMCTL_JAIL_JOURNAL, TRUE, NULL);
  view.recorder = vmctl_recorder_new (view.journal, view.root);
  view.shadows = vmctl_shadows_new (view.root, view.nodes, view.recorder);
  view.turns = vmctl_turns_new (view.journal, view.recorder, view.root,
                                share->mode == VMCTL_SHARE_REVIEW ? -1 : VMCTL_VIEW_PRESERVER_FD);
  if (view.root < 0 || view.journal == NULL
      || (view.guard = vmctl_guard_new (share, view.recorder, view.root)) == NULL)
    {
      perror ("can't open the project and its journal");
      return 1;
    }
  view.journal->is_private = is_private;
  view.journal->data = view.guard;
  view.branches = vmctl_branches_new (view.guard);
  view.postponed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  view.watcher = vmctl_watcher_new (&view);
  view.replay = vmctl_replay_new (&view);
  view.locks = vmctl_locks_new (&view);
  if (!vmctl_view_inherit (&view))
    {
      perror ("can't take over the held changes");
      return 1;
    }
  vmctl_view_add_lookup_operations (&operations);
  vmctl_view_add_name_operations (&operations);
  vmctl_view_add_file_operations (&operations);

  struct fuse_session *session = open_session (&operations, &view);

  return session == NULL || serve (session, &view);
}

int
main (int argc, char **argv)
{
  return g_strcmp0 (argv[1], VMCTL_VIEW_VACANT) == 0 ? run_vacancy () : run_view ();
}
