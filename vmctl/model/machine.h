/* What the library says to a VM's jail, and what it finds out about the host. */
#pragma once
/* clang-format off */

#include "model/type.h"

VMCTL_ENUM (VmctlVmOp, vmctl_vm_ops,
  (VMCTL_VM_PROBE, "probe") /* Replies with libvirt's version. */
  (VMCTL_VM_BOOT, "boot")
  (VMCTL_VM_RESTORE, "restore")
  (VMCTL_VM_ATTACH, "attach")
  /* Plugs in a second disk. Comes with the descriptors of a qcow2 file, and of its raw base. */
  (VMCTL_VM_ADD_CACHE, "cache")
  (VMCTL_VM_SET_CPUS, "cpus")
  /* Caps the size of the disk's file. That covers memory's files too, so add no memory later. */
  (VMCTL_VM_LIMIT_FILES, "limit")
  /* A paused VM uses no CPU, and killing it loses nothing that the guest had written to disk. */
  (VMCTL_VM_PAUSE, "pause")
  (VMCTL_VM_RESUME, "resume")
  (VMCTL_VM_SAVE, "save") /* Also ends the VM. */
  (VMCTL_VM_READ_CONSOLE, "console")
  (VMCTL_VM_LIST_DEVICES, "devices") /* Replies with a text that changes when the devices do. */
  (VMCTL_VM_ADD_VIEWER, "viewer") /* Serves VNC on the socket that comes with it. */
  (VMCTL_VM_TAKE_SCREENSHOT, "screenshot")) /* Replies with a PNG, in base 64. */

VMCTL_STRUCT (VmctlVmRequest, vmctl_vm_request,
  (VmctlVmOp, op, TAG (vmctl_vm_ops), REQUIRED)
  (const char *, xml, TEXT, REQUIRED, .when = ON (VMCTL_VM_BOOT) | ON (VMCTL_VM_ATTACH))
  /* Of CPUs, or of bytes. */
  (gint64, number, INT, REQUIRED, .when = ON (VMCTL_VM_SET_CPUS) | ON (VMCTL_VM_LIMIT_FILES)))

VMCTL_STRUCT (VmctlVmReply, vmctl_vm_reply,
  (char *, text, BYTES, OPTIONAL))

VMCTL_STRUCT (VmctlAccelerator, vmctl_accelerator,
  (gboolean, kvm, BOOL, REQUIRED)
  (char *, capabilities, BYTES, REQUIRED)) /* For VmctlVmFiles. */

/* Whether an accelerator works, as the cache remembers it. */
VMCTL_STRUCT (VmctlTrial, vmctl_trial,
  (const char *, key, TEXT, REQUIRED) /* A digest of what the answer depends on. */
  (gboolean, works, BOOL, REQUIRED))

/* An error on its way from one process to another. */
VMCTL_STRUCT (VmctlSentError, vmctl_sent_error,
  (const char *, message, BYTES, REQUIRED, .key = "error")
  (int, code, INT, REQUIRED)
  /* The code is a VmctlPrivateError, and not a GIOErrorEnum. */
  (gboolean, is_private, BOOL, OPTIONAL))

/* What bubblewrap prints for --info-fd. */
VMCTL_STRUCT (VmctlJailInfo, vmctl_jail_info,
  (int, pid, INT, REQUIRED, .key = "child-pid"))
