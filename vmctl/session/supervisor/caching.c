/* Gives a session its cache, and keeps what it wrote there. */
#include "session/supervisor/supervisor.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"

#define MOUNT_SECONDS 300
#define SET_ASIDE                                                                                  \
  "the cache was damaged, and has been set aside; this session began without what it held"

gboolean
caching_start (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
               GError **error)
{
  const char *name = vmctl_json_string (request, "cache_name");
  g_autoptr (GError) failure = NULL;

  if (name == NULL)
    return TRUE;

  VmctlCache *cache = supervisor->cache =
      vmctl_cache_open (supervisor->store, name, supervisor->dir, cancellable, error);

  if (cache == NULL
      || !vmctl_vm_add_cache (vmctl_machine_get_vm (supervisor->machine), cache->overlay,
                              cache->base, error))
    return FALSE;
  if (!vmctl_channel_call (supervisor->channel, "cache", NULL, vmctl_deadline (MOUNT_SECONDS),
                           cancellable, &failure)
      && !vmctl_error_is (failure, FAILED))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (failure != NULL || cache->was_damaged)
    supervisor_warn (supervisor, SET_ASIDE);
  if (failure != NULL)
    {
      vmctl_cache_set_aside (cache);
      g_clear_pointer (&supervisor->cache, vmctl_cache_free);
    }
  return supervisor_mark (supervisor, "mount the cache");
}

void
caching_finish (Supervisor *supervisor, gboolean is_whole)
{
  g_autoptr (VmctlCache) cache = g_steal_pointer (&supervisor->cache);
  g_autoptr (GError) error = NULL;

  if (cache != NULL && is_whole && !vmctl_cache_save (cache, &error))
    supervisor_warn (supervisor, "its changes to the cache were not kept: %s", error->message);
}
