/* The second of the two boots that build an agent, which ends in its snapshot. */
#include "agent/build.h"

#include "agent/seed.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "machine/containers.h"
#include "template/template.h"
#include "vm/host.h"

#define SETTLE_SECONDS 900

static gboolean
settle (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  VmctlCommand command = { .argv = VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/settle"), .as_root = TRUE };
  g_auto (VmctlTranscript) output = { 0 };

  if (vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                         vmctl_deadline (SETTLE_SECONDS), cancellable, error))
    return TRUE;
  g_prefix_error (error, "the guest did not finish booting: ");
  vmctl_transcript_explain (&output, error);
  return FALSE;
}

static gboolean
boot_and_save (VmctlLayer *layer, const VmctlAccelerator *accelerator, gboolean *needs_memory,
               GCancellable *cancellable, GError **error)
{
  g_autofree char *disk = vmctl_layer_file (layer, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (layer, VMCTL_SNAPSHOT_SEED);
  g_autofree char *memory = vmctl_layer_file (layer, VMCTL_SNAPSHOT_MEMORY);
  VmctlVmFiles files = { accelerator->capabilities, accelerator->kvm, layer->parent, disk, seed,
                         .save_to = memory };
  const VmctlContainers *containers = vmctl_containers_find (layer);

  if (!vmctl_seed_write (seed, layer->id, NULL, error) || !vmctl_write_file (memory, "", 0, error))
    return FALSE;

  g_autoptr (VmctlMachine) machine = vmctl_machine_boot (
      &files, vmctl_template_snapshot_memory (layer), 1, FALSE, cancellable, error);

  return machine != NULL
         && (containers == NULL
             || vmctl_containers_start (containers, machine, needs_memory, cancellable, error))
         && settle (machine, cancellable, error)
         && (containers == NULL || vmctl_containers_rehearse (machine, cancellable, error))
         && vmctl_machine_save (machine, cancellable, error);
}

/* A start takes longer the more memory its snapshot has, and what containers need can't be known
 * before they run. So they are given little at first, and twice that until it is enough. */
gboolean
vmctl_build_snapshot (VmctlLayer *layer, const VmctlAccelerator *accelerator,
                      GCancellable *cancellable, GError **error)
{
  const VmctlContainers *containers = vmctl_containers_find (layer);
  gint64 least = vmctl_template_snapshot_memory (vmctl_layer_root (layer));
  gint64 most = vmctl_host_memory () / 2 / VMCTL_MEMORY_BLOCK * VMCTL_MEMORY_BLOCK;
  gint64 *memory = &layer->made->snapshot_memory;

  /* A resume begins with what its session's snapshot had. */
  if (containers != NULL)
    *memory = MAX (vmctl_containers_guess_memory (containers, least),
                   vmctl_template_snapshot_memory (layer));
  for (;;)
    {
      gboolean needs_memory = FALSE;
      gboolean is_saved = boot_and_save (layer, accelerator, &needs_memory, cancellable, error);

      if (is_saved || !needs_memory)
        return is_saved;
      g_clear_error (error);

      g_autofree char *tried = vmctl_format_size (*memory);

      if (*memory >= most)
        return vmctl_fail (error, NO_SPACE,
                           "the containers need more than %s of memory, which is half of this "
                           "host's\nLeave a service out with 'runServices' in devcontainer.json.",
                           tried);
      *memory = MIN (*memory * 2, most);
      if (!vmctl_layer_make_overlay (layer->parent, layer->dir, error))
        return FALSE;
    }
}
