/* Gives a session its cache, and keeps what the guest wrote there. */
#include "session/supervisor/caching.h"

#include "base/error.h"
#include "base/fd.h"
#include "session/trace.h"

#define MOUNT_SECONDS 300

gboolean
caching_start (VmctlCache **cache, Ledger *ledger, PreparedVm *vm, const char *name,
               GPtrArray *trace, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;

  *cache = vmctl_cache_open (&vm->store, name, vm->dir, cancellable, error);
  if (*cache == NULL
      || !vmctl_vm_hand_over (vmctl_machine_get_vm (vm->machine), VMCTL_VM_ADD_CACHE,
                              (int[]){ (*cache)->overlay, (*cache)->base }, 2, error))
    return FALSE;
  if (!vmctl_channel_call (vmctl_machine_get_channel (vm->machine), "cache", NULL,
                           vmctl_deadline (MOUNT_SECONDS), cancellable, &failure)
      && !vmctl_private_error_is (failure, GUEST_FAILED))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (failure != NULL || (*cache)->was_damaged)
    ledger_warn (
        ledger,
        "the cache was damaged, and has been set aside; this session began without what it held");
  if (failure != NULL)
    {
      vmctl_cache_set_aside (*cache);
      g_clear_pointer (cache, vmctl_cache_free);
    }
  return vmctl_trace_mark (trace, "mount the cache");
}

void
caching_finish (VmctlCache *cache, Ledger *ledger, gboolean is_clean)
{
  g_autoptr (GError) error = NULL;

  if (is_clean && !vmctl_cache_save (cache, &error))
    ledger_warn (ledger, "its changes to the cache were not kept: %s", error->message);
  vmctl_cache_free (cache);
}
