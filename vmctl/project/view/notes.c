/* What the view adds for the agent's memory: it holds only plain files and folders, which the user
 * can read, and it is small. */
#include "project/memory.h"
#include "project/view/view.h"

#include <errno.h>

/* Git's names are refused, since a diff doesn't read a file that passes for a repository's own. */
gboolean
vmctl_notes_admit (const char *path, mode_t mode)
{
  g_autofree char *name = vmctl_fold_name (path);

  return (S_ISREG (mode) || S_ISDIR (mode)) && !g_str_has_suffix (name, ".git")
         && !g_str_equal (name, "head") && !g_str_equal (name, "objects")
         && strlen (path) <= VMCTL_MEMORY_MAX_PATH;
}

/* Guest root could read a note that its mode keeps from the user. */
mode_t
vmctl_notes_mode (fuse_req_t request, fuse_ino_t inode, mode_t mode, gboolean is_folder)
{
  g_autofree char *path = vmctl_nodes_path (vmctl_view_node (request, inode), NULL);

  return !vmctl_is_in_memory (path) ? mode
         : is_folder                ? mode | S_IRWXU
                                    : (mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
}

/* It is weighed each time, since other sessions write there too. */
gboolean
vmctl_notes_have_room (VmctlView *view, const char *path, gint64 bytes)
{
  return !vmctl_is_in_memory (path)
         || bytes <= VMCTL_MEMORY_MAX_BYTES
                         - vmctl_memory_weigh (VMCTL_JAIL_WORK "/" VMCTL_AREA_MEMORY)
                         - vmctl_memory_weigh (VMCTL_JAIL_WORK "/" VMCTL_AREA_HELD
                                                               "/" VMCTL_AREA_MEMORY)
         || vmctl_view_refuse (view, VMCTL_REFUSAL_MEMORY_FULL, path, EDQUOT);
}

gboolean
vmctl_notes_may_reach (fuse_req_t request, fuse_ino_t inode, int fd, gint64 offset, gint64 length)
{
  VmctlView *view = fuse_req_userdata (request);
  g_autofree char *path = vmctl_nodes_path (vmctl_view_node (request, inode), NULL);
  struct stat status;

  if (!vmctl_is_in_memory (path))
    return TRUE;
  if (fstat (fd, &status) < 0)
    return FALSE;

  /* A file that is open for appending grows whatever the offset. The kernel has checked that the
   * sum doesn't overflow. */
  gint64 growth = MAX (length, offset + length - status.st_size);

  return growth <= 0 || vmctl_notes_have_room (view, path, growth);
}
