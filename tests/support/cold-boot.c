/* Boots an agent's disk at full size, with no snapshot, and runs one command: what a restored and
 * grown guest is compared with.
 *
 * usage: cold-boot AGENT MEMORY CPUS COMMAND... */
#include "agent/agent.h"
#include "agent/build.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "machine/machine.h"

#include <stdio.h>

#define ATTEMPTS 3

static void
print_line (const char *line, gpointer data)
{
  puts (line);
}

static gboolean
run (const VmctlImage *image, VmctlLayer *scratch, char **argv, GError **error)
{
  g_autofree char *disk = vmctl_layer_file (scratch, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (image->snapshot, VMCTL_SNAPSHOT_SEED);
  VmctlVmFiles files = { image->accelerator->capabilities, image->accelerator->kvm, scratch->parent,
                         disk, seed };
  g_auto (VmctlTranscript) output = { .on_line = print_line };
  VmctlCommand command = { .argv = (const char *const *) argv + 4 };
  gint64 memory = 0;
  gint64 cpus = 0;

  if (!vmctl_parse_size (argv[2], &memory, error) || !vmctl_parse_count (argv[3], &cpus, error))
    return FALSE;

  g_autoptr (VmctlMachine) machine = NULL;

  /* Now and then QEMU 7.2 panics a kernel that boots on several emulated CPUs. */
  for (int attempt = 1; machine == NULL && attempt <= ATTEMPTS; attempt++)
    machine =
        vmctl_machine_boot (&files, memory, cpus, FALSE, NULL, attempt == ATTEMPTS ? error : NULL);

  return machine != NULL
         && vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                               VMCTL_NO_DEADLINE, NULL, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlDefinition) definition =
      argc > 4 ? vmctl_definition_load (store, argv[1], &error) : NULL;
  g_autoptr (VmctlImage) image =
      definition != NULL ? vmctl_agent_ensure (store, definition, FALSE, NULL, NULL, &error) : NULL;
  g_autoptr (VmctlLayer) scratch =
      image != NULL ? vmctl_layer_new (store, image->snapshot->parent, &error) : NULL;

  if (scratch != NULL && run (image, scratch, argv, &error))
    return 0;
  g_printerr ("%s\n",
              error != NULL ? error->message : "usage: cold-boot AGENT MEMORY CPUS COMMAND...");
  return 1;
}
