/* One running VM with its jails, its gateway and its control channel. */
#include "machine/machine.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "ipc/trust.h"
#include "machine/clock.h"
#include "net/segment.h"
#include "project/layout.h"
#include "project/serve.h"

#include <fcntl.h>
#include <sys/socket.h>

/* Generous, since emulation on a busy host is slow; none is ever waited out by a healthy guest. */
#define BOOT_SECONDS 900
#define CALL_SECONDS 300
#define FREEZE_SECONDS 15
#define STOP_NOTICE_SECONDS 3
#define CONSOLE_LINES 15

struct VmctlMachine
{
  GMainContext *context;
  VmctlVm *vm;
  VmctlChannel *channel;
  VmctlClock clock;
  VmctlGateway *gateway;
  VmctlVacancy *vacancy;
  gint64 added_memory;
  pid_t qemu;
  GPtrArray *helpers; /* The jails beside the VM's. */
  GPtrArray *watches;
  GPtrArray *writes; /* Of VmctlEvent: those that wait for a log. */
  VmctlLog *log;
  void (*lost) (const GError *error, gpointer data);
  gpointer lost_data;
};

static void
free_watch (gpointer watch)
{
  vmctl_clear_source ((GSource **) &watch);
}

static VmctlMachine *
machine_new (const VmctlVmFiles *files, GMainContext *context, GError **error)
{
  g_autoptr (VmctlMachine) machine = g_new0 (VmctlMachine, 1);

  machine->context = g_main_context_ref (context);
  machine->helpers = g_ptr_array_new_with_free_func ((GDestroyNotify) vmctl_jail_free);
  machine->watches = g_ptr_array_new_with_free_func (free_watch);
  machine->writes = vmctl_list_new (&vmctl_event_type);
  machine->vm = vmctl_vm_new (files, error);
  return machine->vm != NULL ? g_steal_pointer (&machine) : NULL;
}

void
vmctl_machine_free (VmctlMachine *machine)
{
  /* Kills every jail before waiting for any, since one may be stuck in a call to another that is
   * stopped. */
  if (machine->vm != NULL)
    vmctl_vm_kill (machine->vm);
  for (guint i = 0; i < machine->helpers->len; i++)
    vmctl_jail_kill (machine->helpers->pdata[i]);
  g_clear_pointer (&machine->vacancy, vmctl_vacancy_free);
  g_ptr_array_unref (machine->watches);
  g_ptr_array_unref (machine->writes);
  g_clear_pointer (&machine->vm, vmctl_vm_free);
  g_clear_pointer (&machine->channel, vmctl_channel_free);
  g_clear_pointer (&machine->gateway, vmctl_gateway_free);
  g_ptr_array_unref (machine->helpers);
  g_main_context_unref (machine->context);
  g_free (machine);
}

VmctlChannel *
vmctl_machine_get_channel (VmctlMachine *machine)
{
  return machine->channel;
}

VmctlVm *
vmctl_machine_get_vm (VmctlMachine *machine)
{
  return machine->vm;
}

static gboolean
connect_guest (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int network =
      vmctl_vm_accept (machine->vm, VMCTL_VM_SOCKET_NETWORK, cancellable, error);

  machine->gateway = network >= 0
                         ? vmctl_gateway_start (network, machine->helpers, machine->context, error)
                         : NULL;
  if (machine->gateway == NULL)
    return FALSE;

  int channel = vmctl_vm_accept (machine->vm, VMCTL_VM_SOCKET_CHANNEL, cancellable, error);
  struct ucred peer = { 0 };

  getsockopt (channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
  machine->qemu = peer.pid;
  machine->channel = channel >= 0 ? vmctl_channel_new (channel, machine->context, error) : NULL;
  return machine->channel != NULL;
}

/* A guest that fails at this stage has usually said why on its console. */
static gboolean
settle (VmctlMachine *machine, gint64 seconds, GCancellable *cancellable, GError **error)
{
  if (vmctl_channel_settle (machine->channel, vmctl_deadline (seconds), cancellable, error))
    return TRUE;

  g_autofree char *console = vmctl_vm_read_console (machine->vm);
  g_autofree char *lines = vmctl_text_quote_tail (console, strlen (console), CONSOLE_LINES);

  vmctl_error_append (error, "%s", lines);
  return FALSE;
}

gboolean
vmctl_machine_settle (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  return settle (machine, CALL_SECONDS, cancellable, error);
}

/* Ends the VM when a helper dies. Otherwise a build would wait for a network that is gone. */
static void
stop_vm (const GError *error, gpointer machine)
{
  vmctl_vm_kill (((VmctlMachine *) machine)->vm);
}

/* systemd gives the variables to every service, and so to cloud-init's steps and to a desktop. */
static char *
make_kernel_arguments (gboolean with_cloud_init)
{
  GString *arguments = g_string_new (with_cloud_init ? "quiet" : "quiet cloud-init=disabled");

  for (const char *const *variable = VMCTL_ARGV (VMCTL_GUEST_TRUST_VARIABLES); *variable != NULL;
       variable++)
    g_string_append_printf (arguments, " systemd.setenv=%s", *variable);
  return g_string_free (arguments, FALSE);
}

VmctlMachine *
vmctl_machine_boot (const VmctlVmFiles *files, gint64 memory, gint64 cpus, gboolean with_cloud_init,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (VmctlMachine) machine = machine_new (files, context, error);
  g_autofree char *arguments = make_kernel_arguments (with_cloud_init);
  vmctl_autobuffer VmctlBuffer network = { 0 };

  vmctl_fields_add (&network, "address", VMCTL_GUEST_ADDRESS);
  vmctl_fields_add (&network, "mask", VMCTL_SEGMENT_MASK);
  vmctl_fields_add (&network, "gateway", VMCTL_GATEWAY_ADDRESS);
  vmctl_fields_add (&network, "resolver", VMCTL_RESOLVER_ADDRESS);
  if (machine == NULL || !vmctl_vm_boot (machine->vm, memory, cpus, arguments, cancellable, error)
      || !connect_guest (machine, cancellable, error))
    return NULL;
  vmctl_machine_watch (machine, stop_vm, machine);
  vmctl_channel_queue (machine->channel, "network", &network);
  return settle (machine, BOOT_SECONDS, cancellable, error) ? g_steal_pointer (&machine) : NULL;
}

VmctlMachine *
vmctl_machine_restore (const VmctlVmFiles *files, GMainContext *context, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (VmctlMachine) machine = machine_new (files, context, error);

  if (machine == NULL
      || !vmctl_vm_order (machine->vm, (VmctlVmRequest){ VMCTL_VM_RESTORE }, cancellable, error)
      || !connect_guest (machine, cancellable, error))
    return NULL;
  vmctl_channel_queue (machine->channel, "thaw", NULL);
  return vmctl_machine_settle (machine, cancellable, error) ? g_steal_pointer (&machine) : NULL;
}

void
vmctl_machine_log_writes (VmctlMachine *machine, VmctlLog *log)
{
  machine->log = log;
  VMCTL_FOREACH (VmctlEvent, write, machine->writes)
    vmctl_log_write (log, write);
  g_ptr_array_set_size (machine->writes, 0);
}

void
vmctl_machine_note_write (VmctlMachine *machine, const char *path, const char *content,
                          gssize length, gboolean append)
{
  gsize size = length >= 0 ? (gsize) length : strlen (content);
  g_autofree char *digest = vmctl_digest (content, size);
  VmctlEvent write = { VMCTL_EVENT_SETUP, .path = path, .append = append, .size = size,
                       .digest = digest };

  if (machine->log != NULL)
    vmctl_log_write (machine->log, &write);
  else
    g_ptr_array_add (machine->writes, vmctl_event_copy (&write));
}

void
vmctl_machine_make_unique (VmctlMachine *machine)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };
  g_autofree char *seed = vmctl_random_hex (64);
  g_autofree char *machine_id = vmctl_random_hex (16);
  g_autofree char *id_line = g_strconcat (machine_id, "\n", NULL);

  vmctl_machine_note_write (machine, "/etc/machine-id", id_line, -1, FALSE);
  vmctl_fields_add_number (&fields, "time", g_get_real_time ());
  vmctl_fields_add (&fields, "seed", seed);
  vmctl_fields_add (&fields, "machine-id", machine_id);
  vmctl_channel_queue (machine->channel, "identity", &fields);
}

void
vmctl_machine_set_name (VmctlMachine *machine, const char *host_name)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };
  g_autofree char *hosts_line = g_strconcat ("127.0.1.1 ", host_name, "\n", NULL);

  vmctl_machine_note_write (machine, "/etc/hostname", strchr (hosts_line, ' ') + 1, -1, FALSE);
  vmctl_machine_note_write (machine, "/etc/hosts", hosts_line, -1, TRUE);
  vmctl_fields_add (&fields, "host-name", host_name);
  vmctl_channel_queue (machine->channel, "name", &fields);
}

void
vmctl_machine_set_clock (VmctlMachine *machine)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add_number (&fields, "time", g_get_real_time ());
  vmctl_channel_tell (machine->channel, "clock", &fields);
  vmctl_machine_catch_up (machine);
}

void
vmctl_machine_catch_up (VmctlMachine *machine)
{
  vmctl_clock_catch_up (&machine->clock, machine->channel);
}

/* The guest fails this call if it has run out of memory. */
gboolean
vmctl_machine_ran_out_of_memory (VmctlMachine *machine)
{
  g_autoptr (GError) error = NULL;

  vmctl_channel_call (machine->channel, "had-memory", NULL, vmctl_deadline (STOP_NOTICE_SECONDS),
                      NULL, &error);
  return vmctl_private_error_is (error, GUEST_FAILED);
}

GHashTable *
vmctl_machine_describe (VmctlMachine *machine)
{
  GHashTable *facts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  gboolean all_run = TRUE;

  vmctl_vm_describe (machine->vm, facts);
  for (guint i = 0; i < machine->helpers->len; i++)
    all_run &= vmctl_jail_describe (machine->helpers->pdata[i], facts);
  if (all_run)
    vmctl_gateway_describe (machine->gateway, facts);
  return facts;
}

gboolean
vmctl_machine_add_cpus (VmctlMachine *machine, gint64 cpus, GCancellable *cancellable,
                        GError **error)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };
  VmctlVmRequest request = { VMCTL_VM_SET_CPUS, .number = cpus };

  if (cpus > 1 && !vmctl_vm_order (machine->vm, request, cancellable, error))
    return FALSE;
  vmctl_fields_add_number (&fields, "cpus", cpus);
  vmctl_channel_queue (machine->channel, "cpus", &fields);
  return TRUE;
}

gboolean
vmctl_machine_add_memory (VmctlMachine *machine, gint64 saved_memory, gint64 memory,
                          GCancellable *cancellable, GError **error)
{
  for (gint64 current = saved_memory; current < memory;)
    {
      gint64 module = vmctl_domain_next_module (current, memory);
      g_autofree char *xml = vmctl_domain_memory_xml (module);

      if (!vmctl_vm_order (machine->vm, (VmctlVmRequest){ VMCTL_VM_ATTACH, xml }, cancellable,
                           error))
        return FALSE;
      current += module;
    }
  machine->added_memory = memory - saved_memory;
  return TRUE;
}

void
vmctl_machine_finish_growing (VmctlMachine *machine)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add_number (&fields, "added", machine->added_memory);
  vmctl_channel_queue (machine->channel, "memory", &fields);
}

static void
queue_about_view (VmctlMachine *machine, const char *op)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
  vmctl_channel_queue (machine->channel, op, &fields);
}

gboolean
vmctl_machine_add_view (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  g_autofree char *xml = vmctl_domain_share_xml ();
  vmctl_autofd int listener = vmctl_vm_take_socket (machine->vm, VMCTL_VM_SOCKET_SHARE);

  machine->vacancy = vmctl_vacancy_new (listener, machine->helpers, cancellable, error);
  vmctl_close (&listener);
  if (machine->vacancy == NULL
      || !vmctl_vm_order (machine->vm, (VmctlVmRequest){ VMCTL_VM_ATTACH, xml }, cancellable,
                          error))
    return FALSE;
  queue_about_view (machine, "mount");
  return TRUE;
}

gboolean
vmctl_machine_share (VmctlMachine *machine, const VmctlShare *share, const char *dir, int reports,
                     GCancellable *cancellable, GError **error)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  if (!vmctl_share_start (share, dir, reports, g_steal_pointer (&machine->vacancy),
                          machine->helpers, cancellable, error))
    return FALSE;
  vmctl_share_describe_mounts (share, &fields);
  vmctl_channel_queue (machine->channel, "share", &fields);
  return TRUE;
}

void
vmctl_machine_share_nothing (VmctlMachine *machine)
{
  if (machine->vacancy != NULL)
    queue_about_view (machine, "unmount");
}

void
vmctl_machine_write_file (VmctlMachine *machine, const char *path, const char *content,
                          gboolean append)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "path", path);
  vmctl_fields_add (&fields, "content", content);
  vmctl_fields_add_number (&fields, "append", append);
  vmctl_channel_tell (machine->channel, "write", &fields);
  vmctl_machine_note_write (machine, path, content, -1, append);
}

gboolean
vmctl_machine_set_network (VmctlMachine *machine, const VmctlNetwork *network, int capture,
                           GError **error)
{
  if (network != NULL && network->files != NULL)
    VMCTL_FOREACH (VmctlGuestFile, file, network->files)
      vmctl_machine_write_file (machine, file->path, file->content, file->append);
  return vmctl_gateway_apply (machine->gateway, network, capture, error);
}

void
vmctl_machine_log_network (VmctlMachine *machine, VmctlReportFunc log, gpointer data)
{
  vmctl_gateway_set_log (machine->gateway, log, data);
}

static gboolean
on_helper_exit (int fd, GIOCondition condition, gpointer data)
{
  VmctlMachine *machine = data;
  g_autoptr (GError) error = NULL;

  /* Helpers also end when QEMU does, and may be quicker to. */
  if (vmctl_vm_wait (machine->vm, vmctl_deadline (STOP_NOTICE_SECONDS), NULL, NULL))
    g_set_error (&error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED, "the VM has stopped");
  for (guint i = 0; error == NULL && i < machine->helpers->len; i++)
    if (vmctl_jail_get_exit_fd (machine->helpers->pdata[i]) == fd)
      vmctl_jail_fail (machine->helpers->pdata[i], &error);
  machine->lost (error, machine->lost_data);
  return G_SOURCE_REMOVE;
}

void
vmctl_machine_watch (VmctlMachine *machine, void (*lost) (const GError *error, gpointer data),
                     gpointer data)
{
  g_ptr_array_set_size (machine->watches, 0);
  machine->lost = lost;
  machine->lost_data = data;
  for (guint i = 0; lost != NULL && i < machine->helpers->len; i++)
    g_ptr_array_add (machine->watches,
                     vmctl_watch_fd (machine->context,
                                     vmctl_jail_get_exit_fd (machine->helpers->pdata[i]), G_IO_IN,
                                     on_helper_exit, machine));
}

gboolean
vmctl_machine_freeze (VmctlMachine *machine)
{
  gboolean frozen = vmctl_channel_call (machine->channel, "freeze", NULL,
                                        vmctl_deadline (FREEZE_SECONDS), NULL, NULL);

  /* Even if the guest would not stop writing, what it did write reaches the disk. */
  return vmctl_machine_pause (machine, NULL) && frozen;
}

gboolean
vmctl_machine_save (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  vmctl_channel_queue (machine->channel, "expect-hardware", NULL);
  vmctl_channel_queue (machine->channel, "freeze", NULL);
  return vmctl_machine_settle (machine, cancellable, error)
         && vmctl_vm_order (machine->vm, (VmctlVmRequest){ VMCTL_VM_SAVE }, cancellable, error);
}

gboolean
vmctl_machine_power_off (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  /* The helpers end with the VM, which is then no failure. */
  g_ptr_array_set_size (machine->watches, 0);
  /* The guest may be gone before it has replied. */
  vmctl_channel_call (machine->channel, "power-off", NULL, vmctl_deadline (CALL_SECONDS),
                      cancellable, NULL);
  if (vmctl_vm_wait (machine->vm, vmctl_deadline (CALL_SECONDS), cancellable, error))
    return TRUE;
  g_prefix_error (error, "the guest did not power off: ");
  return FALSE;
}

void
vmctl_machine_outlast_memory (VmctlMachine *machine)
{
  g_autofree char *dir = g_strdup_printf ("/proc/%d/fd", machine->qemu);
  g_auto (GStrv) numbers = vmctl_list_dir (dir, "");

  for (GStrv number = numbers; *number != NULL; number++)
    {
      g_autofree char *path = vmctl_path (dir, *number);
      g_autofree char *target = g_file_read_link (path, NULL);

      if (target != NULL && g_str_has_prefix (target, "/memfd:"))
        open (path, O_PATH | O_CLOEXEC);
    }
}

gboolean
vmctl_machine_pause (VmctlMachine *machine, GError **error)
{
  return vmctl_vm_order (machine->vm, (VmctlVmRequest){ VMCTL_VM_PAUSE }, NULL, error);
}

gboolean
vmctl_machine_resume (VmctlMachine *machine, GError **error)
{
  if (!vmctl_vm_order (machine->vm, (VmctlVmRequest){ VMCTL_VM_RESUME }, NULL, error))
    return FALSE;
  vmctl_machine_set_clock (machine);
  return TRUE;
}
