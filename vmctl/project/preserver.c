/* Keeps the objects that a live session's guest takes off every branch, or out of the index. */
#include "project/preserver.h"

#include "base/fd.h"
#include "base/json.h"
#include "project/job.h"
#include "project/manifest.h"
#include "project/plan.h"

#include <fcntl.h>

/* One git command changes several files, one after another. */
#define SETTLE_MICROSECONDS 200000
/* So that a guest that never stops can keep the host at it for only a tenth of the time. */
#define REST_FACTOR 9

typedef struct
{
  char *dir;
  char *plan; /* As text, since JSON objects can't be shared between threads. */
  int wakeups;
} Preserver;

static void
preserve (const Preserver *preserver)
{
  g_autoptr (JsonObject) plan = vmctl_json_parse (preserver->plan, strlen (preserver->plan), NULL);
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "preserve");
  VmctlJob job = { preserver->dir, plan, request, VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_READS_WORK };
  vmctl_autofd int lock = vmctl_job_lock (preserver->dir, NULL, NULL);
  G_GNUC_UNUSED g_autoptr (JsonObject) output =
      lock >= 0 && !vmctl_manifest_is_sealed (preserver->dir) ? vmctl_job_run (&job, NULL, NULL)
                                                              : NULL;
}

/* Empties the pipe. FALSE once the view has ended, since the seal then does the same work. */
static gboolean
take_wakeups (int fd)
{
  char bytes[4096];
  ssize_t count = 0;

  while ((count = read (fd, bytes, sizeof bytes)) > 0)
    continue;
  return count < 0;
}

static gpointer
run (gpointer data)
{
  Preserver *preserver = data;

  while (vmctl_wait_readable (preserver->wakeups, VMCTL_NO_DEADLINE, NULL, NULL)
         && (g_usleep (SETTLE_MICROSECONDS), take_wakeups (preserver->wakeups)))
    {
      gint64 start = g_get_monotonic_time ();

      preserve (preserver);
      g_usleep ((gulong) (g_get_monotonic_time () - start) * REST_FACTOR);
    }
  vmctl_close (&preserver->wakeups);
  g_free (preserver->dir);
  g_free (preserver->plan);
  g_free (preserver);
  return NULL;
}

int
vmctl_preserver_start (const char *dir, JsonObject *plan, GError **error)
{
  Preserver preserver;
  int theirs = -1;

  if (!vmctl_pipe (&preserver.wakeups, &theirs, error))
    return -1;
  fcntl (preserver.wakeups, F_SETFL, O_NONBLOCK);
  fcntl (theirs, F_SETFL, O_NONBLOCK);
  /* No git but the guest's works in a review's copy. */
  if (!vmctl_share_has_mode (plan, "live"))
    {
      vmctl_close (&preserver.wakeups);
      return theirs;
    }
  preserver.dir = g_strdup (dir);
  preserver.plan = vmctl_json_print (plan, FALSE);
  g_thread_unref (g_thread_new ("preserver", run, g_memdup2 (&preserver, sizeof preserver)));
  return theirs;
}
