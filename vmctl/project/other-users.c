/* Has virtiofsd's changes of user do nothing. All files then belong to the guest's user, and the
 * guest's kernel denies other users without asking the view. These calls are their only trace. */
#include "project/other-users.h"

#include "base/error.h"
#include "base/fd.h"
#include "ipc/signs.h"
#include "project/layout.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#define LOAD(member) BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, member))
#define IF_EQUAL(value, then, otherwise)                                                           \
  BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
#define RETURN(action) BPF_STMT (BPF_RET | BPF_K, action)

/* Loads a filter that has @action for the calls that name another user. libseccomp can't compare an
 * argument with several values. The jail's own filter has refused foreign architectures. */
static int
load_filter (guint32 action, guint flags)
{
  struct sock_filter code[] = {
    LOAD (nr),
    IF_EQUAL (SYS_setgroups, 12, 0),
    IF_EQUAL (SYS_setresgid, 11, 0),
    IF_EQUAL (SYS_setresuid, 5, 0),
    IF_EQUAL (SYS_fchown, 4, 0),
    IF_EQUAL (SYS_fchownat, 1, 0),
    RETURN (SECCOMP_RET_ALLOW),
    LOAD (args[2]),
    BPF_STMT (BPF_JMP | BPF_JA, 1),
    LOAD (args[1]),
    IF_EQUAL (VMCTL_JAIL_ID, 3, 0),
    IF_EQUAL (0, 2, 0),
    IF_EQUAL ((uid_t) -1, 1, 0),
    RETURN (action),
    RETURN (SECCOMP_RET_ERRNO),
  };

  return (int) syscall (SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){ G_N_ELEMENTS (code), code });
}

/* Has each call succeed. Ends with the jail. */
static _Noreturn void
answer_calls (int listener)
{
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
  gboolean has_told = FALSE;

  dup2 (listener, STDIN_FILENO);
  closefrom (STDOUT_FILENO);
  syscall (SYS_capset, &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3 }, none);
  for (;;)
    {
      struct seccomp_notif call = { 0 };

      if (ioctl (STDIN_FILENO, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        {
          if (errno != EINTR && errno != ENOENT)
            _exit (1);
          continue;
        }
      if (!has_told)
        has_told = vmctl_sign_give (AT_FDCWD, VMCTL_SHARE_MOUNT_POINT, VMCTL_SIGN_OTHER_USER) == 0;
      ioctl (STDIN_FILENO, SECCOMP_IOCTL_NOTIF_SEND, &(struct seccomp_notif_resp){ call.id });
    }
}

gboolean
vmctl_ignore_other_users (GError **error)
{
  vmctl_autofd int listener =
      load_filter (SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);

  /* A container that vmctl runs in may have the one listener that the kernel allows. */
  if (listener < 0)
    return load_filter (SECCOMP_RET_ERRNO, 0) == 0
           || vmctl_fail_errno (error, "can't load the seccomp filter");

  pid_t child = fork ();

  if (child == 0)
    answer_calls (listener);
  return child > 0 || vmctl_fail_errno (error, "can't start a process beside virtiofsd");
}
