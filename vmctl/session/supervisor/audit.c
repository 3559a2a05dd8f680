/* What makes a session's log evidence. */
#include "session/supervisor/audit.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "evidence/cast.h"
#include "evidence/feed.h"
#include "evidence/seal.h"
#include "history/record.h"

#include <sys/socket.h>

/* The guest's claims can't crowd out what the host saw. */
#define FEED_BUDGET (VMCTL_LOG_LIMIT / 2)
#define RECORDING_LIMIT (128 * VMCTL_MIB)
#define LAST_REPORT_SECONDS 10

struct Audit
{
  Ledger *ledger;
  VmctlChannel *channel;
  VmctlFeed *feed;
  int socket;
  gboolean feed_over;
  VmctlCast *cast;
  guint32 recorded;
};

static gboolean
on_feed (int fd, GIOCondition condition, gpointer data)
{
  Audit *audit = data;
  char block[16384];
  ssize_t count = read (fd, block, sizeof block);

  if (count < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;
  if (count > 0 && vmctl_feed_take (audit->feed, (VmctlBytes){ block, (size_t) count }))
    return G_SOURCE_CONTINUE;
  vmctl_feed_close (audit->feed, "vmctl-guest was killed, or the VM stopped");
  vmctl_close (&audit->socket);
  audit->feed_over = TRUE;
  return G_SOURCE_REMOVE;
}

Audit *
audit_start (Ledger *ledger, VmctlLayer *snapshot, VmctlMachine *machine, GError **error)
{
  g_autoptr (VmctlImageDigests) image = vmctl_seal_describe_image (snapshot, error);
  int ours = -1;
  int theirs = -1;

  if (image == NULL || !vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &ours, &theirs, error))
    return NULL;

  Audit *audit = g_new0 (Audit, 1);

  *audit = (Audit){ ledger, vmctl_machine_get_channel (machine),
                    vmctl_feed_new (ledger->log, FEED_BUDGET), ours };
  ledger_log (ledger, VMCTL_EVENT_IMAGE, .image = *image);
  vmctl_machine_log_writes (machine, ledger->log);
  vmctl_channel_open (audit->channel, "feed", 0, theirs);
  g_source_unref (vmctl_watch_fd (NULL, ours, G_IO_IN, on_feed, audit));
  return audit;
}

static void
on_output (VmctlBytes bytes, void *data)
{
  Audit *audit = data;

  if (vmctl_cast_is_full (audit->cast))
    return;
  vmctl_cast_output (audit->cast, bytes.data, bytes.size);
  if (vmctl_cast_is_full (audit->cast))
    ledger_log_limit (audit->ledger, RECORDING, RECORDING_LIMIT);
}

gboolean
audit_record (Audit *audit, guint32 process, const VmctlOrder *order, GError **error)
{
  g_autofree char *path = vmctl_path (audit->ledger->dir, VMCTL_SESSION_RECORDING);

  audit->cast =
      vmctl_cast_new (path, order->rows, order->columns, order->terminal, RECORDING_LIMIT, error);
  if (audit->cast == NULL)
    return FALSE;
  audit->recorded = process;
  vmctl_channel_tap (audit->channel, process, on_output, audit);
  return TRUE;
}

void
audit_resize (Audit *audit, guint32 process, guint rows, guint columns)
{
  if (audit->cast != NULL && process == audit->recorded)
    vmctl_cast_resize (audit->cast, rows, columns);
}

void
audit_finish (Audit *audit)
{
  Ledger *ledger = audit->ledger;

  vmctl_feed_expect_end (audit->feed);
  shutdown (audit->socket, SHUT_WR);
  /* A guest that is filling a disk gets no more time to do so. */
  if (ledger->reason == VMCTL_END_DISK_LIMIT || ledger->reason == VMCTL_END_DISK_FULL)
    vmctl_feed_abandon (audit->feed);
  else
    vmctl_run_until (NULL, &audit->feed_over, vmctl_deadline (LAST_REPORT_SECONDS), NULL, NULL);
  vmctl_feed_close (audit->feed, "vmctl-guest did not answer at the session's end");

  if (audit->cast != NULL && vmctl_cast_is_full (audit->cast))
    ledger_warn_of_size (ledger, "the recording reached its limit of ", RECORDING_LIMIT,
                         ", and lacks the rest");
  if (vmctl_log_is_full (ledger->log))
    ledger_warn_of_size (ledger, "the log reached its limit of ", VMCTL_LOG_LIMIT,
                         ", and lacks the rest");
  else if (vmctl_feed_is_full (audit->feed))
    ledger_warn (ledger,
                 "the log reached its limit for the guest's programs, and lacks the later ones");
}
