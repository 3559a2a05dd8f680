/* What this host can give a VM. */
#pragma once

#include <gio/gio.h>

#define VMCTL_QEMU "/usr/bin/qemu-system-x86_64"

gint64 vmctl_host_memory (void);

/* The memory that is free or can be freed, with the free swap. */
gint64 vmctl_host_available_memory (void);
/* The most that a restored guest can grow to. Both are fixed when its snapshot is saved. */
gint64 vmctl_host_max_guest_memory (void);
gint64 vmctl_host_max_guest_cpus (void);

/* Changes whenever a saved VM might no longer restore: with QEMU, its firmware, libvirt, the CPU or
 * the kernel. Runs no program. */
char *vmctl_host_fingerprint (GError **error);
