/* Joins the keeper on the host to `vmctl-guest keep`. */
#include "session/supervisor/keeping.h"

#include "agent/seed.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "ipc/message.h"
#include "keep/kept.h"
#include "net/report.h"

#include <sys/socket.h>

#define RESTORE_SECONDS 300
#define LAST_SAVE_SECONDS 20

struct Keeping
{
  Ledger *ledger;
  int control;
  int stream; /* The keeper's end. */
  VmctlJail *keeper;
  GSource *watch;
  gboolean settled; /* The keeper is ready, or has ended. */
  gboolean ended;
};

static gboolean
on_report (int fd, GIOCondition condition, gpointer data)
{
  Keeping *keeping = data;
  g_autoptr (VmctlJailReport) report = vmctl_report_receive (fd, VMCTL_REPORTER_KEEPER, 0, NULL);
  const VmctlEvent *event = report != NULL ? report->event : NULL;

  keeping->ended = report == NULL;
  keeping->settled |= event == NULL;
  if (event == NULL)
    return !keeping->ended;
  if (event->action == VMCTL_ACTION_FAILED)
    ledger_warn (keeping->ledger, "%s was not kept: %s", event->path, event->reason);
  if (event->action == VMCTL_ACTION_SET_ASIDE)
    ledger_warn (keeping->ledger,
                 "another session changed %s first, so this one's version is kept beside it, "
                 "as %s, and no session gets it",
                 event->path, event->name);
  vmctl_log_write (keeping->ledger->log, event);
  return G_SOURCE_CONTINUE;
}

/* The keeper learns from its stream that the guest's end is gone. */
static void
on_guest_done (int status, const GError *error, gpointer data)
{
}

gboolean
keeping_start (Keeping **out, Ledger *ledger, VmctlStore *store, VmctlChannel *channel,
               const VmctlKeptRules *rules, GCancellable *cancellable, GError **error)
{
  const VmctlRecorded *settings = &ledger->record.start.settings;
  VmctlCommand command = { VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/vmctl-guest", "keep"),
                           .folder = VMCTL_GUEST_HOME, .as_root = TRUE };
  vmctl_autofd int control = -1;
  vmctl_autofd int stream = -1;
  Keeping *keeping = *out = g_memdup2 (&(Keeping){ ledger, -1, -1 }, sizeof (Keeping));

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &keeping->control, &control, error)
      || !vmctl_socket_pair (SOCK_STREAM, &keeping->stream, &stream, error)
      || !vmctl_send (keeping->control, &vmctl_kept_rules_type, rules, NULL, 0, error))
    return FALSE;
  keeping->keeper = vmctl_kept_start (store, settings->agent, settings->project, rules->signs_in,
                                      control, keeping->stream, error);
  if (keeping->keeper == NULL)
    return FALSE;
  vmctl_close (&control);
  vmctl_channel_exec (channel, &command, (int[]){ vmctl_dup (stream), vmctl_dup (stream), -1 },
                      on_guest_done, NULL);
  vmctl_close (&stream);
  keeping->watch = vmctl_watch_fd (NULL, keeping->control, G_IO_IN, on_report, keeping);
  if (vmctl_run_until (NULL, &keeping->settled, vmctl_deadline (RESTORE_SECONDS), cancellable,
                       error)
      && (!keeping->ended || vmctl_jail_fail (keeping->keeper, error)))
    return TRUE;
  g_prefix_error (error, "can't restore the agent's kept files: ");
  vmctl_error_append (
      error, "--fresh leaves its conversations out, and `vmctl agent logout` forgets its login.");
  return FALSE;
}

void
keeping_finish (Keeping *keeping)
{
  /* At the end of its input, the guest looks for changes once more, and ends. */
  shutdown (keeping->stream, SHUT_WR);
  if (keeping->settled && keeping->ledger->failure == NULL
      && (keeping->ended
          || !vmctl_run_until (NULL, &keeping->ended, vmctl_deadline (LAST_SAVE_SECONDS), NULL,
                               NULL)))
    ledger_warn (
        keeping->ledger,
        "the guest did not hand in its kept files at the end, so their last changes may be lost");
  vmctl_clear_source (&keeping->watch);
  g_clear_pointer (&keeping->keeper, vmctl_jail_free);
  vmctl_close (&keeping->control);
  vmctl_close (&keeping->stream);
  g_free (keeping);
}
