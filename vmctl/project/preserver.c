/* Starts the job that keeps a live session's orphaned objects, when the view first needs it. */
#include "project/preserver.h"

#include "base/fd.h"
#include "base/json.h"
#include "project/job.h"
#include "project/manifest.h"

#include <sys/socket.h>

typedef struct
{
  char *dir;
  char *plan; /* As text, since JSON objects can't be shared between threads. */
  int view;
} Preserver;

static void
preserve (const Preserver *preserver)
{
  g_autoptr (JsonObject) plan = vmctl_json_parse (preserver->plan, strlen (preserver->plan), NULL);
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "preserve");
  VmctlJob job = { preserver->dir, plan, request, VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_READS_WORK,
                   .input = &preserver->view };
  vmctl_autofd int lock = vmctl_job_lock (preserver->dir, NULL, NULL);
  G_GNUC_UNUSED g_autoptr (JsonObject) output =
      lock >= 0 && !vmctl_manifest_is_sealed (preserver->dir) ? vmctl_job_run (&job, NULL, NULL)
                                                              : NULL;
}

static gpointer
run (gpointer data)
{
  Preserver *preserver = data;
  char first = 0;

  if (TEMP_FAILURE_RETRY (recv (preserver->view, &first, 1, MSG_PEEK)) > 0)
    preserve (preserver);
  vmctl_close (&preserver->view);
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

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &preserver.view, &theirs, error))
    return -1;
  preserver.dir = g_strdup (dir);
  preserver.plan = vmctl_json_print (plan, VMCTL_JSON_LINE);
  g_thread_unref (g_thread_new ("preserver", run, g_memdup2 (&preserver, sizeof preserver)));
  return theirs;
}
