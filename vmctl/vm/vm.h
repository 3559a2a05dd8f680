/* One QEMU under one libvirt, in a jail that sees only that VM's own files. */
#pragma once

#include "model/machine.h"
#include "store/layer.h"
#include "vm/domain.h"
#include "vm/jail-layout.h"

typedef struct VmctlVm VmctlVm;

/* Files on the host; each may be NULL. */
typedef struct
{
  const char *capabilities; /* The folder that vmctl_vm_probe() filled. */
  gboolean kvm;
  VmctlLayer *base; /* Read-only: its chain of disks, and its template's kernel. */
  const char *disk; /* Over base. */
  const char *seed;
  const char *restore_from;
  const char *save_to;
} VmctlVmFiles;

/* Fills the folder @capabilities, which saves every later VM seconds. Gives libvirt's version. */
char *vmctl_vm_probe (const char *capabilities, gboolean kvm, GCancellable *cancellable,
                      GError **error);

/* Starts the jail, but no VM yet. */
VmctlVm *vmctl_vm_new (const VmctlVmFiles *files, GError **error);
/* Kills the VM at once. */
void vmctl_vm_free (VmctlVm *vm);

gboolean vmctl_vm_boot (VmctlVm *vm, gint64 memory, gint64 cpus, const char *kernel_arguments,
                        GCancellable *cancellable, GError **error);
/* Has the jail carry out a request whose reply has no text; model/machine.h lists them. */
gboolean vmctl_vm_order (VmctlVm *vm, VmctlVmRequest request, GCancellable *cancellable,
                         GError **error);
/* The same, for a request that comes with descriptors. */
gboolean vmctl_vm_hand_over (VmctlVm *vm, VmctlVmOp op, const int *fds, guint count,
                             GError **error);

/* Adds the facts about the VM's jail to @facts, and about its devices if libvirt answers. */
void vmctl_vm_describe (VmctlVm *vm, GHashTable *facts);

/* Kills the VM, and doesn't wait. */
void vmctl_vm_kill (VmctlVm *vm);

/* Waits for the guest to power off. */
gboolean vmctl_vm_wait (VmctlVm *vm, gint64 deadline, GCancellable *cancellable, GError **error);
/* The end of what the guest printed on its serial port. Not safe to print, and never NULL. */
char *vmctl_vm_read_console (VmctlVm *vm);

/* For a VM with a display: its screen as a PNG. */
GBytes *vmctl_vm_take_screenshot (VmctlVm *vm, GError **error);

/* Hands over the listening socket. QEMU notices its server's death only if no other process holds
 * it. */
int vmctl_vm_take_socket (VmctlVm *vm, VmctlVmSocket which);
/* Accepts QEMU's connection to the socket @which. -1 on failure. */
int vmctl_vm_accept (VmctlVm *vm, VmctlVmSocket which, GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlVm, vmctl_vm_free)
