/* A session's shared folders. */
#include "session/supervisor/sharing.h"

#include "base/fd.h"
#include "base/files.h"
#include "history/held.h"
#include "history/undo.h"
#include "project/changes.h"
#include "project/held-notes.h"
#include "project/layout.h"
#include "project/reports.h"
#include "project/serve.h"
#include "session/supervisor/file-use.h"

#include <fcntl.h>
#include <glib-unix.h>

/* The guest answers no other call meanwhile. */
#define NUDGES_PER_CALL 64
#define MAX_WAITING_NUDGES 200000
#define PIPE_SIZE (1 << 20)

struct Sharing
{
  Ledger *ledger;
  VmctlChannel *channel; /* NULL once the machine is gone. */
  const VmctlShare *share;
  GString *unread;
  VmctlStore *store;
  VmctlInheritance *inheritance;
  int reports;
  GSource *watch;
  GQueue nudges;       /* Paths that the host has changed, of which the guest has yet to be told. */
  GHashTable *waiting; /* The same, as a set. */
  gboolean is_nudging;
};

gboolean
sharing_start (Sharing **out, Ledger *ledger, VmctlStore *store, VmctlMachine *machine,
               VmctlShare *share, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int views_end = -1;

  if (share->areas->len == 0)
    {
      vmctl_machine_share_nothing (machine);
      return TRUE;
    }

  Sharing *sharing = *out = g_new (Sharing, 1);

  *sharing =
      (Sharing){ ledger, vmctl_machine_get_channel (machine), share, g_string_new (NULL), store };
  sharing->waiting = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (!vmctl_pipe (&sharing->reports, &views_end, error))
    return FALSE;
  fcntl (views_end, F_SETPIPE_SZ, PIPE_SIZE);
  g_unix_set_fd_nonblocking (sharing->reports, TRUE, NULL);

  if (!vmctl_share_prepare (share, ledger->dir, cancellable, error)
      || (sharing->inheritance = vmctl_inheritance_new (store, ledger->record.start.parent,
                                                        ledger->dir, share, cancellable, error))
             == NULL)
    return FALSE;

  /* An undo that begins from now on sees the stored share, and one under way is waited for. */
  vmctl_autofd int lock = vmctl_session_lock_project (store, TRUE, cancellable, error);

  if (lock < 0)
    return FALSE;
  vmctl_close (&lock);
  return vmctl_machine_share (machine, share, ledger->dir, views_end, cancellable, error);
}

static void send_nudges (Sharing *sharing);

static void
on_nudged (int status, const GError *error, gpointer data)
{
  Sharing *sharing = data;

  sharing->is_nudging = FALSE;
  if (error == NULL)
    send_nudges (sharing);
}

/* One call at a time, so that calls don't pile up for a guest that answers none. */
static void
send_nudges (Sharing *sharing)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  if (sharing->is_nudging || sharing->ledger->reason != VMCTL_END_NONE
      || g_queue_is_empty (&sharing->nudges))
    return;
  vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
  for (guint i = 0; i < NUDGES_PER_CALL && !g_queue_is_empty (&sharing->nudges); i++)
    {
      const char *path = g_queue_pop_head (&sharing->nudges);

      vmctl_fields_add (&fields, "path", path);
      g_hash_table_remove (sharing->waiting, path);
    }
  sharing->is_nudging = TRUE;
  vmctl_channel_ask (sharing->channel, "nudge", &fields, on_nudged, sharing);
}

static void
queue_nudge (Sharing *sharing, const char *path)
{
  if (sharing->nudges.length >= MAX_WAITING_NUDGES
      || g_hash_table_contains (sharing->waiting, path))
    return;
  g_queue_push_tail (&sharing->nudges, g_strdup (path));
  g_hash_table_add (sharing->waiting, g_queue_peek_tail (&sharing->nudges));
}

static void
tell_guest (Sharing *sharing, const char *op, const char *path)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
  vmctl_fields_add (&fields, "path", path);
  if (sharing->channel != NULL)
    vmctl_channel_tell (sharing->channel, op, &fields);
}

static void
take_report (const VmctlViewReport *report, gpointer data)
{
  Sharing *sharing = data;

  switch (report->kind)
    {
    case VMCTL_VIEW_CROWDED:
      tell_guest (sharing, "forget", report->path);
      break;
    case VMCTL_VIEW_LOCKED:
      tell_guest (sharing, "lock", report->path);
      break;
    case VMCTL_VIEW_SAVED:
      queue_nudge (sharing, report->path);
      break;
    case VMCTL_VIEW_OTHER_USER:
      ledger_warn (sharing->ledger,
                   "another user of the guest, or a container's, made or was given files in the "
                   "project, where all belong to the guest's own user, so it may have been denied; "
                   "--private DIR gives it a folder in which owners work");
      break;
    default:
      file_use_note (sharing->ledger, sharing->share, report);
      break;
    }
}

static gboolean
on_reports (int fd, GIOCondition condition, gpointer data)
{
  Sharing *sharing = data;
  gssize count = vmctl_view_read_reports (fd, sharing->unread, take_report, sharing);

  send_nudges (sharing);
  return count != 0;
}

void
sharing_watch (Sharing *sharing)
{
  vmctl_inheritance_confirm (sharing->inheritance);
  sharing->watch = vmctl_watch_fd (NULL, sharing->reports, G_IO_IN | G_IO_HUP, on_reports, sharing);
}

void
sharing_finish (Sharing *sharing)
{
  sharing->channel = NULL;
  vmctl_clear_source (&sharing->watch);
  while (vmctl_view_read_reports (sharing->reports, sharing->unread, take_report, sharing) > 0)
    ;
  /* If this fails, the first diff or undo tries again. */
  if (vmctl_changes_seal (sharing->ledger->dir, NULL, NULL))
    vmctl_held_list (sharing->store, sharing->ledger->dir, NULL, NULL);
}
