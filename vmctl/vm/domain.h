/* Describes a VM and its added devices to libvirt. */
#pragma once

#include <glib.h>

/* Memory is added in whole blocks of the guest's kernel. */
#define VMCTL_MEMORY_BLOCK (G_GINT64_CONSTANT (128) << 20)
#define VMCTL_MEMORY_SLOTS 4

typedef struct
{
  gboolean kvm;
  gint64 memory;
  gint64 cpus;
  gint64 max_memory;
  gint64 max_cpus;
  guint backing_files; /* 0 describes a VM with a kernel and nothing else. */
  const char *kernel_arguments;
  gboolean display;
} VmctlDomain;

char *vmctl_domain_xml (const VmctlDomain *domain);
char *vmctl_domain_memory_xml (gint64 bytes);
char *vmctl_domain_share_xml (void);
/* Describes a cache disk: the qcow2 file open as @overlay, over the raw file open as @base. */
char *vmctl_domain_cache_xml (int overlay, int base);

/* The size of the next memory module on the way from @current bytes to @target. */
gint64 vmctl_domain_next_module (gint64 current, gint64 target);

/* The body of an ACPI MADT that lists every CPU that may be plugged in. QEMU's own marks those as
 * disabled, and a kernel keeps room for such CPUs only under a hypervisor that it recognises, which
 * emulation is not. */
GByteArray *vmctl_domain_cpu_table (gint64 max_cpus);
