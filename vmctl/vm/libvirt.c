/* vmctl-vm: the first program in a VM's jail, which does what vm.c asks. This is the whole of
 * vmctl's use of libvirt: one domain, in the driver that libvirt embeds in the calling process. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/transcript.h"
#include "ipc/message.h"
#include "model/machine.h"
#include "vm/domain.h"
#include "vm/host.h"
#include "vm/jail-layout.h"

#include <fcntl.h>
#include <libvirt/libvirt-qemu.h>
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CAPABILITIES_CACHE VMCTL_VM_LIBVIRT_ROOT "/cache/qemu/capabilities"

/* The jail does the confining, and has no daemons, cgroups or privileges to offer. */
#define QEMU_CONF                                                                                  \
  "stdio_handler = \"file\"\n"                                                                     \
  "security_driver = \"none\"\n"                                                                   \
  "namespaces = []\n"                                                                              \
  "cgroup_controllers = []\n"                                                                      \
  "max_core = 0\n"                                                                                 \
  "seccomp_sandbox = 1\n"

#define SCREENSHOT "/run/screenshot"

/* A screenshot must fit in a message, in base 64. */
#define MAX_SCREENSHOT (5 << 20)

static gboolean
check (gboolean succeeded, const char *action, GError **error)
{
  return succeeded
         || vmctl_fail (error, FAILED, "libvirt could not %s: %s", action,
                        virGetLastErrorMessage ());
}

static gpointer
run_event_loop (gpointer data)
{
  while (virEventRunDefaultImpl () == 0)
    ;
  return NULL;
}

static int
on_lifecycle (virConnectPtr connection, virDomainPtr domain, int event, int detail, void *data)
{
  if (event == VIR_DOMAIN_EVENT_STOPPED && detail != VIR_DOMAIN_EVENT_STOPPED_SAVED)
    eventfd_write (VMCTL_VM_STOPPED_FD, 1);
  return 0;
}

static void
ignore_error (void *data, virErrorPtr failure)
{
}

/* Only whole ones: another start may be writing into @from, under a name that is about to go. */
static gboolean
copy_findings (const char *from, const char *to, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (from, ".xml");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *source = g_strdup_printf ("%s/%s.xml", from, *name);
      g_autofree char *target = g_strdup_printf ("%s/%s.xml", to, *name);

      if (!vmctl_copy_file (source, target, error))
        return FALSE;
    }
  return TRUE;
}

static virConnectPtr
open_driver (GError **error)
{
  /* Each VM gets a copy of libvirt's findings about QEMU, so that none can change what the next one
   * is told. */
  if (!copy_findings (VMCTL_VM_CAPABILITIES, CAPABILITIES_CACHE, error)
      || !vmctl_write_file (VMCTL_VM_LIBVIRT_ROOT "/etc/qemu.conf", QEMU_CONF, -1, error))
    return NULL;

  virSetErrorFunc (NULL, ignore_error);
  if (!check (virInitialize () == 0 && virEventRegisterDefaultImpl () == 0, "start", error))
    return NULL;
  g_thread_unref (g_thread_new ("libvirt-events", run_event_loop, NULL));

  virConnectPtr driver = virConnectOpen ("qemu:///embed?root=" VMCTL_VM_LIBVIRT_ROOT);
  gboolean is_open =
      driver != NULL && virConnectDomainEventRegister (driver, on_lifecycle, NULL, NULL) == 0;

  return check (is_open, "start its QEMU driver", error) ? driver : NULL;
}

/* Has libvirt examine QEMU, and keeps its findings for later VMs. Gives libvirt's version. */
static char *
probe (virConnectPtr driver, GError **error)
{
  g_autofree char *capabilities =
      virConnectGetDomainCapabilities (driver, VMCTL_QEMU, "x86_64", "pc", "qemu", 0);
  unsigned long own = 0;

  if (!check (capabilities != NULL && virConnectGetLibVersion (driver, &own) == 0, "examine QEMU",
              error)
      || !copy_findings (CAPABILITIES_CACHE, VMCTL_VM_CAPABILITIES, error))
    return NULL;
  return g_strdup_printf ("%lu.%lu", own / 1000000, own / 1000 % 1000);
}

static gboolean
attach (virDomainPtr domain, const char *xml, GError **error)
{
  return check (virDomainAttachDeviceFlags (domain, xml, VIR_DOMAIN_AFFECT_LIVE) == 0,
                "add a device", error);
}

/* Asks QEMU directly, since the format of libvirt's screenshots depends on its version. */
static char *
take_screenshot (virDomainPtr domain, GError **error)
{
  g_autofree char *answer = NULL;

  unlink (SCREENSHOT);
  if (!check (virDomainQemuMonitorCommand (
                  domain,
                  "{\"execute\": \"screendump\", \"arguments\": {\"filename\": \"" SCREENSHOT
                  "\", \"format\": \"png\"}}",
                  &answer, 0)
                  == 0,
              "take a screenshot", error))
    return NULL;

  g_autoptr (GString) png = vmctl_read_file (SCREENSHOT, MAX_SCREENSHOT, error);

  return png != NULL ? g_base64_encode ((const guchar *) png->str, png->len) : NULL;
}

static char *
list_devices (virDomainPtr domain, GError **error)
{
  g_autofree char *xml = virDomainGetXMLDesc (domain, 0);
  g_autoptr (GRegex) regex =
      g_regex_new ("<alias name='[^']*'|<source [^>]*|<vcpu [^>]*", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (!check (xml != NULL, "describe the VM", error))
    return NULL;

  /* Takes only aliases, sources and CPUs. The rest of the XML changes by itself, such as whether
   * the guest has a port open. */
  GString *devices = g_string_new (NULL);

  for (g_regex_match (regex, xml, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *device = g_match_info_fetch (match, 0);

      g_string_append (devices, device);
    }
  return g_string_free (devices, FALSE);
}

/* A write beyond the limit then fails, and the guest gets an I/O error. */
static gboolean
limit_files (gint64 bytes, GError **error)
{
  g_autofree char *pid = vmctl_read_text (VMCTL_VM_LIBVIRT_ROOT "/run/qemu/vmctl.pid", error);

  return pid != NULL
         && (prlimit ((pid_t) g_ascii_strtoll (pid, NULL, 10), RLIMIT_FSIZE,
                      &(struct rlimit){ (rlim_t) bytes, (rlim_t) bytes }, NULL)
                 == 0
             || vmctl_fail_errno (error, "can't limit the disk"));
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

/* Sets *@domain when the VM starts, and *@text for the requests that ask for one. */
static gboolean
perform (virConnectPtr driver, virDomainPtr *domain, const VmctlMessage *message, char **text,
         GError **error)
{
  const VmctlVmRequest *request = message->value;
  const int *fds = message->fds;
  g_autofree char *xml = NULL;

  switch (request->op)
    {
    case VMCTL_VM_BOOT:
      *domain = virDomainCreateXML (driver, request->xml, 0);
      return check (*domain != NULL, "start the VM", error);
    case VMCTL_VM_RESTORE:
      if (virDomainRestoreFlags (driver, VMCTL_VM_MEMORY, NULL, VIR_DOMAIN_SAVE_RUNNING) == 0)
        *domain = virDomainLookupByName (driver, "vmctl");
      return check (*domain != NULL, "restore the VM", error);
    case VMCTL_VM_ATTACH:
      return attach (*domain, request->xml, error);
    case VMCTL_VM_ADD_CACHE:
      /* The files come as descriptors, since the jail was made before they were known. They stay
       * open for QEMU. */
      xml = vmctl_domain_cache_xml (vmctl_dup (fds[0]), vmctl_dup (fds[1]));
      return attach (*domain, xml, error);
    case VMCTL_VM_SET_CPUS:
      return check (
          virDomainSetVcpusFlags (*domain, (guint) request->number, VIR_DOMAIN_AFFECT_LIVE) == 0,
          "add CPUs", error);
    case VMCTL_VM_LIMIT_FILES:
      return limit_files (request->number, error);
    case VMCTL_VM_PAUSE:
      return check (virDomainSuspend (*domain) == 0, "pause the VM", error);
    case VMCTL_VM_RESUME:
      return check (virDomainResume (*domain) == 0, "resume the VM", error);
    case VMCTL_VM_SAVE:
      return check (virDomainSave (*domain, VMCTL_VM_MEMORY) == 0, "save the VM", error);
    case VMCTL_VM_ADD_VIEWER:
      return check (virDomainOpenGraphics (*domain, 0, fds[0], VIR_DOMAIN_OPEN_GRAPHICS_SKIPAUTH)
                        == 0,
                    "open the display", error);
    case VMCTL_VM_PROBE:
      return (*text = probe (driver, error)) != NULL;
    case VMCTL_VM_LIST_DEVICES:
      return (*text = list_devices (*domain, error)) != NULL;
    case VMCTL_VM_TAKE_SCREENSHOT:
      return (*text = take_screenshot (*domain, error)) != NULL;
    case VMCTL_VM_READ_CONSOLE:
      *text = read_console ();
    }
  return TRUE;
}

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

/* If the host runs out of memory, the kernel should end a VM before any of the user's programs. */
static void
offer_to_go_first (void)
{
  vmctl_autofd int fd = open ("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

  vmctl_write_all (fd, "1000", strlen ("1000"));
}

static gboolean
serve_one (virConnectPtr driver, virDomainPtr *domain)
{
  g_autoptr (VmctlMessage) request =
      vmctl_receive (VMCTL_VM_CONTROL_FD, &vmctl_vm_request_type, VMCTL_NO_DEADLINE, NULL, NULL);
  g_autoptr (VmctlVmReply) reply = vmctl_vm_reply_new ();
  g_autoptr (GError) error = NULL;

  if (request == NULL)
    return FALSE;
  if (perform (driver, domain, request, &reply->text, &error))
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
  virConnectPtr driver = listen_for_qemu (&error) ? open_driver (&error) : NULL;
  virDomainPtr domain = NULL;

  if (driver == NULL)
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  while (serve_one (driver, &domain))
    ;
  /* libvirt's threads are still running, and the jail's end cleans up after them. */
  _exit (0);
}
