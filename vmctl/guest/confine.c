/* A second fence, inside the VM: no way to root, and a system that can't be written. */
#include "guest/guest.h"
#include "guest/sysfs.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>

bool
confine_add_scratch (Call *call)
{
  return (mount ("scratch", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, "size=25%") == 0
          && mount ("scratch", "/var/tmp", "tmpfs", MS_NOSUID | MS_NODEV, "size=25%") == 0)
         || call_fail (call, "can't mount the scratch folders");
}

/* Makes the root file system read-only, but only in the command's own mount namespace, since
 * services have files open for writing. The share and the scratch folders are other mounts, and
 * stay writable. */
static bool
protect_system (void)
{
  return unshare (CLONE_NEWNS) == 0 && mount (NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0
         && mount (VMCTL_GUEST_HOME, VMCTL_GUEST_HOME, NULL, MS_BIND | MS_REC, NULL) == 0
         && mount (NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL) == 0;
}

bool
confine_self (VmctlBytes fields)
{
  /* Emulation turns random addresses off, for speed. They matter only when the command must not
   * become root. */
  if (vmctl_fields_number (fields, "no-sudo")
      && !write_text ("/proc/sys/kernel/randomize_va_space", "2"))
    return false;

  return (!vmctl_fields_number (fields, "read-only-system") || protect_system ())
         && (!vmctl_fields_number (fields, "no-sudo")
             || prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
}
