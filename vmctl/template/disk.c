/* A template's disk. */
#include "template/disk.h"

#include "base/files.h"
#include "base/program.h"

gboolean
vmctl_template_keep_disk (VmctlLayer *layer, const char *raw, GCancellable *cancellable,
                          GError **error)
{
  g_autofree char *disk = vmctl_layer_file (layer, VMCTL_LAYER_DISK);

  /* A sparse raw file would do, until a backup or a copy fills it out. */
  return vmctl_run (VMCTL_ARGV ("qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, disk), NULL,
                    NULL, cancellable, error)
         && vmctl_remove_file (raw, error);
}
