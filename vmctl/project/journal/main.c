/* vmctl-journal: does one job on a session's journal. It reads what a guest wrote, so it runs in a
 * jail, and can reach no folder but the session's own. */
#include "base/files.h"
#include "project/journal/worker.h"
#include "project/layout.h"
#include "store/file.h"

#include <fcntl.h>
#include <stdio.h>

static gboolean (*const jobs[]) (VmctlWorker *worker, GError **error) = {
  [VMCTL_JOB_COPY] = vmctl_worker_copy,         [VMCTL_JOB_PRESERVE] = vmctl_worker_serve_view,
  [VMCTL_JOB_SEAL] = vmctl_worker_seal,         [VMCTL_JOB_CHECK] = vmctl_worker_check,
  [VMCTL_JOB_DIFF] = vmctl_worker_diff,         [VMCTL_JOB_RESTORE] = vmctl_worker_restore,
  [VMCTL_JOB_VERSIONS] = vmctl_worker_versions, [VMCTL_JOB_INHERIT] = vmctl_worker_inherit,
};

static gboolean
run (VmctlWorker *worker, GError **error)
{
  g_autoptr (GString) text = vmctl_read_file (VMCTL_JAIL_REQUEST, G_MAXINT, error);

  if (text == NULL
      || (worker->request =
              vmctl_value_parse (&vmctl_job_request_type, text->str, text->len, error))
             == NULL
      || (worker->share = vmctl_value_load (&vmctl_share_type, VMCTL_JAIL_SHARE, error)) == NULL)
    return FALSE;

  VmctlJobKind kind = worker->request->kind;

  worker->temporary = g_strconcat (".vmctl-", worker->share->nonce, NULL);
  worker->rules = vmctl_rules_new (worker->share);
  worker->hiding =
      vmctl_hiding_new (worker->share, vmctl_tracked_new (worker->share, VMCTL_JAIL_TARGET));
  /* A copy has no journal yet, and the next two open theirs in their own ways. */
  return (kind == VMCTL_JOB_COPY || kind == VMCTL_JOB_PRESERVE || kind == VMCTL_JOB_INHERIT
          || vmctl_worker_open (worker, kind == VMCTL_JOB_SEAL, error))
         && jobs[kind](worker, error);
}

int
main (void)
{
  g_autoptr (GError) error = NULL;
  VmctlWorker worker = {
    .work = open (VMCTL_JAIL_WORK, O_PATH | O_CLOEXEC),
    .target = open (VMCTL_JAIL_TARGET, O_PATH | O_CLOEXEC),
    .damaged = g_ptr_array_new_null_terminated (1, g_free, TRUE),
  };

  umask (0);
  if (!run (&worker, &error))
    {
      worker.summary.failure = error->message;
      worker.summary.code = error->domain == G_IO_ERROR ? error->code : G_IO_ERROR_FAILED;
    }
  worker.summary.damaged = (GStrv) worker.damaged->pdata;
  vmctl_worker_print (VMCTL_LINE_SUMMARY, &worker.summary);
  return fflush (stdout) != 0;
}
