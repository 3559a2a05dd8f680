/* The credential files that earlier guests wrote. */
#include "project/own-files.h"

#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "project/layout.h"

#define MAX_RECALLED 1024

void
vmctl_own_files_save (const char *dir, JsonObject *plan, JsonArray *files)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_OWN_FILES);
  g_autoptr (JsonObject) note = json_object_new ();

  vmctl_json_copy (note, plan, VMCTL_ARGV ("project"));
  json_object_set_array_member (note, "files", json_array_ref (files));
  /* Without the note, those files are only hidden like any other. */
  if (json_array_get_length (files) > 0)
    vmctl_json_save (note, path, NULL);
}

void
vmctl_own_files_recall (VmctlStore *store, JsonObject *plan)
{
  g_autofree char *sessions = vmctl_path (store->data, "sessions");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");
  JsonArray *all = json_array_new ();

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *path = vmctl_path (sessions, *id, VMCTL_SHARE_OWN_FILES);
      g_autoptr (JsonObject) note = access (path, F_OK) == 0 ? vmctl_json_load (path, NULL) : NULL;
      JsonArray *files = vmctl_json_array (note, "files");

      if (files == NULL
          || g_strcmp0 (vmctl_json_string (note, "project"), vmctl_json_string (plan, "project"))
                 != 0)
        continue;
      for (guint i = 0;
           i < json_array_get_length (files) && json_array_get_length (all) < MAX_RECALLED; i++)
        if (JSON_NODE_HOLDS_OBJECT (json_array_get_element (files, i)))
          json_array_add_element (all, json_array_dup_element (files, i));
    }
  json_object_set_array_member (plan, VMCTL_PLAN_OWN_FILES, all);
}
