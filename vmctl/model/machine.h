/* What the library says to a VM's jail, and what it finds out about the host. */
#pragma once

#include "model/type.h"

typedef enum
{
  VMCTL_VM_PROBE, /* Replies with libvirt's version. */
  VMCTL_VM_BOOT,
  VMCTL_VM_RESTORE,
  VMCTL_VM_ATTACH,
  VMCTL_VM_ADD_CACHE, /* Comes with the descriptors of the overlay and of its base. */
  VMCTL_VM_SET_CPUS,
  VMCTL_VM_LIMIT_FILES,
  VMCTL_VM_PAUSE,
  VMCTL_VM_RESUME,
  VMCTL_VM_SAVE,
  VMCTL_VM_READ_CONSOLE,
  VMCTL_VM_LIST_DEVICES,
  VMCTL_VM_ADD_VIEWER,      /* Comes with the viewer's socket. */
  VMCTL_VM_TAKE_SCREENSHOT, /* Replies with a PNG, in base 64. */
} VmctlVmOp;

typedef struct
{
  VmctlVmOp op;
  const char *xml;
  gint64 number; /* Of CPUs, or of bytes. */
} VmctlVmRequest;
VMCTL_DECLARE_TYPE (VmctlVmRequest, vmctl_vm_request)

typedef struct
{
  char *text;
} VmctlVmReply;
VMCTL_DECLARE_TYPE (VmctlVmReply, vmctl_vm_reply)

/* Whether an accelerator works, as the cache remembers it. */
typedef struct
{
  const char *key; /* A digest of what the answer depends on. */
  gboolean works;
} VmctlTrial;
VMCTL_DECLARE_TYPE (VmctlTrial, vmctl_trial)

/* An error on its way from one process to another. */
typedef struct
{
  const char *message;
  int code;
  gboolean is_private; /* The code is a VmctlPrivateError, and not a GIOErrorEnum. */
} VmctlSentError;
VMCTL_DECLARE_TYPE (VmctlSentError, vmctl_sent_error)

/* What bubblewrap prints for --info-fd. */
typedef struct
{
  int pid;
} VmctlJailInfo;
VMCTL_DECLARE_TYPE (VmctlJailInfo, vmctl_jail_info)
