/* vmctl-supervisor: takes one session through its phases, and calls each part at its turn. It owns
 * the machine, so that all of the machine ends when this process does. All that it knows comes over
 * the owner's socket, and none of it from its command line or environment.
 *
 * Most parts are never freed, and borrow from the first messages, which last as long. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "history/record.h"
#include "history/sealing.h"
#include "history/stored.h"
#include "machine/containers.h"
#include "machine/copy.h"
#include "machine/grafts.h"
#include "session/link.h"
#include "session/supervisor/caching.h"
#include "session/supervisor/clients.h"
#include "session/supervisor/drift.h"
#include "session/supervisor/forwarding.h"
#include "session/supervisor/furnishing.h"
#include "session/supervisor/keeping.h"
#include "session/supervisor/login-report.h"
#include "session/supervisor/prepared-vm.h"
#include "session/supervisor/screen.h"
#include "session/supervisor/sharing.h"
#include "session/supervisor/traffic.h"
#include "session/supervisor/watchdog.h"
#include "session/trace.h"
#include "vm/accelerator.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/stat.h>

/* A part is NULL until the start has reached it. */
typedef struct
{
  GPtrArray *trace;
  PreparedVm vm;
  Ledger ledger;
  int name_lock;
  int capture;
  const VmctlBind *bind;
  gboolean is_listed; /* The record is stored, so the session is kept however it ends. */

  Traffic *traffic;
  VmctlCache *cache;
  Sharing *sharing;
  Clients *clients;
  Audit *audit;
  Screen *screen;
  Keeping *keeping;
  Commands *commands;
  Drift *drift;
} Supervisor;

static gboolean
carry_out (VmctlMessage *message, gpointer data, GError **error)
{
  Supervisor *self = data;
  const VmctlOrder *order = message->value;

  if (order->op == VMCTL_ORDER_SCREENSHOT && message->n_fds == 1)
    return screen_take_screenshot (self->screen, message->fds[0], error);
  if (order->op == VMCTL_ORDER_UNPUBLISH)
    return traffic_unpublish (self->traffic, order->port, error);
  if (order->op == VMCTL_ORDER_AMEND || order->op == VMCTL_ORDER_SYNC)
    return traffic_amend (self->traffic, order->network, error);
  if (order->op == VMCTL_ORDER_PUBLISH)
    traffic_publish (self->traffic, vmctl_message_steal_fd (message, 0), order->port);
  else if (order->op == VMCTL_ORDER_CHECK)
    drift_check (self->drift);
  else
    return vmctl_fail (error, NOT_SUPPORTED, "the session takes no such order from this client");
  return TRUE;
}

/* Takes what the owner has claimed for the session, and gives the bind, which comes last. */
static VmctlMessage *
await_bind (Supervisor *self, GError **error)
{
  self->traffic = traffic_new (&self->ledger, self->vm.machine);
  for (;;)
    {
      g_autoptr (VmctlMessage) message = vmctl_receive (
          VMCTL_SUPERVISOR_OWNER_FD, &vmctl_order_type, VMCTL_NO_DEADLINE, NULL, error);
      const VmctlOrder *order = message != NULL ? message->value : NULL;

      if (order == NULL || order->op == VMCTL_ORDER_BIND)
        return g_steal_pointer (&message);
      if (order->op == VMCTL_ORDER_PUBLISH)
        traffic_publish (self->traffic, vmctl_message_steal_fd (message, 0), order->port);
      else if (order->op == VMCTL_ORDER_CAPTURE)
        self->capture = vmctl_message_steal_fd (message, 0);
      else if (order->op == VMCTL_ORDER_HOLD_NAME)
        self->name_lock = vmctl_message_steal_fd (message, 0);
    }
}

static VmctlSessionStart
describe_start (const PreparedVm *vm, const VmctlPrepare *prepare, const VmctlBind *bind)
{
  VmctlSessionStart start = {
    .id = vm->id,
    .settings = bind->spec->recorded,
    .warm = prepare->warm,
    .edit = bind->edit,
    .parent = bind->parent,
    .clean_layer = bind->clean_layer,
    .layer = vm->snapshot->id,
    .generation = vm->snapshot->parent->made->generation,
    .accelerator = vmctl_accelerator_name (prepare->kvm),
    .display = vmctl_layer_has_display (vm->snapshot),
    .scope = prepare->scope,
    .started = vmctl_timestamp_now (),
    .loosened = bind->loosened,
  };

  vmctl_log_identify (&start);
  if (start.settings.name == NULL)
    start.settings.name = g_strdup_printf ("%.56s-%.6s", start.settings.agent, vm->id);
  return start;
}

static gboolean
fit_machine (VmctlMachine *machine, const VmctlRecorded *settings, GCancellable *cancellable,
             GError **error)
{
  g_autofree char *host_name = g_strdelimit (g_ascii_strdown (settings->name, -1), "._", '-');
  VmctlVmRequest limit = { VMCTL_VM_LIMIT_FILES, .number = settings->disk };

  vmctl_machine_set_name (machine, host_name);
  /* Commands that can't write the system's folders get /tmp and /var/tmp in memory. */
  if (settings->read_only_system)
    vmctl_channel_queue (vmctl_machine_get_channel (machine), "scratch", NULL);
  return settings->disk == 0
         || vmctl_vm_order (vmctl_machine_get_vm (machine), limit, cancellable, error);
}

static gboolean
open_record (Supervisor *self, GError **error)
{
  Ledger *ledger = &self->ledger;
  g_autofree char *path = vmctl_path (ledger->dir, VMCTL_SESSION_LOG);

  if ((ledger->log = vmctl_log_new (path, error)) == NULL
      || (self->clients = clients_listen (ledger, self->trace, carry_out, self, error)) == NULL)
    return FALSE;
  vmctl_session_tie_files (&ledger->record.start, self->bind->share, self->bind->request);
  if (!forwarding_start (ledger, &self->vm.store, self->bind->network->gateway.mandate, error))
    return FALSE;
  ledger_log (ledger, VMCTL_EVENT_START, .start = ledger->record.start);
  self->is_listed = vmctl_session_save (ledger->dir, &ledger->record, error);
  if (!self->is_listed)
    return FALSE;
  if (self->sharing != NULL)
    sharing_watch (self->sharing);
  login_report_start (ledger, self->bind->login);
  self->audit = audit_start (ledger, self->vm.snapshot, self->vm.machine, error);
  return self->audit != NULL;
}

/* The first half of the bind, which waits for the guest as little as it can. */
static gboolean
connect_host (Supervisor *self, GCancellable *cancellable, GError **error)
{
  const VmctlBind *bind = self->bind;
  Ledger *ledger = &self->ledger;
  VmctlMachine *machine = self->vm.machine;

  if (self->vm.containers != NULL)
    vmctl_containers_choose_user (machine, ledger->record.start.settings.sudo);
  if (!bind->spec->no_record)
    traffic_keep_words (self->traffic, &self->vm.store);
  if ((bind->request != NULL && !vmctl_session_save_request (ledger->dir, bind->request, error))
      || !fit_machine (machine, &ledger->record.start.settings, cancellable, error)
      || (bind->cache_name != NULL
          && !caching_start (&self->cache, ledger, &self->vm, bind->cache_name, self->trace,
                             cancellable, error))
      || !sharing_start (&self->sharing, ledger, &self->vm.store, machine, bind->share, cancellable,
                         error))
    return FALSE;
  if (self->vm.containers != NULL)
    vmctl_grafts_queue (self->vm.containers, bind->share, vmctl_machine_get_channel (machine));
  if (!vmctl_trace_mark (self->trace, "start the view") || !open_record (self, error)
      || !vmctl_trace_mark (self->trace, "open the record")
      || !traffic_start (self->traffic, bind->network, self->capture, error))
    return FALSE;
  if (!ledger->record.start.warm)
    vmctl_machine_finish_growing (machine);
  return vmctl_trace_mark (self->trace, "apply the network's rules");
}

/* The second half of the bind, which puts into the guest what the command needs. */
static gboolean
set_up_guest (Supervisor *self, GCancellable *cancellable, GError **error)
{
  const VmctlBind *bind = self->bind;
  Ledger *ledger = &self->ledger;
  VmctlMachine *machine = self->vm.machine;
  VmctlChannel *channel = vmctl_machine_get_channel (machine);

  if (!vmctl_machine_settle (machine, cancellable, error))
    return FALSE;
  vmctl_trace_mark (self->trace, "wait for the guest");
  VMCTL_FOREACH (VmctlCopy, copy, bind->copies)
    ledger_log (ledger, VMCTL_EVENT_COPY, .from = copy->source, .path = copy->path);
  self->commands = commands_new (ledger, channel, self->audit, bind, self->vm.containers);
  return vmctl_machine_copy_in (machine, bind->copies, cancellable, error)
         && (self->screen =
                 screen_start (ledger, machine, !bind->spec->no_record, cancellable, error))
                != NULL
         && (bind->kept == NULL
             || keeping_start (&self->keeping, ledger, &self->vm.store, channel, bind->kept,
                               cancellable, error))
         && (self->vm.containers == NULL
             || commands_run_at_start (self->commands, cancellable, error))
         && furnishing_apply (ledger, &self->vm, bind, cancellable, error)
         && commands_run_setup (self->commands, cancellable, error)
         && (bind->setup->len == 0
             || furnishing_apply (ledger, &self->vm, bind, cancellable, error))
         && vmctl_trace_mark (self->trace, "restore kept files and set up");
}

static gboolean
start (Supervisor *self, GCancellable *cancellable, GError **error)
{
  const VmctlPrepare *prepare = vmctl_receive_value (VMCTL_SUPERVISOR_OWNER_FD, &vmctl_prepare_type,
                                                     VMCTL_NO_DEADLINE, NULL, error);

  if (prepare == NULL || !prepared_vm_start (&self->vm, prepare, self->trace, cancellable, error))
    return FALSE;

  g_autoptr (VmctlMessage) message = await_bind (self, error);

  if (message == NULL)
    return FALSE;
  self->bind = g_steal_pointer (&((VmctlOrder *) message->value)->bind);
  self->ledger.dir = self->vm.dir;
  self->ledger.record.start = describe_start (&self->vm, prepare, self->bind);
  if (!connect_host (self, cancellable, error) || !set_up_guest (self, cancellable, error))
    return FALSE;

  /* Only now have all the jails been heard from, and so finished setting themselves up. */
  self->drift = drift_start (&self->ledger, self->vm.machine);
  return commands_start_own (self->commands, message, error)
         && vmctl_trace_mark (self->trace, "start the command");
}

static gboolean
on_signal (gpointer ledger)
{
  ledger_end (ledger, VMCTL_END_STOP, NULL);
  return G_SOURCE_CONTINUE;
}

static void
on_helper_lost (const GError *error, gpointer ledger)
{
  ledger_end (ledger, VMCTL_END_CRASH, error);
}

static void
run (Supervisor *self)
{
  Ledger *ledger = &self->ledger;

  clients_serve (self->clients, vmctl_dup (VMCTL_SUPERVISOR_OWNER_FD), self->commands,
                 vmctl_machine_get_channel (self->vm.machine));
  g_unix_signal_add (SIGTERM, on_signal, ledger);
  g_unix_signal_add (SIGINT, on_signal, ledger);
  g_unix_signal_add (SIGHUP, on_signal, ledger);
  vmctl_machine_watch (self->vm.machine, on_helper_lost, ledger);
  watchdog_start (ledger);

  while (ledger->reason == VMCTL_END_NONE)
    g_main_context_iteration (NULL, TRUE);
  vmctl_trace_mark (self->trace, "run the command");

  clients_stop_listening (self->clients);
  commands_end_own (self->commands);
  if (ledger->reason == VMCTL_END_TIMEOUT)
    ledger->status = VMCTL_EXIT_TIMEOUT;
}

/* Collects the guest's last files and reports, and stops it. Gives whether its disk is clean. */
static gboolean
wind_down (Supervisor *self)
{
  Ledger *ledger = &self->ledger;
  gboolean disk_clean = FALSE;

  clients_stop_listening (self->clients);
  traffic_close_ports (self->traffic);
  if (self->screen != NULL)
    screen_finish (self->screen);
  if (self->commands != NULL && commands_get_own (self->commands)->process != 0)
    vmctl_channel_forget (vmctl_machine_get_channel (self->vm.machine),
                          commands_get_own (self->commands)->process);
  watchdog_finish (ledger, self->vm.machine);
  vmctl_trace_mark (self->trace, "end the command");
  g_clear_pointer (&self->keeping, keeping_finish);
  if (ledger->failure != NULL)
    ledger->status = VMCTL_EXIT_FAILURE;

  if (self->audit != NULL)
    audit_finish (self->audit);
  vmctl_trace_mark (self->trace, "take in kept files and the last reports");
  /* A freeze writes out all that the guest has cached, which a full disk has no room for. */
  if (ledger->failure == NULL)
    disk_clean = vmctl_machine_freeze (self->vm.machine);
  else
    vmctl_machine_pause (self->vm.machine, NULL);
  vmctl_trace_mark (self->trace, "freeze the disk");
  traffic_finish (self->traffic);
  return disk_clean;
}

/* Also follows a start that has failed at any step. */
static void
finish (Supervisor *self)
{
  Ledger *ledger = &self->ledger;
  gboolean disk_clean = self->is_listed && wind_down (self);

  g_clear_pointer (&self->vm.machine, vmctl_machine_free);
  vmctl_trace_mark (self->trace, "end the VM and its helpers");
  if (self->is_listed && self->bind->login->sign_in_files != NULL)
    login_report_sign_in (ledger, &self->vm.store, self->bind->login->sign_in_files);
  if (self->is_listed && self->sharing != NULL)
    sharing_finish (self->sharing);
  if (self->cache != NULL)
    caching_finish (self->cache, ledger, disk_clean);

  forwarding_account (ledger);
  ledger->record.end =
      (VmctlSessionEnd){ ledger->reason, VMCTL_SOME (ledger->status), VMCTL_SOME (disk_clean) };
  if (self->is_listed)
    vmctl_session_seal (&self->vm.store, ledger->dir, ledger->log, &ledger->record,
                        self->bind->ssh_agent, ledger->failure == NULL ? &ledger->failure : NULL);
  else if (self->vm.dir != NULL)
    vmctl_remove_tree (self->vm.dir, NULL);
  forwarding_finish (ledger);
  vmctl_close (&self->name_lock);
  vmctl_close (&self->vm.lock);
  vmctl_trace_mark (self->trace, "seal the evidence");
  if (self->clients != NULL)
    clients_dismiss (self->clients);
}

/* Cancels the start if the owner hangs up. This needs a thread, since the start blocks. */
static gpointer
watch_owner (gpointer cancellable)
{
  struct pollfd owner = { .fd = VMCTL_SUPERVISOR_OWNER_FD, .events = POLLRDHUP };

  TEMP_FAILURE_RETRY (poll (&owner, 1, -1));
  g_cancellable_cancel (cancellable);
  return NULL;
}

int
main (void)
{
  Supervisor self = { vmctl_list_new (&vmctl_mark_type), .vm.lock = -1,
                      .ledger.status = VMCTL_EXIT_FAILURE, .name_lock = -1, .capture = -1 };
  GCancellable *cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  signal (SIGPIPE, SIG_IGN);
  umask (077);
  vmctl_raise_descriptor_limit ();
  fcntl (VMCTL_SUPERVISOR_OWNER_FD, F_SETFD, FD_CLOEXEC);
  g_thread_unref (g_thread_new ("owner", watch_owner, cancellable));

  if (start (&self, cancellable, &error))
    run (&self);
  else
    ledger_end (&self.ledger,
                g_cancellable_is_cancelled (cancellable) ? VMCTL_END_STOP : VMCTL_END_FAILURE,
                NULL);
  finish (&self);
  if (error != NULL)
    vmctl_send_error (VMCTL_SUPERVISOR_OWNER_FD, error);
  return error != NULL;
}
