/* The disk behind --cache, one for each agent and project. The host never mounts it.
 *
 * A session writes to an overlay of its own, so any number can use one cache, and a crash leaves it
 * as it was. The last of them to end merges its overlay in. */
#pragma once

#include "store/store.h"

#define VMCTL_SESSION_CACHE "cache.qcow2"

typedef struct
{
  VmctlStore *store;
  char *name;
  char *dir;
  char *overlay_path;
  int use; /* A shared lock. */
  int base;
  int overlay;
  gboolean was_damaged;
} VmctlCache;

/* Makes the cache's disk if need be, and an overlay of it in @session_dir. */
VmctlCache *vmctl_cache_open (VmctlStore *store, const char *name, const char *session_dir,
                              GCancellable *cancellable, GError **error);
/* Renames a damaged disk, so that the next session starts a new one. */
void vmctl_cache_set_aside (VmctlCache *cache);
/* Merges the overlay, once the VM is gone. Fails with BUSY if another session uses the cache. */
gboolean vmctl_cache_save (VmctlCache *cache, GError **error);
/* Also removes the overlay. */
void vmctl_cache_free (VmctlCache *cache);

/* Removes the caches of @agent, or with NULL of any, that have not been used for @seconds. Gives
 * the bytes that this freed. */
gint64 vmctl_cache_prune (VmctlStore *store, const char *agent, gint64 seconds);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlCache, vmctl_cache_free)
