/* The limits that the supervisor keeps: time, the session's disk, and the host's free space. */
#include "session/supervisor/supervisor.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/units.h"
#include "history/record.h"
#include "session/launch.h"

#include <sys/stat.h>

/* Free space is looked at again before a guest writing this fast could reach the reserve. */
#define FASTEST_BYTES_PER_MS (4 * VMCTL_MIB)
#define SPACE_CHECK_MIN_MS 50
#define SPACE_CHECK_MAX_MS 5000

/* The kernel keeps the disk's limit to the byte; this only finds out. The write that fails may
 * begin a little short of it. */
#define DISK_CHECK_SECONDS 1
#define DISK_MARGIN (4 * VMCTL_MIB)

static gboolean
on_timeout (gpointer data)
{
  Supervisor *supervisor = data;

  if (supervisor->reason == NULL)
    vmctl_log_write_limit (supervisor->log, "timeout",
                           vmctl_json_int (supervisor->record, "timeout"));
  supervisor_end (supervisor, "timeout", NULL);
  return G_SOURCE_REMOVE;
}

/* A small or crowded disk is no reason to refuse a project, so there the reserve is half of what
 * was free. */
static gint64
spare_in_project (Supervisor *supervisor)
{
  if (supervisor->folder == NULL
      || g_strcmp0 (vmctl_json_string (supervisor->record, "share"), "live") != 0)
    return G_MAXINT64;

  gint64 available = vmctl_free_space (supervisor->folder);

  if (supervisor->project_reserve == 0)
    supervisor->project_reserve = CLAMP (available / 2, 1, VMCTL_SPACE_RESERVE);
  return available - supervisor->project_reserve;
}

static gboolean
watch_space (gpointer data)
{
  Supervisor *supervisor = data;
  gint64 in_state = vmctl_free_space (supervisor->dir) - VMCTL_SPACE_RESERVE;
  gint64 in_project = spare_in_project (supervisor);
  gint64 delay = MIN (in_state, in_project) / FASTEST_BYTES_PER_MS;

  if (in_state >= 0 && in_project >= 0)
    g_timeout_add ((guint) CLAMP (delay, SPACE_CHECK_MIN_MS, SPACE_CHECK_MAX_MS), watch_space,
                   supervisor);
  else if (supervisor->reason == NULL)
    {
      vmctl_log_write_limit (supervisor->log, "free-space",
                             in_state < 0 ? VMCTL_SPACE_RESERVE : supervisor->project_reserve);
      supervisor_end (supervisor, "disk-full",
                      g_error_new (G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                                   "stopped the session, since the %s is nearly full\nFree its "
                                   "space with `vmctl session %s %s`.",
                                   in_state < 0 ? "host's disk" : "project's disk",
                                   in_state < 0 ? "rm" : "undo",
                                   vmctl_json_string (supervisor->record, "name")));
    }
  return G_SOURCE_REMOVE;
}

static gboolean
watch_disk (gpointer data)
{
  Supervisor *supervisor = data;
  g_autofree char *path = vmctl_path (supervisor->dir, VMCTL_LAYER_DISK);
  gint64 limit = vmctl_json_int (supervisor->record, "disk");
  struct stat status;

  if (limit == 0 || supervisor->failure != NULL || stat (path, &status) < 0
      || status.st_size < limit - DISK_MARGIN)
    return G_SOURCE_CONTINUE;

  g_autofree char *size = vmctl_format_size (limit);

  vmctl_log_write_limit (supervisor->log, "disk", limit);
  /* It outranks the command's own end, which the failing writes may have caused. */
  supervisor->reason = NULL;
  supervisor_end (supervisor, "disk-limit",
                  g_error_new (G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                               "stopped the session, since its disk has reached the limit of "
                               "%s\nGive it more with --disk.",
                               size));
  return G_SOURCE_REMOVE;
}

void
limits_start (Supervisor *supervisor)
{
  g_autoptr (GSource) timer = g_timeout_source_new_seconds (G_MAXUINT);

  if (vmctl_json_int (supervisor->record, "timeout") > 0)
    {
      g_source_set_callback (timer, on_timeout, supervisor, NULL);
      g_source_set_ready_time (timer,
                               vmctl_deadline (vmctl_json_int (supervisor->record, "timeout")));
      g_source_attach (timer, NULL);
    }
  if (vmctl_json_int (supervisor->record, "disk") > 0)
    g_timeout_add_seconds (DISK_CHECK_SECONDS, watch_disk, supervisor);
  watch_space (supervisor);
}

void
limits_finish (Supervisor *supervisor)
{
  g_autofree char *size = vmctl_format_size (vmctl_json_int (supervisor->record, "memory"));

  watch_disk (supervisor);
  if (supervisor->failure != NULL || !vmctl_machine_ran_out_of_memory (supervisor->machine))
    return;
  vmctl_log_write_limit (supervisor->log, "memory", vmctl_json_int (supervisor->record, "memory"));
  supervisor_warn (supervisor,
                   "the guest says that it ran out of its %s of memory, and ended a program; "
                   "--memory gives it more",
                   size);
}
