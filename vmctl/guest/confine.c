/* A second fence, inside the VM: no way to root, and a system that can't be written. */
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/sysfs.h"

#include <sys/mount.h>
#include <sys/prctl.h>

/* Commands that run in a container use that one's folders. */
bool
confine_add_scratch (Call *call)
{
  bool is_inside = inside_visit (VMCTL_CONTAINER_MAIN, CLONE_NEWNS);
  bool is_done = mount ("scratch", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, "size=25%") == 0
                 && mount ("scratch", "/var/tmp", "tmpfs", MS_NOSUID | MS_NODEV, "size=25%") == 0;

  if (is_inside)
    inside_leave (CLONE_NEWNS);
  return is_done || call_fail (call, "can't mount the scratch folders");
}

/* Makes the root file system read-only, but only in the command's own mount namespace, since
 * services have files open for writing. The share and the scratch folders are other mounts, and
 * stay writable. */
static bool
protect_system (const char *home)
{
  return unshare (CLONE_NEWNS) == 0 && mount (NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0
         && mount (home, home, NULL, MS_BIND | MS_REC, NULL) == 0
         && mount (NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL) == 0;
}

/* Emulation turns random addresses off, for speed. They matter only when the command must not
 * become root. */
bool
confine_prepare (VmctlBytes fields)
{
  return !vmctl_fields_number (fields, "no-sudo")
         || write_text ("/proc/sys/kernel/randomize_va_space", "2");
}

bool
confine_self (VmctlBytes fields, VmctlBytes user, const char *home)
{
  bool is_read_only = vmctl_fields_number (fields, "read-only-system")
                      || vmctl_fields_number (user, "read-only-system");
  bool has_no_sudo =
      vmctl_fields_number (fields, "no-sudo") || vmctl_fields_number (user, "no-sudo");

  return (!is_read_only || protect_system (home))
         && (!has_no_sudo || prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
         && (user.size == 0 || inside_limit (user));
}
