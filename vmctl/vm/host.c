/* What this host can give a VM. */
#include "vm/host.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "config.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

/* More would not fit the 39 address bits of common processors. */
#define MAX_GUEST_MEMORY (256 * VMCTL_GIB)
#define MIN_CPU_ROOM 8
#define MAX_CPU_ROOM 128

gint64
vmctl_host_memory (void)
{
  return (gint64) get_phys_pages () * getpagesize ();
}

static gint64
read_amount (const char *text, const char *label)
{
  const char *line = strstr (text, label);

  return line != NULL ? g_ascii_strtoll (line + strlen (label), NULL, 10) * 1024 : 0;
}

gint64
vmctl_host_available_memory (void)
{
  g_autofree char *text = vmctl_read_text ("/proc/meminfo", NULL);

  return text != NULL ? read_amount (text, "MemAvailable:") + read_amount (text, "SwapFree:")
                      : G_MAXINT64;
}

gint64
vmctl_host_max_guest_memory (void)
{
  gint64 room = 8 * VMCTL_GIB;

  while (room < vmctl_host_memory () && room < MAX_GUEST_MEMORY)
    room *= 2;
  return room;
}

gint64
vmctl_host_max_guest_cpus (void)
{
  int cpus = get_nprocs_conf ();

  return CLAMP (cpus, MIN_CPU_ROOM, MAX_CPU_ROOM);
}

/* A package upgrade changes the time of its files, and nothing else does. */
static gboolean
add_file (GString *facts, const char *path)
{
  struct stat status;

  if (stat (path, &status) < 0)
    return FALSE;
  g_string_append_printf (facts, "%s %ld %ld\n", path, (long) status.st_size,
                          (long) status.st_mtime);
  return TRUE;
}

/* Only the first processor: on a large host the whole file is slow to make. */
static void
add_cpu (GString *facts)
{
  g_autoptr (FILE) file = fopen ("/proc/cpuinfo", "re");
  char line[8192];

  while (file != NULL && fgets (line, sizeof line, file) != NULL && line[0] != '\n')
    if (g_str_has_prefix (line, "model") || g_str_has_prefix (line, "flags")
        || g_str_has_prefix (line, "microcode"))
      g_string_append (facts, line);
}

char *
vmctl_host_fingerprint (GError **error)
{
  g_autoptr (GString) facts = g_string_new (NULL);
  struct utsname kernel = { 0 };

  if (!add_file (facts, VMCTL_QEMU))
    return vmctl_fail_null (
        error, NOT_FOUND,
        "QEMU is not installed\nInstall it: sudo apt-get install qemu-system-x86");
  if (!add_file (facts, VMCTL_LIBVIRT_DIR "/libvirt/connection-driver/libvirt_driver_qemu.so"))
    return vmctl_fail_null (error, NOT_FOUND,
                            "libvirt's QEMU driver is not installed\nInstall it: sudo apt-get "
                            "install libvirt-daemon-driver-qemu");
  add_file (facts, "/usr/share/seabios/bios-256k.bin");
  add_cpu (facts);
  uname (&kernel);
  g_string_append_printf (facts, "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, kernel.release,
                          vmctl_host_max_guest_memory (), vmctl_host_max_guest_cpus ());
  return vmctl_digest (facts->str, facts->len);
}
