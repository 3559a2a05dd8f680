/* Starts the job that keeps a live session's orphaned objects, when the view first needs it. */
#include "project/preserver.h"

#include "base/fd.h"
#include "project/job.h"
#include "project/manifest.h"

#include <sys/socket.h>

typedef struct
{
  char *dir;
  VmctlShare *share;
  int view;
} Preserver;

static void
preserve (const Preserver *preserver)
{
  VmctlJob job = { preserver->dir,
                   preserver->share,
                   { VMCTL_JOB_PRESERVE },
                   VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_READS_WORK,
                   .input = &preserver->view };
  vmctl_autofd int lock = vmctl_job_lock (preserver->dir, NULL, NULL);

  if (lock >= 0 && !vmctl_manifest_is_sealed (preserver->dir))
    vmctl_job_summary_free (vmctl_job_run (&job, NULL, NULL));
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
  vmctl_share_free (preserver->share);
  g_free (preserver);
  return NULL;
}

int
vmctl_preserver_start (const char *dir, const VmctlShare *share, GError **error)
{
  Preserver preserver;
  int theirs = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &preserver.view, &theirs, error))
    return -1;
  preserver.dir = g_strdup (dir);
  preserver.share = vmctl_share_copy (share);
  g_thread_unref (g_thread_new ("preserver", run, g_memdup2 (&preserver, sizeof preserver)));
  return theirs;
}
