/* Chooses between KVM and emulation by trying, and remembers the verdict until the host reboots. */
#pragma once

#include "model/machine.h"
#include "store/layer.h"

/* Tries KVM with the kernel of @template, unless $VMCTL_ACCEL decides. Gives a notice when it
 * newly falls back to emulation. */
VmctlAccelerator *vmctl_accelerator_choose (VmctlStore *store, VmctlLayer *template,
                                            GCancellable *cancellable, GError **error);

/* "kvm" or "tcg". */
const char *vmctl_accelerator_name (gboolean kvm);
/* Sets *@name to the value of $VMCTL_ACCEL, or NULL. Fails if that is no accelerator. */
gboolean vmctl_accelerator_get_forced (const char **name, GError **error);
/* What vmctl_accelerator_choose() would take, or NULL if it would have to try first. */
const char *vmctl_accelerator_peek (VmctlStore *store);

/* Tries KVM now, and remembers the verdict. With a NULL @template it only opens the device. The
 * error says why KVM can't be used, and how to fix that. */
gboolean vmctl_accelerator_try_kvm (VmctlStore *store, VmctlLayer *template,
                                    GCancellable *cancellable, GError **error);
