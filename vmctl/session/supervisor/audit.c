/* What makes a session's log evidence. */
#include "session/supervisor/supervisor.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/units.h"
#include "evidence/cast.h"
#include "evidence/feed.h"
#include "evidence/seal.h"

#include <sys/socket.h>

/* The guest's claims can't crowd out what the host saw. */
#define FEED_BUDGET (VMCTL_LOG_LIMIT / 2)
#define RECORDING_LIMIT (128 * VMCTL_MIB)
#define LAST_REPORT_SECONDS 10

struct Audit
{
  VmctlLog *log;
  char *dir;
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
audit_start (VmctlLog *log, const char *dir, VmctlLayer *snapshot, VmctlMachine *machine,
             GError **error)
{
  g_autoptr (JsonObject) image = vmctl_seal_describe_image (snapshot, error);
  int ours = -1;
  int theirs = -1;

  if (image == NULL || !vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &ours, &theirs, error))
    return NULL;

  Audit *audit = g_new0 (Audit, 1);

  *audit = (Audit){ log, g_strdup (dir), vmctl_machine_get_channel (machine),
                    vmctl_feed_new (log, FEED_BUDGET), ours };
  vmctl_log_write (log, "image", image);
  vmctl_machine_log_writes (machine, log);
  vmctl_channel_open (audit->channel, "feed", theirs);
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
    vmctl_log_write_limit (audit->log, "recording", RECORDING_LIMIT);
}

gboolean
audit_record (Audit *audit, guint32 process, JsonObject *request, GError **error)
{
  g_autofree char *path = vmctl_path (audit->dir, VMCTL_SESSION_RECORDING);
  gint64 rows = vmctl_json_int (request, "rows");
  gint64 columns = vmctl_json_int (request, "columns");

  if (vmctl_json_int (request, "no-record"))
    return TRUE;
  audit->cast = vmctl_cast_new (path, rows > 0 ? (guint) rows : SUPERVISOR_DEFAULT_ROWS,
                                columns > 0 ? (guint) columns : SUPERVISOR_DEFAULT_COLUMNS,
                                vmctl_json_bool (request, "terminal"), RECORDING_LIMIT, error);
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

static void
report_limits (Supervisor *supervisor, Audit *audit)
{
  if (audit->cast != NULL && vmctl_cast_is_full (audit->cast))
    supervisor_warn (supervisor, "the recording reached its limit of %dM, and lacks the rest",
                     (int) (RECORDING_LIMIT / VMCTL_MIB));
  if (vmctl_log_is_full (audit->log))
    supervisor_warn (supervisor, "the log reached its limit of %dM, and lacks the rest",
                     (int) (VMCTL_LOG_LIMIT / VMCTL_MIB));
  else if (vmctl_feed_is_full (audit->feed))
    supervisor_warn (
        supervisor, "the log reached its limit for the guest's programs, and lacks the later ones");
}

void
audit_stop (Supervisor *supervisor)
{
  Audit *audit = supervisor->audit;

  if (audit == NULL)
    return;

  vmctl_feed_expect_end (audit->feed);
  shutdown (audit->socket, SHUT_WR);
  /* A guest that is filling a disk gets no more time for it. */
  if (g_str_has_prefix (supervisor->reason, "disk-"))
    vmctl_feed_abandon (audit->feed);
  else
    vmctl_run_until (NULL, &audit->feed_over, vmctl_deadline (LAST_REPORT_SECONDS), NULL, NULL);
  vmctl_feed_close (audit->feed, "vmctl-guest did not answer at the session's end");
  report_limits (supervisor, audit);
}
