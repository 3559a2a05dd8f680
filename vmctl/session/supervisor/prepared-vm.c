/* Starts a VM that belongs to no session yet. */
#include "session/supervisor/prepared-vm.h"

#include "agent/build.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "history/record.h"
#include "ipc/message.h"
#include "machine/containers.h"
#include "session/link.h"
#include "session/supervisor/rehearsal.h"
#include "session/trace.h"
#include "template/template.h"

static gboolean
make_folder (PreparedVm *vm, const VmctlPrepare *prepare, GError **error)
{
  vm->store.data = prepare->data;
  vm->snapshot = vmctl_layer_open (&vm->store, prepare->layer, error);

  g_autofree char *sessions = vmctl_session_dir (&vm->store, "");

  if (vm->snapshot == NULL || (vm->lock = vmctl_lock_new_dir (sessions, 0, &vm->id, error)) < 0)
    return FALSE;
  vm->containers = vmctl_containers_find (vm->snapshot);
  vm->dir = vmctl_session_dir (&vm->store, vm->id);
  return vmctl_layer_make_overlay (vm->snapshot, vm->dir, error);
}

static gboolean
restore (PreparedVm *vm, const VmctlPrepare *prepare, GCancellable *cancellable, GError **error)
{
  g_autofree char *disk = vmctl_path (vm->dir, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (vm->snapshot, VMCTL_SNAPSHOT_SEED);
  g_autofree char *memory = vmctl_layer_file (vm->snapshot, VMCTL_SNAPSHOT_MEMORY);
  VmctlVmFiles files = { prepare->capabilities, prepare->kvm, vm->snapshot, disk, seed,
                         .restore_from = memory };
  g_autoptr (GError) failure = NULL;

  vm->machine = vmctl_machine_restore (&files, g_main_context_default (), cancellable, &failure);
  return vm->machine != NULL || vmctl_fail_private (error, NOT_RESTORED, "%s", failure->message);
}

/* The guest takes up one thing at a time, and memory takes longest. With memory last, the other
 * CPUs can set the session up meanwhile. */
static gboolean
plug_in (PreparedVm *vm, const VmctlPrepare *prepare, GPtrArray *trace, GCancellable *cancellable,
         GError **error)
{
  if (!vmctl_machine_add_cpus (vm->machine, prepare->cpus, cancellable, error)
      || (prepare->view && !vmctl_machine_add_view (vm->machine, cancellable, error))
      || !vmctl_machine_settle (vm->machine, cancellable, error))
    return FALSE;

  /* Only now, since the new time wakes the guest's services. */
  vmctl_machine_make_unique (vm->machine);
  return vmctl_trace_mark (trace, "plug in CPUs and the share")
         && vmctl_machine_add_memory (vm->machine, vmctl_template_snapshot_memory (vm->snapshot),
                                      prepare->memory, cancellable, error)
         && vmctl_trace_mark (trace, "plug in memory");
}

static gboolean
on_called (int fd, GIOCondition condition, gpointer stirred)
{
  *(gboolean *) stirred = TRUE;
  return G_SOURCE_CONTINUE;
}

static void
on_helper_lost (const GError *error, gpointer stirred)
{
  *(gboolean *) stirred = TRUE;
}

/* Waits for the pool to hand the VM out. Fails if the pool, or one of the VM's helpers, ends. */
static gboolean
await_call (VmctlMachine *machine, GError **error)
{
  gboolean stirred = FALSE;
  GSource *watch = vmctl_watch_fd (NULL, VMCTL_SUPERVISOR_OWNER_FD, G_IO_IN, on_called, &stirred);

  vmctl_machine_watch (machine, on_helper_lost, &stirred);
  vmctl_run_until (NULL, &stirred, VMCTL_NO_DEADLINE, NULL, NULL);
  vmctl_machine_watch (machine, NULL, NULL);
  vmctl_clear_source (&watch);

  g_autoptr (VmctlMessage) wake = vmctl_receive (VMCTL_SUPERVISOR_OWNER_FD, NULL, 0, NULL, error);

  return wake != NULL;
}

static gboolean
stay_warm (PreparedVm *vm, GPtrArray *trace, GCancellable *cancellable, GError **error)
{
  g_autofree char *mark = vmctl_path (vm->dir, VMCTL_SESSION_WARM);

  vmctl_machine_finish_growing (vm->machine);
  if (!rehearse (vm->machine, cancellable, error))
    return FALSE;
  vmctl_machine_outlast_memory (vm->machine);
  /* The start that takes the VM has not waited for any of the phases so far. */
  g_ptr_array_set_size (trace, 0);
  return vmctl_write_file (mark, vmctl_layer_owner (vm->snapshot), -1, error)
         && vmctl_machine_pause (vm->machine, error)
         && vmctl_send (VMCTL_SUPERVISOR_OWNER_FD, NULL, NULL, NULL, 0, error)
         && await_call (vm->machine, error) && vmctl_remove_file (mark, error)
         && vmctl_machine_resume (vm->machine, error)
         && vmctl_send (VMCTL_SUPERVISOR_OWNER_FD, NULL, NULL, NULL, 0, error);
}

gboolean
prepared_vm_start (PreparedVm *vm, const VmctlPrepare *prepare, GPtrArray *trace,
                   GCancellable *cancellable, GError **error)
{
  return vmctl_trace_mark (trace, "start the supervisor") && make_folder (vm, prepare, error)
         && vmctl_trace_mark (trace, "make the disk") && restore (vm, prepare, cancellable, error)
         && vmctl_trace_mark (trace, "restore") && plug_in (vm, prepare, trace, cancellable, error)
         && (!prepare->warm || stay_warm (vm, trace, cancellable, error));
}
