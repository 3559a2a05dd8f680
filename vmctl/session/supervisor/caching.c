/* Gives a session its cache, and keeps what the guest wrote there. */
#include "session/supervisor/caching.h"

#include "base/error.h"
#include "base/fd.h"

#define MOUNT_SECONDS 300

gboolean
caching_start (VmctlCache **cache, Ledger *ledger, VmctlMachine *machine, GCancellable *cancellable,
               GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (!vmctl_vm_add_cache (vmctl_machine_get_vm (machine), (*cache)->overlay, (*cache)->base,
                           error))
    return FALSE;
  if (!vmctl_channel_call (vmctl_machine_get_channel (machine), "cache", NULL,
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
  return TRUE;
}

void
caching_finish (VmctlCache *cache, Ledger *ledger, gboolean is_clean)
{
  g_autoptr (GError) error = NULL;

  if (is_clean && !vmctl_cache_save (cache, &error))
    ledger_warn (ledger, "its changes to the cache were not kept: %s", error->message);
  vmctl_cache_free (cache);
}
