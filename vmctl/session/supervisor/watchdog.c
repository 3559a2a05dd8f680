/* Ends a session at its limits. */
#include "session/supervisor/watchdog.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"

#include <sys/stat.h>

/* Free space is looked at again before a guest writing this fast could reach the reserve. */
#define FASTEST_BYTES_PER_MS (4 * VMCTL_MIB)
#define SPACE_CHECK_MIN_MS 50
#define SPACE_CHECK_MAX_MS 5000

/* The kernel enforces the disk's limit to the byte, and the watchdog only notices. The write that
 * fails may begin a little short of the limit. */
#define DISK_CHECK_SECONDS 1
#define DISK_MARGIN (4 * VMCTL_MIB)

typedef struct
{
  Ledger *ledger;
  const char *project; /* NULL unless the guest writes in it. */
  gint64 project_reserve;
} Space;

static gboolean
on_timeout (gpointer data)
{
  Ledger *ledger = data;

  if (ledger->reason == VMCTL_END_NONE)
    ledger_log_limit (ledger, TIMEOUT, ledger->record.start.settings.timeout);
  ledger_end (ledger, VMCTL_END_TIMEOUT, NULL);
  return G_SOURCE_REMOVE;
}

static gboolean
watch_space (gpointer data)
{
  const Space *space = data;
  Ledger *ledger = space->ledger;
  gint64 in_state = vmctl_free_space (ledger->dir) - VMCTL_SPACE_RESERVE;
  gint64 in_project = space->project != NULL
                          ? vmctl_free_space (space->project) - space->project_reserve
                          : G_MAXINT64;
  gint64 delay = MIN (in_state, in_project) / FASTEST_BYTES_PER_MS;

  if (in_state >= 0 && in_project >= 0)
    g_timeout_add ((guint) CLAMP (delay, SPACE_CHECK_MIN_MS, SPACE_CHECK_MAX_MS), watch_space,
                   data);
  else if (ledger->reason == VMCTL_END_NONE)
    {
      g_autoptr (GError) full = g_error_new (
          G_IO_ERROR, G_IO_ERROR_NO_SPACE,
          "stopped the session, since the %s's disk is nearly full\nFree its space with `vmctl "
          "session %s %s`.",
          in_state < 0 ? "host" : "project", in_state < 0 ? "rm" : "undo",
          ledger->record.start.settings.name);

      ledger_log_limit (ledger, FREE_SPACE,
                        in_state < 0 ? VMCTL_SPACE_RESERVE : space->project_reserve);
      ledger_end (ledger, VMCTL_END_DISK_FULL, full);
    }
  return G_SOURCE_REMOVE;
}

static gboolean
watch_disk (gpointer data)
{
  Ledger *ledger = data;
  g_autofree char *path = vmctl_path (ledger->dir, VMCTL_LAYER_DISK);
  gint64 limit = ledger->record.start.settings.disk;
  struct stat status;

  if (limit == 0 || ledger->failure != NULL || stat (path, &status) < 0
      || status.st_size < limit - DISK_MARGIN)
    return G_SOURCE_CONTINUE;

  g_autofree char *size = vmctl_format_size (limit);

  ledger_log_limit (ledger, DISK, limit);
  /* This reason outranks the command's own end, which the failing writes may have caused. */
  ledger->reason = VMCTL_END_DISK_LIMIT;
  ledger->failure = g_error_new (
      G_IO_ERROR, G_IO_ERROR_NO_SPACE,
      "stopped the session, since its disk has reached the limit of %s\nGive it more with --disk.",
      size);
  return G_SOURCE_REMOVE;
}

void
watchdog_start (Ledger *ledger)
{
  const VmctlRecorded *settings = &ledger->record.start.settings;
  g_autoptr (GSource) timer = g_timeout_source_new_seconds (G_MAXUINT);
  Space *space = g_memdup2 (&(Space){ ledger }, sizeof (Space));

  if (settings->timeout > 0)
    {
      g_source_set_callback (timer, on_timeout, ledger, NULL);
      g_source_set_ready_time (timer, vmctl_deadline (settings->timeout));
      g_source_attach (timer, NULL);
    }
  if (settings->disk > 0)
    g_timeout_add_seconds (DISK_CHECK_SECONDS, watch_disk, ledger);
  if (settings->project != NULL && settings->share == VMCTL_SHARE_LIVE)
    {
      /* A small or crowded disk is no reason to refuse a project, so its reserve is at most half of
       * what is free. */
      gint64 half = vmctl_free_space (settings->project) / 2;

      *space = (Space){ ledger, settings->project, CLAMP (half, 1, VMCTL_SPACE_RESERVE) };
    }
  watch_space (space);
}

void
watchdog_finish (Ledger *ledger, VmctlMachine *machine)
{
  gint64 memory = ledger->record.start.settings.memory;

  watch_disk (ledger);
  if (ledger->failure != NULL || !vmctl_machine_ran_out_of_memory (machine))
    return;
  ledger_log_limit (ledger, MEMORY, memory);
  ledger_warn_of_size (ledger, "the guest says that it ran out of its ", memory,
                       " of memory, and ended a program; --memory gives it more");
}
