/* Keeps a share in its session's folder, with a check and a spare copy. */
#include "project/stored-share.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/areas.h"
#include "project/layout.h"
#include "project/memory.h"
#include "store/checked.h"
#include "store/file.h"

#include <fcntl.h>

/* Not synced, so that a start doesn't wait for the disk twice. Its check shows a torn copy. */
static gboolean
save_spare (const char *dir, const VmctlShare *share, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_SPARE_FILE);
  g_autofree char *text = vmctl_value_print (&vmctl_share_type, share);
  vmctl_autofd int fd = open (path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  return (fd >= 0 && vmctl_write_all (fd, text, strlen (text)))
         || vmctl_fail_errno (error, "can't write %s", path);
}

gboolean
vmctl_share_save (const char *dir, VmctlShare *share, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_FILE);
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  vmctl_autofd int fd = open (dir, O_PATH | O_CLOEXEC);

  share->kept_in = vmctl_folder_identity (fd);
  share->format = VMCTL_JSON_FORMAT;
  share->journal_format = 2;
  /* In this order, since a spare copy or a journal without the share itself counts as damage. */
  return vmctl_value_save_checked (&vmctl_share_type, share, path, &share->check, error)
         && save_spare (dir, share, error) && vmctl_make_dir (journal, error);
}

static VmctlShare *
load_file (const char *path, gboolean needs_check, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_value_load_checked (&vmctl_share_type, path, error);

  if (share != NULL && needs_check && share->check == NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s has lost its check\n" VMCTL_JSON_DAMAGE_ADVICE,
                            path);
  return g_steal_pointer (&share);
}

VmctlShare *
vmctl_share_load (const char *dir, GError **damage, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_FILE);
  g_autofree char *spare = vmctl_path (dir, VMCTL_SHARE_SPARE_FILE);
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  gboolean has_spare = g_file_test (spare, G_FILE_TEST_EXISTS);
  gboolean is_expected = has_spare || g_file_test (journal, G_FILE_TEST_EXISTS);
  g_autoptr (GError) failure = NULL;
  VmctlShare *share = load_file (path, has_spare, &failure);

  if (share != NULL || (vmctl_error_is (failure, NOT_FOUND) && !is_expected))
    return share;
  if (vmctl_error_is (failure, NOT_FOUND))
    {
      g_clear_error (&failure);
      g_set_error (&failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "%s is missing\n" VMCTL_JSON_DAMAGE_ADVICE, path);
    }
  /* A share that a newer vmctl wrote is not damaged, so its spare copy must not stand in. */
  if (!vmctl_error_is (failure, NOT_SUPPORTED))
    share = load_file (spare, TRUE, NULL);
  g_propagate_error (share != NULL ? damage : error, g_steal_pointer (&failure));
  return share;
}

VmctlShare *
vmctl_share_load_project (const char *dir, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_share_load (dir, NULL, error);

  if (vmctl_share_find_area (share, VMCTL_AREA_PROJECT) == NULL)
    return NULL;
  vmctl_memory_relocate (share, dir);
  return g_steal_pointer (&share);
}
