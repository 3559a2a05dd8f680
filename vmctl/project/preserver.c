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

static gpointer
run (gpointer data)
{
  g_autofree Preserver *preserver = data;
  g_autofree char *dir = preserver->dir;
  g_autoptr (VmctlShare) share = preserver->share;
  vmctl_autofd int view = preserver->view;
  VmctlJob job = { dir,
                   share,
                   { VMCTL_JOB_PRESERVE },
                   VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_READS_WORK,
                   .input = &view };
  char first = 0;
  gboolean is_needed = TEMP_FAILURE_RETRY (recv (view, &first, 1, MSG_PEEK)) > 0;
  vmctl_autofd int lock = is_needed ? vmctl_job_lock (dir, NULL, NULL) : -1;

  if (lock >= 0 && !vmctl_manifest_is_sealed (dir))
    vmctl_job_summary_free (vmctl_job_run (&job, NULL, NULL));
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
