/* One QEMU under one libvirt, in a jail that sees only that VM's own files. */
#include "vm/vm.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "ipc/message.h"
#include "vm/host.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#define REQUEST_SECONDS 600
#define QUICK_REQUEST_SECONDS 10
#define SCREENSHOT_SECONDS 20
#define ID G_STRINGIFY (VMCTL_JAIL_ID)

struct VmctlVm
{
  VmctlJail *jail;
  VmctlDomain domain; /* Complete only once the VM has been booted. */
  int control;
  int stopped;
  int sockets[VMCTL_VM_SOCKETS];
  guint unanswered; /* Requests that were given up, whose replies are still to come. */
};

static void
bind_file (VmctlJail *jail, const char *how, const char *path, const char *target)
{
  if (path != NULL)
    vmctl_jail_add (jail, how, path, target, NULL);
}

static void
bind_layer_file (VmctlJail *jail, VmctlLayer *layer, const char *name, const char *target)
{
  g_autofree char *path = vmctl_layer_file (layer, name);

  bind_file (jail, "--ro-bind", path, target);
}

static void
add_backing_file (VmctlVm *vm, VmctlLayer *layer)
{
  g_autofree char *target = g_strdup_printf (VMCTL_VM_BACKING_FORMAT, vm->domain.backing_files++);

  bind_layer_file (vm->jail, layer, VMCTL_LAYER_DISK, target);
}

static void
furnish (VmctlVm *vm, const VmctlVmFiles *files)
{
  VmctlJail *jail = vm->jail;
  g_autoptr (GByteArray) cpus = vmctl_domain_cpu_table (vmctl_host_max_guest_cpus ());

  vmctl_jail_add_reaper (jail);
  vmctl_jail_add (jail, "--ro-bind", "/sys", "/sys", "--size", "33554432", "--tmpfs", "/run",
                  "--size", "2097152", "--tmpfs", "/log", "--symlink", "run", "/tmp", NULL);
  vmctl_jail_add_file (jail, "/etc/passwd", "vm:x:" ID ":" ID "::/run:/bin/false\n", -1);
  vmctl_jail_add_file (jail, "/etc/group", "vm:x:" ID ":\n", -1);
  vmctl_jail_add_file (jail, VMCTL_VM_CPU_TABLE, cpus->data, cpus->len);
  bind_file (jail, "--dev-bind", files->kvm ? "/dev/kvm" : NULL, "/dev/kvm");
  bind_file (jail, "--ro-bind-try", files->capabilities, VMCTL_VM_CAPABILITIES);
  bind_file (jail, "--bind", files->disk, VMCTL_VM_DISK);
  bind_file (jail, "--ro-bind", files->seed, VMCTL_VM_SEED);
  bind_file (jail, "--ro-bind", files->restore_from, VMCTL_VM_MEMORY);
  bind_file (jail, "--bind", files->save_to, VMCTL_VM_MEMORY);
  if (files->base == NULL)
    return;

  bind_layer_file (jail, vmctl_layer_root (files->base), "kernel", VMCTL_VM_KERNEL);
  bind_layer_file (jail, vmctl_layer_root (files->base), "initrd", VMCTL_VM_INITRD);
  /* A saved VM must be restored with a chain of the same length, and a session adds one layer: its
   * own disk. So a VM that will be saved has its base twice, which reads the same as once. */
  if (files->save_to != NULL)
    add_backing_file (vm, files->base);
  for (VmctlLayer *layer = files->base; layer != NULL && files->disk != NULL; layer = layer->parent)
    add_backing_file (vm, layer);
}

static VmctlVm *
prepare (const VmctlVmFiles *files)
{
  VmctlVm *vm = g_new0 (VmctlVm, 1);

  vm->jail = vmctl_jail_new ("the VM's jail");
  vm->domain.kvm = files->kvm;
  vm->domain.display = files->disk != NULL && vmctl_layer_has_display (files->base);
  vm->control = -1;
  vm->stopped = eventfd (0, EFD_CLOEXEC);
  for (int i = 0; i < VMCTL_VM_SOCKETS; i++)
    vm->sockets[i] = socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  furnish (vm, files);
  return vm;
}

static gboolean
start (VmctlVm *vm, GError **error)
{
  vmctl_autofd int theirs = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &vm->control, &theirs, error))
    return FALSE;
  vmctl_jail_pass_fd (vm->jail, theirs);
  vmctl_jail_pass_fd (vm->jail, vm->stopped);
  for (int i = 0; i < VMCTL_VM_SOCKETS; i++)
    vmctl_jail_pass_fd (vm->jail, vm->sockets[i]);
  return vmctl_jail_start (vm->jail, VMCTL_ARGV ("vmctl-vm"), error);
}

VmctlVm *
vmctl_vm_new (const VmctlVmFiles *files, GError **error)
{
  g_autoptr (VmctlVm) vm = prepare (files);

  return start (vm, error) ? g_steal_pointer (&vm) : NULL;
}

void
vmctl_vm_free (VmctlVm *vm)
{
  vmctl_jail_free (vm->jail);
  vmctl_close (&vm->control);
  vmctl_close (&vm->stopped);
  for (int i = 0; i < VMCTL_VM_SOCKETS; i++)
    vmctl_close (&vm->sockets[i]);
  g_free (vm);
}

static gint64
seconds_for (VmctlVmOp op)
{
  if (op == VMCTL_VM_PAUSE || op == VMCTL_VM_RESUME || op == VMCTL_VM_READ_CONSOLE
      || op == VMCTL_VM_LIST_DEVICES || op == VMCTL_VM_ADD_VIEWER)
    return QUICK_REQUEST_SECONDS;
  return op == VMCTL_VM_TAKE_SCREENSHOT ? SCREENSHOT_SECONDS : REQUEST_SECONDS;
}

/* Sends @request with @n_fds descriptors, and waits for the reply. */
static VmctlVmReply *
exchange (VmctlVm *vm, VmctlVmRequest request, const int *fds, guint n_fds,
          GCancellable *cancellable, GError **error)
{
  gint64 deadline = vmctl_deadline (seconds_for (request.op));

  if (!vmctl_send (vm->control, &vmctl_vm_request_type, &request, fds, n_fds, error))
    return NULL;
  for (vm->unanswered++; vmctl_wait_readable (vm->control, deadline, cancellable, error);)
    {
      gboolean is_ours = --vm->unanswered == 0;
      g_autoptr (VmctlVmReply) reply =
          vmctl_receive_value (vm->control, &vmctl_vm_reply_type, 0, NULL, is_ours ? error : NULL);

      if (is_ours)
        return g_steal_pointer (&reply);
    }
  return NULL;
}

/* Gives the reply's text, which is empty for most requests. */
static char *
ask (VmctlVm *vm, VmctlVmRequest request, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlVmReply) reply = exchange (vm, request, NULL, 0, cancellable, &failure);

  if (reply != NULL)
    return g_strdup (reply->text != NULL ? reply->text : "");
  if (vmctl_error_is (failure, CONNECTION_CLOSED))
    vmctl_jail_fail (vm->jail, error);
  else
    g_propagate_error (error, g_steal_pointer (&failure));
  vmctl_error_append (error, "Run `vmctl doctor` to check this host.");
  return NULL;
}

gboolean
vmctl_vm_order (VmctlVm *vm, VmctlVmRequest request, GCancellable *cancellable, GError **error)
{
  g_autofree char *reply = ask (vm, request, cancellable, error);

  return reply != NULL;
}

char *
vmctl_vm_probe (const char *capabilities, gboolean kvm, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlVm) vm = prepare (&(VmctlVmFiles){ .kvm = kvm });

  /* Writable only here, where no guest runs. */
  bind_file (vm->jail, "--bind", capabilities, VMCTL_VM_CAPABILITIES);
  return start (vm, error) ? ask (vm, (VmctlVmRequest){ VMCTL_VM_PROBE }, cancellable, error)
                           : NULL;
}

gboolean
vmctl_vm_boot (VmctlVm *vm, gint64 memory, gint64 cpus, const char *kernel_arguments,
               GCancellable *cancellable, GError **error)
{
  vm->domain.memory = memory;
  vm->domain.cpus = cpus;
  vm->domain.max_memory = vmctl_host_max_guest_memory ();
  vm->domain.max_cpus = vmctl_host_max_guest_cpus ();
  vm->domain.kernel_arguments = kernel_arguments;

  g_autofree char *xml = vmctl_domain_xml (&vm->domain);

  return vmctl_vm_order (vm, (VmctlVmRequest){ VMCTL_VM_BOOT, xml }, cancellable, error);
}

void
vmctl_vm_describe (VmctlVm *vm, GHashTable *facts)
{
  VmctlVmRequest request = { VMCTL_VM_LIST_DEVICES };
  char *devices = vmctl_jail_describe (vm->jail, facts) ? ask (vm, request, NULL, NULL) : NULL;

  if (devices != NULL)
    g_hash_table_insert (facts, g_strdup ("the VM's devices"), devices);
}

void
vmctl_vm_kill (VmctlVm *vm)
{
  vmctl_jail_kill (vm->jail);
}

GBytes *
vmctl_vm_take_screenshot (VmctlVm *vm, GError **error)
{
  static const char signature[] = "\x89PNG\r\n\x1a\n";
  VmctlVmRequest request = { VMCTL_VM_TAKE_SCREENSHOT };
  g_autofree char *text = ask (vm, request, NULL, error);
  gsize size = 0;
  g_autofree guchar *bytes = text != NULL ? g_base64_decode (text, &size) : NULL;

  if (text == NULL)
    return NULL;
  if (size < strlen (signature) || memcmp (bytes, signature, strlen (signature)) != 0)
    return vmctl_fail_null (error, INVALID_DATA, "QEMU's screenshot is not a picture");
  return g_bytes_new_take (g_steal_pointer (&bytes), size);
}

gboolean
vmctl_vm_hand_over (VmctlVm *vm, VmctlVmOp op, const int *fds, guint count, GError **error)
{
  g_autoptr (VmctlVmReply) reply = exchange (vm, (VmctlVmRequest){ op }, fds, count, NULL, error);

  return reply != NULL;
}

char *
vmctl_vm_read_console (VmctlVm *vm)
{
  char *text = ask (vm, (VmctlVmRequest){ VMCTL_VM_READ_CONSOLE }, NULL, NULL);

  return text != NULL ? text : g_strdup ("");
}

gboolean
vmctl_vm_wait (VmctlVm *vm, gint64 deadline, GCancellable *cancellable, GError **error)
{
  return vmctl_wait_readable (vm->stopped, deadline, cancellable, error);
}

int
vmctl_vm_take_socket (VmctlVm *vm, VmctlVmSocket which)
{
  return g_steal_fd (&vm->sockets[which]);
}

int
vmctl_vm_accept (VmctlVm *vm, VmctlVmSocket which, GCancellable *cancellable, GError **error)
{
  if (!vmctl_wait_readable (vm->sockets[which], vmctl_deadline (REQUEST_SECONDS), cancellable,
                            error))
    return -1;

  int fd = accept4 (vm->sockets[which], NULL, NULL, SOCK_CLOEXEC);

  if (fd < 0)
    vmctl_set_errno_error (error, "can't accept QEMU's connection");
  return fd;
}
