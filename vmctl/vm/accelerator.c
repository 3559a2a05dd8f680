/* Chooses between KVM and emulation by trying. On some hosts /dev/kvm opens and a kernel then hangs
 * on it, so nothing short of a boot will do. */
#include "vm/accelerator.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "store/file.h"
#include "vm/host.h"
#include "vm/vm.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A working KVM needs about a second. */
#define TRIAL_SECONDS 20
#define TRIAL_MEMORY (256 * VMCTL_MIB)

const char *
vmctl_accelerator_name (gboolean kvm)
{
  return kvm ? "kvm" : "tcg";
}

gboolean
vmctl_accelerator_get_forced (const char **name, GError **error)
{
  const char *value = g_getenv ("VMCTL_ACCEL");

  *name = value != NULL && *value != '\0' ? value : NULL;
  if (*name == NULL || g_str_equal (value, "kvm") || g_str_equal (value, "tcg"))
    return TRUE;
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "VMCTL_ACCEL is '%s'\nSet it to kvm or tcg, or unset it.", value);
}

static gboolean
open_device (GError **error)
{
  vmctl_autofd int fd = open ("/dev/kvm", O_RDWR | O_CLOEXEC);

  if (fd >= 0)
    return TRUE;
  if (errno == EACCES || errno == EPERM)
    return vmctl_fail (error, PERMISSION_DENIED,
                       "you may not open /dev/kvm\nRun `sudo adduser %s kvm`, then log in again.",
                       g_get_user_name ());
  return vmctl_fail (error, NOT_SUPPORTED,
                     "this host has no KVM\nTurn on virtualisation in its firmware or, if it is a "
                     "VM itself, nested virtualisation.");
}

/* A trial's result holds until the host reboots or is upgraded, or the user gains or loses
 * /dev/kvm. */
static char *
current_key (const char *name, GError **error)
{
  g_autofree char *fingerprint = vmctl_host_fingerprint (error);
  g_autoptr (GString) boot = vmctl_read_file ("/proc/sys/kernel/random/boot_id", 64, NULL);
  g_autofree char *helper = vmctl_helper_path ("vmctl-vm");
  struct stat own = { 0 };
  struct stat qemu = { 0 };

  /* libvirt examines QEMU anew if the helper or QEMU has changed. The key changes with them, or
   * that would happen at every start. */
  stat (helper, &own);
  stat (VMCTL_QEMU, &qemu);

  g_autofree char *times = g_strdup_printf ("%ld %ld", own.st_ctime, qemu.st_ctime);

  if (fingerprint == NULL)
    return NULL;
  return vmctl_digest_strings (fingerprint, boot != NULL ? g_strchomp (boot->str) : "",
                               g_str_equal (name, "kvm") ? "" : times,
                               open_device (NULL) ? "open" : "closed", NULL);
}

static char *
trial_path (VmctlStore *store, const char *name)
{
  return g_strdup_printf ("%s/%s.json", store->cache, name);
}

static VmctlTrial *
recall (VmctlStore *store, const char *name)
{
  g_autofree char *path = trial_path (store, name);
  g_autofree char *key = current_key (name, NULL);
  g_autoptr (VmctlTrial) trial = vmctl_value_load (&vmctl_trial_type, path, NULL);

  return trial != NULL && g_strcmp0 (trial->key, key) == 0 ? g_steal_pointer (&trial) : NULL;
}

static gboolean
remember (VmctlStore *store, const char *name, gboolean works, GError **error)
{
  g_autofree char *path = trial_path (store, name);
  g_autofree char *key = current_key (name, error);

  return key != NULL
         && vmctl_value_save (&vmctl_trial_type, &(VmctlTrial){ key, works }, path, error);
}

static VmctlAccelerator *
prepare (VmctlStore *store, gboolean kvm, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlAccelerator) accelerator = g_new0 (VmctlAccelerator, 1);
  g_autofree char *name = g_strconcat ("qemu-", vmctl_accelerator_name (kvm), NULL);
  g_autoptr (VmctlTrial) known = recall (store, name);

  accelerator->kvm = kvm;
  accelerator->capabilities = vmctl_path (store->cache, name);
  if (kvm && !open_device (error))
    return NULL;
  if (known != NULL)
    return g_steal_pointer (&accelerator);

  g_autofree char *key = current_key (name, error);
  g_autofree char *version =
      key != NULL && vmctl_make_dir (accelerator->capabilities, error)
          ? vmctl_vm_probe (accelerator->capabilities, kvm, cancellable, error)
          : NULL;

  return version != NULL && remember (store, name, TRUE, error) ? g_steal_pointer (&accelerator)
                                                                : NULL;
}

/* With no disk, a kernel that works ends by saying that it has nothing to mount. */
static gboolean
boot_kernel (VmctlStore *store, VmctlLayer *template, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlAccelerator) kvm = prepare (store, TRUE, cancellable, error);
  g_autoptr (VmctlVm) vm =
      kvm != NULL ? vmctl_vm_new (&(VmctlVmFiles){ kvm->capabilities, TRUE, template }, error)
                  : NULL;

  if (vm == NULL || !vmctl_vm_boot (vm, TRIAL_MEMORY, 1, "quiet", cancellable, error))
    return FALSE;
  vmctl_vm_wait (vm, vmctl_deadline (TRIAL_SECONDS), cancellable, NULL);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;

  g_autofree char *console = vmctl_vm_read_console (vm);

  return strstr (console, "Unable to mount root") != NULL
         || vmctl_fail (error, NOT_SUPPORTED,
                        "a kernel did not boot on this host's KVM within %d s\nIf this host is a "
                        "VM itself, check its nested virtualisation. `vmctl doctor` tries again.",
                        TRIAL_SECONDS);
}

gboolean
vmctl_accelerator_try_kvm (VmctlStore *store, VmctlLayer *template, GCancellable *cancellable,
                           GError **error)
{
  gboolean works = open_device (error);

  if (template == NULL)
    return works;
  if (works)
    {
      vmctl_step (&store->progress, "Trying KVM");
      works = boot_kernel (store, template, cancellable, error);
      vmctl_step_done (&store->progress);
    }
  if (!g_cancellable_is_cancelled (cancellable))
    remember (store, "kvm", works, NULL);
  return works;
}

const char *
vmctl_accelerator_peek (VmctlStore *store)
{
  const char *forced = NULL;

  if (vmctl_accelerator_get_forced (&forced, NULL) && forced != NULL)
    return forced;

  g_autoptr (VmctlTrial) verdict = recall (store, "kvm");

  return verdict != NULL ? vmctl_accelerator_name (verdict->works) : NULL;
}

static void
announce_emulation (VmctlStore *store, const GError *reason)
{
  g_auto (GStrv) cause_and_fix = g_strsplit (reason->message, "\n", 2);

  vmctl_notice (&store->progress,
                "using emulation (TCG), since %s. It is much slower, and only the jail around QEMU "
                "isolates it. %s",
                cause_and_fix[0], cause_and_fix[1] != NULL ? cause_and_fix[1] : "");
}

/* Decides under a lock, since two trials at once would slow each other down, and each would print
 * the notice. */
static const char *
decide (VmctlStore *store, VmctlLayer *template, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int lock = vmctl_store_lock_build (store, "accelerator", "kvm", cancellable, error);
  const char *name = vmctl_accelerator_peek (store);
  g_autoptr (GError) reason = NULL;

  if (lock < 0)
    return NULL;
  if (name != NULL)
    return name;

  gboolean kvm = vmctl_accelerator_try_kvm (store, template, cancellable, &reason);

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  if (!kvm)
    announce_emulation (store, reason);
  return vmctl_accelerator_name (kvm);
}

VmctlAccelerator *
vmctl_accelerator_choose (VmctlStore *store, VmctlLayer *template, GCancellable *cancellable,
                          GError **error)
{
  const char *name = NULL;

  if (!vmctl_accelerator_get_forced (&name, error))
    return NULL;
  name = vmctl_accelerator_peek (store);
  if (name == NULL)
    name = decide (store, template, cancellable, error);
  return name != NULL ? prepare (store, g_str_equal (name, "kvm"), cancellable, error) : NULL;
}
