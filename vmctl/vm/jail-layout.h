/* Where things are inside the VM's jail. Every VM sees the same paths, so a saved one restores onto
 * another disk without any change to its description. */
#pragma once

#include "sandbox/jail.h"

#define VMCTL_VM_DISK "/vm/disk"
#define VMCTL_VM_BACKING_FORMAT "/vm/backing%u"
#define VMCTL_VM_KERNEL "/vm/kernel"
#define VMCTL_VM_INITRD "/vm/initrd"
#define VMCTL_VM_SEED "/vm/seed"
#define VMCTL_VM_MEMORY "/vm/memory"
#define VMCTL_VM_CAPABILITIES "/vm/capabilities"
#define VMCTL_VM_CPU_TABLE "/vm/cpus"
#define VMCTL_VM_CONSOLE "/log/console"
#define VMCTL_VM_LIBVIRT_ROOT "/run/libvirt"

/* QEMU connects to these. The host makes the sockets, and vmctl-vm binds them inside the jail, so
 * none is ever on a disk. */
typedef enum
{
  VMCTL_VM_SOCKET_CHANNEL,
  VMCTL_VM_SOCKET_NETWORK,
  VMCTL_VM_SOCKET_SHARE,
  VMCTL_VM_SOCKETS,
} VmctlVmSocket;

#define VMCTL_VM_SOCKET_FORMAT "/run/socket%d"

#define VMCTL_VM_CONTROL_FD VMCTL_JAIL_FIRST_FD
#define VMCTL_VM_STOPPED_FD (VMCTL_JAIL_FIRST_FD + 1)
#define VMCTL_VM_FIRST_SOCKET_FD (VMCTL_JAIL_FIRST_FD + 2)
