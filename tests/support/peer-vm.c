/* An agent's VM without what vmctl adds: what a session is compared with.
 *
 * usage: peer-vm boot AGENT MEMORY CPUS COMMAND...
 *          Boots it at full size, with no snapshot, and runs the command.
 *        peer-vm restore AGENT MEMORY CPUS
 *          Saves it at full size. Then, for each line of input, has libvirt restore it, and runs
 * that. peer-vm share AGENT MEMORY CPUS VIRTIOFSD... Mounts at /run/vmctl-share what that program
 * serves on its descriptor 3, and runs each line of input. The last two print "ready" whenever they
 * wait for a line. */
#include "agent/agent.h"
#include "agent/build.h"
#include "agent/seed.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "machine/machine.h"
#include "project/layout.h"
#include "template/template.h"
#include "vm/domain.h"

#include <stdio.h>

#define ATTEMPTS 3

typedef struct
{
  VmctlStore *store;
  VmctlImage *image;
  gint64 memory;
  gint64 cpus;
  const char *const *rest;
} Job;

static void
print_line (const char *line, gpointer data)
{
  puts (line);
}

static gboolean
run (VmctlMachine *machine, const char *const *argv, GError **error)
{
  g_auto (VmctlTranscript) output = { .on_line = print_line };

  return machine != NULL
         && vmctl_channel_run (vmctl_machine_get_channel (machine), &(VmctlCommand){ argv },
                               &output, VMCTL_NO_DEADLINE, NULL, error);
}

static char *
next_line (void)
{
  char line[4096];

  puts ("ready");
  fflush (stdout);
  return g_strdup (fgets (line, sizeof line, stdin));
}

static VmctlMachine *
boot (const Job *job, VmctlLayer *scratch, const char *save_to, GError **error)
{
  g_autofree char *disk = vmctl_layer_file (scratch, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (job->image->snapshot, VMCTL_SNAPSHOT_SEED);
  const VmctlAccelerator *accelerator = job->image->accelerator;
  VmctlVmFiles files = { accelerator->capabilities, accelerator->kvm, scratch->parent, disk, seed,
                         .save_to = save_to };
  VmctlMachine *machine = NULL;

  /* Now and then QEMU 7.2 panics a kernel that boots on several emulated CPUs. */
  for (int attempt = 1; machine == NULL && attempt <= ATTEMPTS; attempt++)
    machine = vmctl_machine_boot (&files, job->memory, job->cpus, FALSE, NULL,
                                  attempt == ATTEMPTS ? error : NULL);
  return machine;
}

static VmctlMachine *
restore (const Job *job, VmctlLayer *saved, VmctlLayer *scratch, GError **error)
{
  g_autofree char *disk = vmctl_layer_file (scratch, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (job->image->snapshot, VMCTL_SNAPSHOT_SEED);
  g_autofree char *memory = vmctl_layer_file (saved, VMCTL_SNAPSHOT_MEMORY);
  const VmctlAccelerator *accelerator = job->image->accelerator;
  VmctlVmFiles files = { accelerator->capabilities, accelerator->kvm, saved, disk, seed,
                         .restore_from = memory };

  return vmctl_machine_restore (&files, g_main_context_default (), NULL, error);
}

static gboolean
do_boot (const Job *job, GError **error)
{
  g_autoptr (VmctlLayer) scratch =
      vmctl_layer_new (job->store, job->image->snapshot->parent, error);
  g_autoptr (VmctlMachine) machine = scratch != NULL ? boot (job, scratch, NULL, error) : NULL;

  return run (machine, job->rest, error);
}

static gboolean
save (const Job *job, VmctlLayer *saved, GError **error)
{
  g_autofree char *memory = vmctl_layer_file (saved, VMCTL_SNAPSHOT_MEMORY);
  g_autoptr (VmctlMachine) machine =
      vmctl_write_file (memory, "", 0, error) ? boot (job, saved, memory, error) : NULL;

  return run (machine, VMCTL_ARGV ("sudo", VMCTL_SEED_IN_GUEST "/settle"), error)
         && vmctl_machine_save (machine, NULL, error);
}

static gboolean
do_restore (const Job *job, GError **error)
{
  g_autoptr (VmctlLayer) saved = vmctl_layer_new (job->store, job->image->snapshot->parent, error);

  if (saved == NULL || !save (job, saved, error) || !vmctl_layer_seal (saved, error))
    return FALSE;
  for (;;)
    {
      g_autoptr (VmctlLayer) scratch = vmctl_layer_new (job->store, saved, error);
      g_autofree char *line = scratch != NULL ? next_line () : NULL;
      g_autoptr (VmctlMachine) machine = line != NULL ? restore (job, saved, scratch, error) : NULL;

      if (line == NULL || !run (machine, VMCTL_ARGV (g_strchomp (line)), error))
        return *error == NULL;
    }
}

static gboolean
add_share (const Job *job, VmctlMachine *machine, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  VmctlVm *vm = vmctl_machine_get_vm (machine);
  g_autofree char *xml = vmctl_domain_share_xml ();
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  g_subprocess_launcher_take_fd (launcher, vmctl_vm_take_socket (vm, VMCTL_VM_SOCKET_SHARE), 3);
  vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
  vmctl_channel_queue (vmctl_machine_get_channel (machine), "mount", &fields);

  g_autoptr (GSubprocess) virtiofsd = g_subprocess_launcher_spawnv (launcher, job->rest, error);

  return virtiofsd != NULL
         && vmctl_vm_order (vm, (VmctlVmRequest){ VMCTL_VM_ATTACH, xml }, NULL, error)
         && vmctl_machine_settle (machine, NULL, error);
}

static gboolean
do_share (const Job *job, GError **error)
{
  VmctlLayer *snapshot = job->image->snapshot;
  g_autoptr (VmctlLayer) scratch = vmctl_layer_new (job->store, snapshot, error);
  g_autoptr (VmctlMachine) machine =
      scratch != NULL ? restore (job, snapshot, scratch, error) : NULL;

  if (machine == NULL)
    return FALSE;
  vmctl_machine_make_unique (machine);
  if (!vmctl_machine_add_cpus (machine, job->cpus, NULL, error) || !add_share (job, machine, error)
      || !vmctl_machine_add_memory (machine, vmctl_template_snapshot_memory (snapshot), job->memory,
                                    NULL, error))
    return FALSE;
  vmctl_machine_finish_growing (machine);
  for (;;)
    {
      g_autofree char *line = next_line ();

      if (line == NULL || !run (machine, VMCTL_ARGV ("sh", "-ec", line), error))
        return line == NULL;
    }
}

static gboolean
do_job (char **argv, GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (store, argv[2], error);
  g_autoptr (VmctlImage) image =
      definition != NULL ? vmctl_agent_ensure (store, definition, FALSE, NULL, NULL, error) : NULL;
  Job job = { store, image, .rest = (const char *const *) argv + 5 };

  if (image == NULL || !vmctl_parse_size (argv[3], &job.memory, error)
      || !vmctl_parse_count (argv[4], &job.cpus, error))
    return FALSE;
  if (g_str_equal (argv[1], "boot"))
    return do_boot (&job, error);
  return g_str_equal (argv[1], "restore") ? do_restore (&job, error) : do_share (&job, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc > 4 && do_job (argv, &error))
    return 0;
  g_printerr ("%s\n", error != NULL ? error->message : "arguments are missing");
  return 1;
}
