/* The credential files that earlier guests wrote. */
#include "project/own-files.h"

#include "base/files.h"
#include "project/layout.h"
#include "store/file.h"

#define MAX_RECALLED 1024

void
vmctl_own_files_save (const char *dir, const VmctlShare *share, GPtrArray *files)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_OWN_FILES);

  /* If this fails, later sessions merely hide those files like any other credentials. */
  if (files->len > 0)
    vmctl_value_save (&vmctl_own_files_type, &(VmctlOwnFiles){ share->project, files }, path, NULL);
}

void
vmctl_own_files_recall (VmctlStore *store, VmctlShare *share)
{
  g_autofree char *sessions = vmctl_path (store->data, "sessions");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *path = vmctl_path (sessions, *id, VMCTL_SHARE_OWN_FILES);
      g_autoptr (VmctlOwnFiles) own =
          access (path, F_OK) == 0 ? vmctl_value_load (&vmctl_own_files_type, path, NULL) : NULL;

      if (own != NULL && g_str_equal (own->project, share->project))
        VMCTL_FOREACH (VmctlOwnFile, file, own->files)
          if (share->own_files->len < MAX_RECALLED)
            g_ptr_array_add (share->own_files, vmctl_own_file_copy (file));
    }
}
