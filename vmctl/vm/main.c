/* vmctl-vm: the first program in a VM's jail. Does what vm.c asks of libvirt. */
#include "base/error.h"
#include "base/fd.h"
#include "base/transcript.h"
#include "ipc/message.h"
#include "model/machine.h"
#include "vm/domain.h"
#include "vm/jail-layout.h"
#include "vm/libvirt.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

static gboolean
listen_for_qemu (GError **error)
{
  for (int i = 0; i < VMCTL_VM_SOCKETS; i++)
    {
      struct sockaddr_un address = { .sun_family = AF_UNIX };
      vmctl_autofd int fd = VMCTL_VM_FIRST_SOCKET_FD + i;

      g_snprintf (address.sun_path, sizeof address.sun_path, VMCTL_VM_SOCKET_FORMAT, i);
      if (bind (fd, (struct sockaddr *) &address, sizeof address) < 0 || listen (fd, 1) < 0)
        return vmctl_fail_errno (error, "can't listen at %s", address.sun_path);
    }
  return TRUE;
}

static char *
read_console (void)
{
  g_auto (VmctlTranscript) console = { 0 };
  vmctl_autofd int fd = open (VMCTL_VM_CONSOLE, O_RDONLY | O_CLOEXEC);

  while (vmctl_transcript_read (&console, fd))
    ;
  return g_strdup (console.tail != NULL ? console.tail->str : "");
}

static char *
take_screenshot (VmctlLibvirt *libvirt, GError **error)
{
  g_autoptr (GString) png = vmctl_libvirt_take_screenshot (libvirt, error);

  return png != NULL ? g_base64_encode ((const guchar *) png->str, png->len) : NULL;
}

/* The cache's files come as descriptors, since the jail was made before they were known. They stay
 * open for QEMU. */
static gboolean
add_cache (VmctlLibvirt *libvirt, const VmctlMessage *request, GError **error)
{
  g_autofree char *xml =
      vmctl_domain_cache_xml (vmctl_dup (request->fds[0]), vmctl_dup (request->fds[1]));

  return vmctl_libvirt_attach (libvirt, xml, error);
}

/* Sets *@text for the requests that ask for one. */
static gboolean
perform (VmctlLibvirt *libvirt, const VmctlMessage *message, char **text, GError **error)
{
  const VmctlVmRequest *request = message->value;

  switch (request->op)
    {
    case VMCTL_VM_BOOT:
      return vmctl_libvirt_boot (libvirt, request->xml, error);
    case VMCTL_VM_RESTORE:
      return vmctl_libvirt_restore (libvirt, error);
    case VMCTL_VM_ATTACH:
      return vmctl_libvirt_attach (libvirt, request->xml, error);
    case VMCTL_VM_ADD_CACHE:
      return add_cache (libvirt, message, error);
    case VMCTL_VM_SET_CPUS:
      return vmctl_libvirt_set_cpus (libvirt, (guint) request->number, error);
    case VMCTL_VM_LIMIT_FILES:
      return vmctl_libvirt_limit_files (request->number, error);
    case VMCTL_VM_PAUSE:
      return vmctl_libvirt_pause (libvirt, error);
    case VMCTL_VM_RESUME:
      return vmctl_libvirt_resume (libvirt, error);
    case VMCTL_VM_SAVE:
      return vmctl_libvirt_save (libvirt, error);
    case VMCTL_VM_ADD_VIEWER:
      return vmctl_libvirt_add_viewer (libvirt, message->fds[0], error);
    case VMCTL_VM_PROBE:
      return (*text = vmctl_libvirt_probe (libvirt, error)) != NULL;
    case VMCTL_VM_LIST_DEVICES:
      return (*text = vmctl_libvirt_describe_devices (libvirt, error)) != NULL;
    case VMCTL_VM_TAKE_SCREENSHOT:
      return (*text = take_screenshot (libvirt, error)) != NULL;
    case VMCTL_VM_READ_CONSOLE:
      *text = read_console ();
    }
  return TRUE;
}

/* If the host runs out of memory, the kernel should end a VM before any of the user's programs. */
static void
offer_to_go_first (void)
{
  vmctl_autofd int fd = open ("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

  vmctl_write_all (fd, "1000", strlen ("1000"));
}

static gboolean
serve_one (VmctlLibvirt *libvirt)
{
  g_autoptr (VmctlMessage) request =
      vmctl_receive (VMCTL_VM_CONTROL_FD, &vmctl_vm_request_type, VMCTL_NO_DEADLINE, NULL, NULL);
  g_autoptr (VmctlVmReply) reply = vmctl_vm_reply_new ();
  g_autoptr (GError) error = NULL;

  if (request == NULL)
    return FALSE;
  if (perform (libvirt, request, &reply->text, &error))
    vmctl_send (VMCTL_VM_CONTROL_FD, &vmctl_vm_reply_type, reply, NULL, 0, NULL);
  else
    vmctl_send_error (VMCTL_VM_CONTROL_FD, error);
  return TRUE;
}

int
main (void)
{
  offer_to_go_first ();

  g_autoptr (GError) error = NULL;
  VmctlLibvirt *libvirt =
      listen_for_qemu (&error) ? vmctl_libvirt_open (VMCTL_VM_STOPPED_FD, &error) : NULL;

  if (libvirt == NULL)
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  while (serve_one (libvirt))
    ;
  /* libvirt's threads are still running, and the jail's end cleans up after them. */
  _exit (0);
}
