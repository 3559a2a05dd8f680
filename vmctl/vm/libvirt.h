/* The whole of vmctl's use of libvirt: one domain, in the driver that libvirt embeds in the calling
 * process. Runs only in vmctl-vm, inside the VM's jail. */
#pragma once

#include <gio/gio.h>

typedef struct VmctlLibvirt VmctlLibvirt;

/* @stopped_fd is an eventfd, signalled when the domain stops. Lasts as long as the process. */
VmctlLibvirt *vmctl_libvirt_open (int stopped_fd, GError **error);

/* Has libvirt examine QEMU, and keeps its findings for later VMs. Gives its own version. */
char *vmctl_libvirt_probe (VmctlLibvirt *libvirt, GError **error);
gboolean vmctl_libvirt_boot (VmctlLibvirt *libvirt, const char *xml, GError **error);
gboolean vmctl_libvirt_restore (VmctlLibvirt *libvirt, GError **error);
gboolean vmctl_libvirt_attach (VmctlLibvirt *libvirt, const char *xml, GError **error);
gboolean vmctl_libvirt_set_cpus (VmctlLibvirt *libvirt, guint cpus, GError **error);
/* Stops the CPUs, and has QEMU write out all that it holds of the disk. */
gboolean vmctl_libvirt_pause (VmctlLibvirt *libvirt, GError **error);
gboolean vmctl_libvirt_resume (VmctlLibvirt *libvirt, GError **error);
gboolean vmctl_libvirt_add_viewer (VmctlLibvirt *libvirt, int socket, GError **error);
GString *vmctl_libvirt_take_screenshot (VmctlLibvirt *libvirt, GError **error);
/* Also ends the domain. */
gboolean vmctl_libvirt_save (VmctlLibvirt *libvirt, GError **error);

/* A text that changes when a device comes, goes or is led elsewhere. */
char *vmctl_libvirt_describe_devices (VmctlLibvirt *libvirt, GError **error);
gboolean vmctl_libvirt_limit_files (gint64 bytes, GError **error);
