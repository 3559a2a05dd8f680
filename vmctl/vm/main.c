/* vmctl-vm: the first program in a VM's jail. Does what vm.c asks of libvirt. */
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/transcript.h"
#include "ipc/message.h"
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

static void
add_console (JsonObject *reply)
{
  g_auto (VmctlTranscript) console = { 0 };
  vmctl_autofd int fd = open (VMCTL_VM_CONSOLE, O_RDONLY | O_CLOEXEC);

  while (vmctl_transcript_read (&console, fd))
    ;
  vmctl_json_set_bytes (reply, "text", console.tail != NULL ? console.tail->str : "");
}

static gboolean
add_screenshot (VmctlLibvirt *libvirt, JsonObject *reply, GError **error)
{
  g_autoptr (GString) png = vmctl_libvirt_take_screenshot (libvirt, error);
  g_autofree char *text =
      png != NULL ? g_base64_encode ((const guchar *) png->str, png->len) : NULL;

  json_object_set_string_member (reply, "text", text);
  return text != NULL;
}

/* The jail was made before anyone knew of these files. They stay open for QEMU to find. */
static gboolean
add_cache (VmctlLibvirt *libvirt, const VmctlMessage *request, GError **error)
{
  g_autofree char *xml =
      vmctl_domain_cache_xml (vmctl_dup (request->fds[0]), vmctl_dup (request->fds[1]));

  return vmctl_libvirt_attach (libvirt, xml, error);
}

static gboolean
perform (VmctlLibvirt *libvirt, const VmctlMessage *request, JsonObject *reply, GError **error)
{
  const char *xml = vmctl_json_string (request->body, "xml");

  if (vmctl_message_is (request, "boot"))
    return vmctl_libvirt_boot (libvirt, xml, error);
  if (vmctl_message_is (request, "restore"))
    return vmctl_libvirt_restore (libvirt, error);
  if (vmctl_message_is (request, "attach"))
    return vmctl_libvirt_attach (libvirt, xml, error);
  if (vmctl_message_is (request, "cache"))
    return add_cache (libvirt, request, error);
  if (vmctl_message_is (request, "cpus"))
    return vmctl_libvirt_set_cpus (libvirt, (guint) vmctl_json_int (request->body, "cpus"), error);
  if (vmctl_message_is (request, "pause"))
    return vmctl_libvirt_pause (libvirt, error);
  if (vmctl_message_is (request, "resume"))
    return vmctl_libvirt_resume (libvirt, error);
  if (vmctl_message_is (request, "save"))
    return vmctl_libvirt_save (libvirt, error);
  if (vmctl_message_is (request, "console"))
    {
      add_console (reply);
      return TRUE;
    }
  if (vmctl_message_is (request, "viewer"))
    return vmctl_libvirt_add_viewer (libvirt, request->fds[0], error);
  if (vmctl_message_is (request, "screenshot"))
    return add_screenshot (libvirt, reply, error);
  if (vmctl_message_is (request, "limit"))
    return vmctl_libvirt_limit_files (vmctl_json_int (request->body, "bytes"), error);
  if (!vmctl_message_is (request, "probe") && !vmctl_message_is (request, "devices"))
    return vmctl_fail (error, NOT_SUPPORTED, "unknown request");

  g_autofree char *text =
      (vmctl_message_is (request, "probe") ? vmctl_libvirt_probe
                                           : vmctl_libvirt_describe_devices) (libvirt, error);

  vmctl_json_set_bytes (reply, "text", text);
  return text != NULL;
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
      vmctl_message_receive (VMCTL_VM_CONTROL_FD, VMCTL_NO_DEADLINE, NULL, NULL);
  g_autoptr (JsonObject) reply = json_object_new ();
  g_autoptr (GError) error = NULL;

  if (request == NULL)
    return FALSE;
  if (perform (libvirt, request, reply, &error))
    vmctl_message_send (VMCTL_VM_CONTROL_FD, reply, NULL, 0, NULL);
  else
    vmctl_message_send_error (VMCTL_VM_CONTROL_FD, error);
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
