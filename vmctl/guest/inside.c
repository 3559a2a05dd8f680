/* Enters the container that a session's commands run in. */
#include "guest/inside.h"

#include "guest/guest.h"
#include "guest/trust/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#define USER_FILE VMCTL_CONTAINERS "/user"
/* Exists if that user is root, and describes one who is not. */
#define ORDINARY_USER_FILE VMCTL_CONTAINERS "/ordinary-user"
#define OWN_PROGRAMS "/run/vmctl/"

#define BEFORE_FORK (CLONE_NEWNS | CLONE_NEWPID)
#define AFTER_FORK (CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP)
#define MAX_CAPABILITIES 64

bool
inside_describe (VmctlBuffer *user)
{
  return stores_read (AT_FDCWD, USER_FILE, user);
}

/* The id is read anew each time, since Docker may have restarted the container. */
static pid_t
find_process (const char *name)
{
  char path[PATH_MAX];
  char text[16] = "";

  snprintf (path, sizeof path, VMCTL_CONTAINERS "/%s", name);

  int fd = open (path, O_RDONLY | O_CLOEXEC);

  if (fd < 0)
    return 0;

  ssize_t size = read (fd, text, sizeof text - 1);

  close (fd);
  return size > 0 ? (pid_t) strtol (text, NULL, 10) : 0;
}

static bool
share_namespaces (pid_t pid, int kinds)
{
  int process = pid > 0 ? pidfd_open (pid, 0) : -1;

  errno = ESRCH;
  if (process < 0)
    return false;

  bool is_done = setns (process, kinds) == 0;

  close (process);
  return is_done;
}

bool
inside_visit (const char *name, int kinds)
{
  return share_namespaces (find_process (name), kinds);
}

void
inside_leave (int kinds)
{
  int reason = errno;

  /* Every later call would act on the wrong system. */
  if (!share_namespaces (1, kinds))
    abort ();
  errno = reason;
}

/* Opens the list of processes of the cgroup that @pid is in now. */
static int
open_cgroup (pid_t pid)
{
  char path[2 * PATH_MAX];
  char line[PATH_MAX];
  int fd = -1;

  snprintf (path, sizeof path, "/proc/%d/cgroup", pid);

  FILE *file = fopen (path, "re");

  while (file != NULL && fd < 0 && fgets (line, sizeof line, file) != NULL)
    if (strncmp (line, "0::", 3) == 0)
      {
        line[strcspn (line, "\n")] = '\0';
        snprintf (path, sizeof path, "/sys/fs/cgroup%s/cgroup.procs", line + 3);
        fd = open (path, O_WRONLY | O_CLOEXEC);
      }
  if (file != NULL)
    fclose (file);
  return fd;
}

/* vmctl's own programs look after the whole VM. */
static bool
stays_in_vm (VmctlBytes fields)
{
  const char *program = vmctl_fields_get (fields, "arg");

  return vmctl_fields_number (fields, "in-vm")
         || (vmctl_fields_number (fields, "root") && program != NULL
             && strncmp (program, OWN_PROGRAMS, strlen (OWN_PROGRAMS)) == 0);
}

bool
inside_open (Entrance *entrance, VmctlBytes fields)
{
  *entrance = (Entrance){ .process = -1, .cgroup = -1 };
  if (stays_in_vm (fields) || !inside_describe (&entrance->user))
    return true;

  pid_t pid = find_process (VMCTL_CONTAINER_MAIN);

  entrance->process = pidfd_open (pid, 0);
  entrance->cgroup = open_cgroup (pid);
  errno = ESRCH;
  return entrance->process >= 0 && setns (entrance->process, BEFORE_FORK) == 0;
}

bool
inside_join (const Entrance *entrance)
{
  return entrance->process < 0
         || ((entrance->cgroup < 0 || write (entrance->cgroup, "0", 1) == 1)
             && setns (entrance->process, AFTER_FORK) == 0);
}

void
inside_close (Entrance *entrance)
{
  if (entrance->process >= 0)
    {
      inside_leave (BEFORE_FORK);
      close (entrance->process);
    }
  if (entrance->cgroup >= 0)
    close (entrance->cgroup);
  vmctl_buffer_clear (&entrance->user);
}

bool
inside_limit (VmctlBytes user)
{
  uint64_t kept = (uint64_t) vmctl_fields_number (user, "capabilities");

  for (int number = 0; number < MAX_CAPABILITIES; number++)
    if (!(kept >> number & 1) && prctl (PR_CAPBSET_DROP, number, 0, 0, 0) < 0)
      return errno == EINVAL; /* The kernel has no further ones. */
  return true;
}

Owner
inside_find_owner (void)
{
  vmctl_autobuffer VmctlBuffer user = { 0 };

  if (!inside_describe (&user))
    return (Owner){ GUEST_USER_ID, GUEST_USER_ID };
  return (Owner){ (uid_t) vmctl_fields_number (vmctl_buffer_bytes (&user), "uid"),
                  (gid_t) vmctl_fields_number (vmctl_buffer_bytes (&user), "gid") };
}

bool
inside_go_home (void)
{
  return access (USER_FILE, F_OK) < 0
         || (inside_visit (VMCTL_CONTAINER_MAIN, CLONE_NEWNS) && chdir (VMCTL_GUEST_HOME) == 0);
}

/* The host knows one home, in paths and in the text of settings. So the user's is mounted there. */
bool
inside_choose_user (Call *call)
{
  vmctl_autobuffer VmctlBuffer user = { 0 };

  if (vmctl_fields_number (call->fields, "no-sudo") && rename (ORDINARY_USER_FILE, USER_FILE) < 0
      && errno != ENOENT)
    return call_fail (call, "can't choose the container's user");
  if (!inside_describe (&user) || !inside_visit (VMCTL_CONTAINER_MAIN, CLONE_NEWNS))
    return call_fail (call, "the container is not running");

  const char *home = vmctl_fields_get (vmctl_buffer_bytes (&user), "home");
  /* What is later mounted in either place shows in both. */
  bool is_done = strcmp (home, VMCTL_GUEST_HOME) == 0
                 || (mount (home, home, NULL, MS_BIND | MS_REC, NULL) == 0
                     && mount (NULL, home, NULL, MS_SHARED | MS_REC, NULL) == 0
                     && mount (home, VMCTL_GUEST_HOME, NULL, MS_BIND | MS_REC, NULL) == 0);

  inside_leave (CLONE_NEWNS);
  return is_done || call_fail (call, "can't mount %s", home);
}
