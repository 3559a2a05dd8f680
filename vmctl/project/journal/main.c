/* vmctl-journal: does one job on a session's journal. It reads what a guest wrote, so it runs in a
 * jail, and can reach no folder but the session's own. */
#include "base/error.h"
#include "base/json.h"
#include "project/journal/history.h"
#include "project/layout.h"

#include <fcntl.h>
#include <stdio.h>

static const struct
{
  const char *name;
  gboolean (*run) (VmctlHistory *history, GError **error);
} jobs[] = {
  { "seal", vmctl_history_seal },       { "diff", vmctl_history_diff },
  { "restore", vmctl_history_restore }, { "versions", vmctl_history_versions },
  { "check", vmctl_history_check },
};

static gboolean
run (VmctlHistory *history, GError **error)
{
  const char *job = vmctl_json_string (history->request, "job");

  if (g_str_equal (job, "copy"))
    return vmctl_history_copy (history, error);
  if (g_str_equal (job, "preserve"))
    {
      vmctl_history_serve_view (history);
      return TRUE;
    }
  if (!vmctl_history_open (history, g_str_equal (job, "seal"), error))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (jobs); i++)
    if (g_str_equal (job, jobs[i].name))
      return jobs[i].run (history, error);
  return vmctl_fail (error, INVALID_ARGUMENT, "there is no job '%s'", job);
}

int
main (void)
{
  g_autoptr (GError) error = NULL;
  VmctlHistory history = {
    .plan = vmctl_json_load (VMCTL_JAIL_PLAN, NULL),
    .request = vmctl_json_load (VMCTL_JAIL_REQUEST, NULL),
    .work = open (VMCTL_JAIL_WORK, O_PATH | O_CLOEXEC),
    .target = open (VMCTL_JAIL_TARGET, O_PATH | O_CLOEXEC),
    .damaged = g_hash_table_new (g_str_hash, g_str_equal),
  };

  umask (0);
  history.rules = vmctl_rules_new (history.plan);
  history.hiding =
      vmctl_hiding_new (history.plan, vmctl_tracked_new (history.plan, VMCTL_JAIL_TARGET));
  if (!run (&history, &error))
    {
      g_autoptr (JsonObject) line = vmctl_json_new ("error", error->message);

      json_object_set_int_member (line, "code",
                                  error->domain == G_IO_ERROR ? error->code : G_IO_ERROR_FAILED);
      vmctl_history_print (line);
    }
  return fflush (stdout) != 0;
}
