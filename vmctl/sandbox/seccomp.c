/* The system calls that no jail needs. They are the usual ways into the kernel, and between
 * processes. */
#include "sandbox/seccomp.h"

#include "base/fd.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static const int never[] = {
  SCMP_SYS (ptrace),
  SCMP_SYS (process_vm_readv),
  SCMP_SYS (process_vm_writev),
  SCMP_SYS (pidfd_getfd),
  SCMP_SYS (keyctl),
  SCMP_SYS (add_key),
  SCMP_SYS (request_key),
  SCMP_SYS (bpf),
  SCMP_SYS (perf_event_open),
  SCMP_SYS (userfaultfd),
  SCMP_SYS (io_uring_setup),
  SCMP_SYS (open_by_handle_at),
  SCMP_SYS (syslog),
  SCMP_SYS (modify_ldt),
  SCMP_SYS (quotactl),
  SCMP_SYS (setns),
  /* A filter can't read clone3's flags. Refused, glibc falls back to clone, whose flags it can. */
  SCMP_SYS (clone3),
};

static const int mounts[] = {
  SCMP_SYS (mount),     SCMP_SYS (umount2),    SCMP_SYS (pivot_root),
  SCMP_SYS (chroot),    SCMP_SYS (fsopen),     SCMP_SYS (fspick),
  SCMP_SYS (open_tree), SCMP_SYS (move_mount), SCMP_SYS (mount_setattr),
};

static gboolean
refuse (scmp_filter_ctx filter, const int *calls, gsize count)
{
  while (count > 0 && seccomp_rule_add (filter, SCMP_ACT_ERRNO (ENOSYS), calls[count - 1], 0) == 0)
    count--;
  return count == 0;
}

/* A new user namespace would bring every capability back. */
static gboolean
refuse_namespaces (scmp_filter_ctx filter, int call)
{
  return seccomp_rule_add (filter, SCMP_ACT_ERRNO (EPERM), call, 1,
                           SCMP_A0 (SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER))
         == 0;
}

/* The socket families numbered above netlink include some that no network namespace confines, such
 * as vsock. */
static gboolean
refuse_odd_sockets (scmp_filter_ctx filter)
{
  return seccomp_rule_add (filter, SCMP_ACT_ERRNO (EAFNOSUPPORT), SCMP_SYS (socket), 1,
                           SCMP_A0 (SCMP_CMP_GT, AF_NETLINK))
         == 0;
}

int
vmctl_seccomp_export (gboolean allow_mounts)
{
  vmctl_autofd int fd = memfd_create ("vmctl-filter", MFD_CLOEXEC);
  scmp_filter_ctx filter = seccomp_init (SCMP_ACT_ALLOW);
  gboolean done = filter != NULL && refuse (filter, never, G_N_ELEMENTS (never))
                  && (allow_mounts || refuse (filter, mounts, G_N_ELEMENTS (mounts)))
                  && refuse_namespaces (filter, SCMP_SYS (clone))
                  && refuse_namespaces (filter, SCMP_SYS (unshare)) && refuse_odd_sockets (filter)
                  && seccomp_export_bpf (filter, fd) == 0 && lseek (fd, 0, SEEK_SET) == 0;

  seccomp_release (filter);
  return done ? g_steal_fd (&fd) : -1;
}
