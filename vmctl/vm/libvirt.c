/* The whole of vmctl's use of libvirt. */
#include "vm/libvirt.h"

#include "base/error.h"
#include "base/files.h"
#include "vm/host.h"
#include "vm/jail-layout.h"

#include <libvirt/libvirt-qemu.h>
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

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

struct VmctlLibvirt
{
  virConnectPtr connection;
  virDomainPtr domain;
  int stopped_fd;
};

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
  const VmctlLibvirt *libvirt = data;

  if (event == VIR_DOMAIN_EVENT_STOPPED && detail != VIR_DOMAIN_EVENT_STOPPED_SAVED)
    eventfd_write (libvirt->stopped_fd, 1);
  return 0;
}

static void
ignore_error (void *data, virErrorPtr failure)
{
}

static gboolean
copy_files (const char *from, const char *to, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (from, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *source = vmctl_path (from, *name);
      g_autofree char *target = vmctl_path (to, *name);

      if (!vmctl_copy_file (source, target, error))
        return FALSE;
    }
  return TRUE;
}

VmctlLibvirt *
vmctl_libvirt_open (int stopped_fd, GError **error)
{
  g_autofree VmctlLibvirt *libvirt = g_new0 (VmctlLibvirt, 1);

  /* Each VM gets a copy of libvirt's findings about QEMU, so that none can change what the next one
   * is told. */
  if (!copy_files (VMCTL_VM_CAPABILITIES, CAPABILITIES_CACHE, error)
      || !vmctl_write_file (VMCTL_VM_LIBVIRT_ROOT "/etc/qemu.conf", QEMU_CONF, -1, error))
    return NULL;

  virSetErrorFunc (NULL, ignore_error);
  if (!check (virInitialize () == 0 && virEventRegisterDefaultImpl () == 0, "start", error))
    return NULL;
  g_thread_unref (g_thread_new ("libvirt-events", run_event_loop, NULL));

  libvirt->stopped_fd = stopped_fd;
  libvirt->connection = virConnectOpen ("qemu:///embed?root=" VMCTL_VM_LIBVIRT_ROOT);
  if (!check (
          libvirt->connection != NULL
              && virConnectDomainEventRegister (libvirt->connection, on_lifecycle, libvirt, NULL)
                     == 0,
          "start its QEMU driver", error))
    return NULL;
  return g_steal_pointer (&libvirt);
}

char *
vmctl_libvirt_probe (VmctlLibvirt *libvirt, GError **error)
{
  g_autofree char *capabilities =
      virConnectGetDomainCapabilities (libvirt->connection, VMCTL_QEMU, "x86_64", "pc", "qemu", 0);
  unsigned long own = 0;

  if (!check (capabilities != NULL && virConnectGetLibVersion (libvirt->connection, &own) == 0,
              "examine QEMU", error)
      || !copy_files (CAPABILITIES_CACHE, VMCTL_VM_CAPABILITIES, error))
    return NULL;
  return g_strdup_printf ("%lu.%lu", own / 1000000, own / 1000 % 1000);
}

gboolean
vmctl_libvirt_boot (VmctlLibvirt *libvirt, const char *xml, GError **error)
{
  libvirt->domain = virDomainCreateXML (libvirt->connection, xml, 0);
  return check (libvirt->domain != NULL, "start the VM", error);
}

gboolean
vmctl_libvirt_restore (VmctlLibvirt *libvirt, GError **error)
{
  if (virDomainRestoreFlags (libvirt->connection, VMCTL_VM_MEMORY, NULL, VIR_DOMAIN_SAVE_RUNNING)
      == 0)
    libvirt->domain = virDomainLookupByName (libvirt->connection, "vmctl");
  return check (libvirt->domain != NULL, "restore the VM", error);
}

gboolean
vmctl_libvirt_attach (VmctlLibvirt *libvirt, const char *xml, GError **error)
{
  return check (virDomainAttachDeviceFlags (libvirt->domain, xml, VIR_DOMAIN_AFFECT_LIVE) == 0,
                "add a device", error);
}

gboolean
vmctl_libvirt_set_cpus (VmctlLibvirt *libvirt, guint cpus, GError **error)
{
  return check (virDomainSetVcpusFlags (libvirt->domain, cpus, VIR_DOMAIN_AFFECT_LIVE) == 0,
                "add CPUs", error);
}

gboolean
vmctl_libvirt_pause (VmctlLibvirt *libvirt, GError **error)
{
  return check (virDomainSuspend (libvirt->domain) == 0, "pause the VM", error);
}

gboolean
vmctl_libvirt_resume (VmctlLibvirt *libvirt, GError **error)
{
  return check (virDomainResume (libvirt->domain) == 0, "resume the VM", error);
}

gboolean
vmctl_libvirt_add_viewer (VmctlLibvirt *libvirt, int socket, GError **error)
{
  return check (
      virDomainOpenGraphics (libvirt->domain, 0, socket, VIR_DOMAIN_OPEN_GRAPHICS_SKIPAUTH) == 0,
      "open the display", error);
}

/* Asks QEMU directly, since the format of libvirt's screenshots depends on its version. */
GString *
vmctl_libvirt_take_screenshot (VmctlLibvirt *libvirt, GError **error)
{
  g_autofree char *answer = NULL;

  unlink (SCREENSHOT);
  if (!check (virDomainQemuMonitorCommand (
                  libvirt->domain,
                  "{\"execute\": \"screendump\", \"arguments\": {\"filename\": \"" SCREENSHOT
                  "\", \"format\": \"png\"}}",
                  &answer, 0)
                  == 0,
              "take a screenshot", error))
    return NULL;
  return vmctl_read_file (SCREENSHOT, MAX_SCREENSHOT, error);
}

gboolean
vmctl_libvirt_save (VmctlLibvirt *libvirt, GError **error)
{
  return check (virDomainSave (libvirt->domain, VMCTL_VM_MEMORY) == 0, "save the VM", error);
}

char *
vmctl_libvirt_describe_devices (VmctlLibvirt *libvirt, GError **error)
{
  g_autofree char *xml = virDomainGetXMLDesc (libvirt->domain, 0);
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
gboolean
vmctl_libvirt_limit_files (gint64 bytes, GError **error)
{
  g_autofree char *pid = vmctl_read_text (VMCTL_VM_LIBVIRT_ROOT "/run/qemu/vmctl.pid", error);

  return pid != NULL
         && (prlimit ((pid_t) g_ascii_strtoll (pid, NULL, 10), RLIMIT_FSIZE,
                      &(struct rlimit){ (rlim_t) bytes, (rlim_t) bytes }, NULL)
                 == 0
             || vmctl_fail_errno (error, "can't limit the disk"));
}
