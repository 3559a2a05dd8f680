/* Adds to a session's record what users are shown with it. */
#include "base/files.h"
#include "history/record.h"
#include "history/stored.h"
#include "project/changes.h"
#include "store/layer.h"

VmctlRecord *
vmctl_session_describe (VmctlStore *store, const VmctlRecord *record)
{
  VmctlRecord shown = *record;
  gboolean is_running = record->state == VMCTL_SESSION_RUNNING;
  g_autofree char *snapshot =
      record->start.layer != NULL ? vmctl_layer_dir (store, record->start.layer) : NULL;
  g_autoptr (VmctlSessionFiles) files = vmctl_session_files_new ();
  g_autoptr (GError) damage = NULL;

  if (!vmctl_session_check_files (record, &damage))
    {
      shown.damaged = g_strdelimit (damage->message, "\n", '\0');
      shown.state = is_running ? VMCTL_SESSION_RUNNING : VMCTL_SESSION_DAMAGED;
    }
  shown.size = vmctl_dir_usage (record->dir) + vmctl_changes_usage (record->dir);
  shown.files = files;
  files->disk = vmctl_path (record->dir, VMCTL_LAYER_DISK);
  files->clean_disk = snapshot != NULL ? vmctl_path (snapshot, VMCTL_LAYER_DISK) : NULL;
  files->log = vmctl_path (record->dir, VMCTL_SESSION_LOG);
  if (record->start.display && is_running)
    files->display = vmctl_path (record->dir, VMCTL_SESSION_DISPLAY);
  return vmctl_record_copy (&shown);
}
