/* Describes a VM and its added devices to libvirt. Only numbers and vmctl's own constants go in, so
 * nothing needs escaping. */
#include "vm/domain.h"

#include "ipc/wire.h"
#include "net/segment.h"
#include "vm/host.h"
#include "vm/jail-layout.h"
#include <unistd.h>

/* The guest keeps track of new memory in the memory that it has, and panics if that runs out. */
#define MAX_GROWTH_FACTOR 8

/* A guest that is saved small and grown later needs: new memory online at once; no bounce buffer;
 * no rewriting of its code when a second CPU comes; and hash tables made for its final size.
 * Plugging in, mounting and freezing mostly wait for RCU, unless that is expedited. */
#define KERNEL_ARGUMENTS                                                                           \
  "root=/dev/vda rw console=ttyS0 panic=-1 net.ifnames=0 memhp_default_state=online "              \
  "swiotlb=noforce noreplace-smp dhash_entries=262144 ihash_entries=131072 no_timer_check "        \
  "rcupdate.rcu_expedited=1"

/* Under emulation: the defences against speculation and 5-level page tables cost much and give
 * nothing; timing an added CPU's delay loop takes seconds; and a program at a random address is
 * translated anew at each run. The last argument makes the kernel read the table from
 * vmctl_domain_cpu_table(). */
#define EMULATION_ARGUMENTS                                                                        \
  "mitigations=off no5lvl cryptomgr.notests lpj=10000000 norandmaps acpi_apic_instance=2"

static void
append_cpu (GString *xml, const VmctlDomain *domain)
{
  /* Nested virtualisation is off, since it adds attack surface. It and invtsc would also prevent
   * saving the VM. */
  g_string_append (xml, domain->kvm ? "<cpu mode='host-passthrough' migratable='on'>"
                                      "<feature policy='disable' name='vmx'/>"
                                      "<feature policy='disable' name='svm'/>"
                                      "<feature policy='disable' name='invtsc'/>"
                                    : "<cpu mode='maximum'>");
  g_string_append_printf (xml,
                          "<topology sockets='1' cores='%" G_GINT64_FORMAT "' threads='1'/>"
                          "<numa><cell id='0' cpus='0-%" G_GINT64_FORMAT
                          "' unit='b' memory='%" G_GINT64_FORMAT "'/></numa></cpu>",
                          domain->max_cpus, domain->max_cpus - 1, domain->memory);
}

/* The chain is spelled out, so that libvirt never goes by what a disk's header says. */
static void
append_disks (GString *xml, guint backing_files)
{
  g_string_append (xml, "<disk type='file'>"
                        "<driver name='qemu' type='qcow2' discard='unmap' error_policy='report'/>"
                        "<target dev='vda' bus='virtio'/><source file='" VMCTL_VM_DISK "'/>");
  for (guint i = 0; i < backing_files; i++)
    g_string_append_printf (
        xml,
        "<backingStore type='file'><format type='qcow2'/><source file='" VMCTL_VM_BACKING_FORMAT
        "'/>",
        i);
  g_string_append (xml, "<backingStore/>");
  for (guint i = 0; i < backing_files; i++)
    g_string_append (xml, "</backingStore>");
  g_string_append (xml,
                   "</disk>"
                   "<disk type='file'><driver name='qemu' type='raw'/><readonly/>"
                   "<target dev='vdb' bus='virtio'/><source file='" VMCTL_VM_SEED "'/></disk>");
}

static void
append_devices (GString *xml, const VmctlDomain *domain)
{
  g_string_append (xml, "<devices><emulator>" VMCTL_QEMU "</emulator>"
                        "<controller type='usb' model='none'/>"
                        "<serial type='file'><source path='" VMCTL_VM_CONSOLE "'/></serial>"
                        "<memballoon model='virtio' freePageReporting='on'/>");
  if (domain->backing_files > 0)
    {
      append_disks (xml, domain->backing_files);
      g_string_append_printf (
          xml,
          "<controller type='virtio-serial' ports='2'/>"
          "<channel type='unix'><source mode='connect' path='" VMCTL_VM_SOCKET_FORMAT "'/>"
          "<target type='virtio' name='" VMCTL_WIRE_PORT_NAME "'/></channel>",
          VMCTL_VM_SOCKET_CHANNEL);
    }

  /* The VNC server listens nowhere: it is handed each viewer's connection. It has no agent channel,
   * and so no clipboard. */
  if (domain->display)
    g_string_append (xml, "<video><model type='vga'/></video><input type='tablet' bus='virtio'/>"
                          "<graphics type='vnc' sharePolicy='ignore'><listen "
                          "type='none'/></graphics><audio id='1' type='none'/>");
  g_string_append (xml, "</devices>");
}

/* libvirt's XML can't describe a card on a plain socket, so these are arguments for QEMU. The card
 * takes a slot that libvirt never assigns. */
static void
append_network_card (GString *xml)
{
  g_string_append_printf (
      xml,
      "<qemu:arg value='-netdev'/>"
      "<qemu:arg "
      "value='stream,id=segment,server=off,addr.type=unix,addr.path=" VMCTL_VM_SOCKET_FORMAT "'/>"
      "<qemu:arg value='-device'/>"
      "<qemu:arg value='virtio-net-pci,netdev=segment,addr=0x1e,romfile=,mac=" VMCTL_GUEST_MAC
      ",host_mtu=%d'/>",
      VMCTL_VM_SOCKET_NETWORK, VMCTL_SEGMENT_MTU);
}

char *
vmctl_domain_xml (const VmctlDomain *domain)
{
  GString *xml = g_string_new (NULL);

  g_string_append_printf (
      xml,
      "<domain type='%s' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>"
      "<name>vmctl</name>"
      "<maxMemory slots='%d' unit='b'>%" G_GINT64_FORMAT "</maxMemory>"
      "<vcpu current='%" G_GINT64_FORMAT "'>%" G_GINT64_FORMAT "</vcpu>",
      domain->kvm ? "kvm" : "qemu", VMCTL_MEMORY_SLOTS, domain->max_memory, domain->cpus,
      domain->max_cpus);
  /* virtiofsd reads and writes the guest's memory directly. */
  g_string_append (xml,
                   "<memoryBacking><source type='memfd'/><access mode='shared'/></memoryBacking>");
  /* The older chipset takes added devices without bridges, and without a wait. */
  g_string_append_printf (xml,
                          "<os><type arch='x86_64' machine='pc'>hvm</type>"
                          "<kernel>" VMCTL_VM_KERNEL "</kernel>%s<cmdline>" KERNEL_ARGUMENTS
                          " maxcpus=%" G_GINT64_FORMAT " %s %s</cmdline></os>",
                          domain->backing_files > 0 ? "<initrd>" VMCTL_VM_INITRD "</initrd>" : "",
                          domain->cpus, domain->kvm ? "" : EMULATION_ARGUMENTS,
                          domain->kernel_arguments);
  g_string_append (xml, "<features><acpi/><apic/><vmport state='off'/></features>"
                        "<pm><suspend-to-mem enabled='no'/><suspend-to-disk enabled='no'/></pm>"
                        "<clock offset='utc'/><on_reboot>destroy</on_reboot>");
  append_cpu (xml, domain);
  append_devices (xml, domain);
  g_string_append (xml, "<qemu:commandline>");
  if (domain->backing_files > 0)
    append_network_card (xml);
  if (!domain->kvm)
    g_string_append (
        xml,
        "<qemu:arg value='-acpitable'/><qemu:arg value='sig=APIC,data=" VMCTL_VM_CPU_TABLE "'/>");
  g_string_append (xml, "</qemu:commandline>");

  /* Hides a capability of QEMU's with which libvirt 9 asks about 400 CPU features, one by one, at
   * every start. */
  g_string_append (xml, "<qemu:capabilities><qemu:del "
                        "capability='cpu-unavailable-features'/></qemu:capabilities></domain>");
  return g_string_free (xml, FALSE);
}

char *
vmctl_domain_memory_xml (gint64 bytes)
{
  return g_strdup_printf ("<memory model='dimm'><target><size unit='b'>%" G_GINT64_FORMAT
                          "</size><node>0</node></target></memory>",
                          bytes);
}

char *
vmctl_domain_share_xml (void)
{
  return g_strdup_printf ("<filesystem type='mount'><driver type='virtiofs' queue='1024'/>"
                          "<source socket='" VMCTL_VM_SOCKET_FORMAT
                          "'/><target dir='" VMCTL_WIRE_SHARE_TAG "'/></filesystem>",
                          VMCTL_VM_SOCKET_SHARE);
}

char *
vmctl_domain_cache_xml (int overlay, int base)
{
  return g_strdup_printf (
      "<disk type='file'><driver name='qemu' type='qcow2' discard='unmap' error_policy='report'/>"
      "<target dev='vdc' bus='virtio'/><source file='/proc/%d/fd/%d'/>"
      "<backingStore type='file'><format type='raw'/><source "
      "file='/proc/%d/fd/%d'/><backingStore/></backingStore></disk>",
      getpid (), overlay, getpid (), base);
}

gint64
vmctl_domain_next_module (gint64 current, gint64 target)
{
  return MIN (target - current, current * MAX_GROWTH_FACTOR);
}

GByteArray *
vmctl_domain_cpu_table (gint64 max_cpus)
{
  /* The local APICs' address, and "has the legacy interrupt controller too". */
  static const guint8 start[] = { 0x00, 0x00, 0xe0, 0xfe, 1, 0, 0, 0 };
  /* The chipset's wiring. Each entry begins with its type and its length. */
  static const guint8 wiring[][12] = {
    { 1, 12, 0, 0, 0x00, 0x00, 0xc0, 0xfe }, /* The I/O APIC. */
    { 2, 10, 0, 0, 2 },                      /* The timer is on its pin 2. */
    { 2, 10, 0, 5, 5, 0, 0, 0, 0x0d },       /* PCI's four lines are level-triggered. */
    { 2, 10, 0, 9, 9, 0, 0, 0, 0x0d },
    { 2, 10, 0, 10, 10, 0, 0, 0, 0x0d },
    { 2, 10, 0, 11, 11, 0, 0, 0, 0x0d },
    { 4, 6, 0xff, 0, 0, 1 }, /* Every CPU gets NMIs on its pin 1. */
  };
  GByteArray *table = g_byte_array_append (g_byte_array_new (), start, sizeof start);

  for (gint64 cpu = 0; cpu < max_cpus; cpu++)
    {
      const guint8 enabled[] = { 0, 8, (guint8) cpu, (guint8) cpu, 1, 0, 0, 0 };

      g_byte_array_append (table, enabled, sizeof enabled);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (wiring); i++)
    g_byte_array_append (table, wiring[i], wiring[i][1]);
  return table;
}
