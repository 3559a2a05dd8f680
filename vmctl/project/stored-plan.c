/* Keeps a share's plan in its session's folder. */
#include "project/stored-plan.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"

#include <fcntl.h>

gboolean
vmctl_stored_plan_save (const char *dir, JsonObject *plan, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_PLAN);
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  vmctl_autofd int fd = open (dir, O_PATH | O_CLOEXEC);
  g_autofree char *identity = vmctl_folder_identity (fd);

  json_object_set_string_member (plan, "kept_in", identity);
  return vmctl_make_dir (journal, error) && vmctl_json_save (plan, path, error);
}

JsonObject *
vmctl_changes_load_plan (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_PLAN);
  g_autoptr (JsonObject) plan =
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ? vmctl_json_load (path, error) : NULL;

  return vmctl_share_folder (plan, VMCTL_AREA_PROJECT) != NULL ? g_steal_pointer (&plan) : NULL;
}
