/* The prepare phase: a running VM of the right size that belongs to no session yet. */
#include "session/supervisor/supervisor.h"

#include "agent/build.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "history/record.h"
#include "session/link.h"
#include "session/trace.h"
#include "template/template.h"

static gboolean
make_folder (Supervisor *supervisor, JsonObject *request, GError **error)
{
  supervisor->store = g_new0 (VmctlStore, 1);
  supervisor->store->data = vmctl_json_dup_bytes (request, "data");
  supervisor->snapshot =
      vmctl_layer_open (supervisor->store, vmctl_json_string (request, "layer"), error);

  g_autofree char *sessions = vmctl_session_dir (supervisor->store, "");

  if (supervisor->snapshot == NULL
      || (supervisor->lock = vmctl_lock_new_dir (sessions, 0, &supervisor->id, error)) < 0)
    return FALSE;
  supervisor->dir = vmctl_session_dir (supervisor->store, supervisor->id);
  return vmctl_layer_make_overlay (supervisor->snapshot, supervisor->dir, error);
}

static gboolean
restore (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable, GError **error)
{
  g_autofree char *capabilities = vmctl_json_dup_bytes (request, "capabilities");
  g_autofree char *disk = vmctl_path (supervisor->dir, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (supervisor->snapshot, VMCTL_SNAPSHOT_SEED);
  g_autofree char *memory = vmctl_layer_file (supervisor->snapshot, VMCTL_SNAPSHOT_MEMORY);
  VmctlVmFiles files = { capabilities, supervisor->kvm,       supervisor->snapshot, disk,
                         seed,         .restore_from = memory };
  g_autoptr (GError) failure = NULL;

  supervisor->machine =
      vmctl_machine_restore (&files, g_main_context_default (), cancellable, &failure);
  if (supervisor->machine == NULL)
    return vmctl_fail (error, NOT_INITIALIZED, "%s", failure->message);
  supervisor->channel = vmctl_machine_get_channel (supervisor->machine);
  return TRUE;
}

/* The guest takes up one thing at a time, and memory takes longest. With that last, the other CPUs
 * can set the session up meanwhile. */
static gboolean
plug_in (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable, GError **error)
{
  VmctlMachine *machine = supervisor->machine;

  if (!vmctl_machine_add_cpus (machine, vmctl_json_int (request, "cpus"), cancellable, error)
      || (vmctl_json_bool (request, "view")
          && !vmctl_machine_add_view (machine, cancellable, error))
      || !vmctl_machine_settle (machine, cancellable, error))
    return FALSE;

  /* Only now, since the new time wakes the guest's services. */
  vmctl_machine_make_unique (machine);
  return supervisor_mark (supervisor, "plug in CPUs and the share")
         && vmctl_machine_add_memory (machine,
                                      vmctl_template_snapshot_memory (supervisor->snapshot),
                                      vmctl_json_int (request, "memory"), cancellable, error)
         && supervisor_mark (supervisor, "plug in memory");
}

gboolean
supervisor_prepare (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
                    GError **error)
{
  supervisor->kvm = vmctl_json_bool (request, "kvm");
  supervisor->in_scope = vmctl_json_bool (request, "scope");
  return supervisor_mark (supervisor, "start the supervisor")
         && make_folder (supervisor, request, error)
         && supervisor_mark (supervisor, "make the disk")
         && restore (supervisor, request, cancellable, error)
         && supervisor_mark (supervisor, "restore")
         && plug_in (supervisor, request, cancellable, error);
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

static gboolean
say (const char *op, GError **error)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", op);

  return vmctl_message_send (VMCTL_SUPERVISOR_OWNER_FD, message, NULL, 0, error);
}

static gboolean
await_call (Supervisor *supervisor, GError **error)
{
  gboolean stirred = FALSE;
  GSource *watch = vmctl_watch_fd (NULL, VMCTL_SUPERVISOR_OWNER_FD, G_IO_IN, on_called, &stirred);

  vmctl_machine_watch (supervisor->machine, on_helper_lost, &stirred);
  vmctl_run_until (NULL, &stirred, VMCTL_NO_DEADLINE, NULL, NULL);
  vmctl_machine_watch (supervisor->machine, NULL, NULL);
  vmctl_clear_source (&watch);

  g_autoptr (VmctlMessage) wake = vmctl_message_receive (VMCTL_SUPERVISOR_OWNER_FD, 0, NULL, error);

  return wake != NULL;
}

gboolean
supervisor_stay_warm (Supervisor *supervisor, GCancellable *cancellable, GError **error)
{
  g_autofree char *mark = vmctl_path (supervisor->dir, VMCTL_SESSION_WARM);

  vmctl_machine_finish_growing (supervisor->machine);
  if (!supervisor_rehearse (supervisor, cancellable, error))
    return FALSE;
  vmctl_machine_outlast_memory (supervisor->machine);
  if (!vmctl_write_file (mark, vmctl_layer_owner (supervisor->snapshot), -1, error)
      || !vmctl_machine_pause (supervisor->machine, error) || !say ("ready", error)
      || !await_call (supervisor, error))
    return FALSE;
  json_array_unref (supervisor->trace);
  supervisor->trace = json_array_new ();
  return vmctl_remove_file (mark, error) && vmctl_machine_resume (supervisor->machine, error)
         && say ("awake", error);
}
