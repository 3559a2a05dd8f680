/* What takes space in the store, and why it stays. */
#include "history/usage.h"

#include "base/files.h"
#include "base/lock.h"
#include "history/prune.h"
#include "project/memory.h"
#include "store/layer.h"

/* @stays is NULL for what pruning may remove. */
static void
add_item (VmctlUsage *usage, const char *kind, const char *name, const char *dir, const char *stays)
{
  VmctlUsageItem item = { kind, name, vmctl_tree_usage (dir), stays };

  g_ptr_array_add (usage->items, vmctl_usage_item_copy (&item));
  usage->size += item.size;
}

/* A layer is listed only once, with the reason of the first image or session that needs it. */
static void
add_layers (VmctlStore *store, VmctlUsage *usage, GHashTable *seen, const char *id,
            const char *stays)
{
  g_autoptr (VmctlLayer) top =
      id != NULL && !g_hash_table_contains (seen, id) ? vmctl_layer_open (store, id, NULL) : NULL;

  for (VmctlLayer *layer = top; layer != NULL && g_hash_table_add (seen, g_strdup (layer->id));
       layer = layer->parent)
    add_item (usage, vmctl_layer_kinds[vmctl_layer_kind (layer)], vmctl_layer_owner (layer),
              layer->dir, stays);
}

static void
add_rest (VmctlUsage *usage, const char *parent, GHashTable *seen, const char *kind,
          const char *stays)
{
  g_auto (GStrv) names = vmctl_list_dir (parent, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *dir = vmctl_path (parent, *name);
      g_autofree char *mark = vmctl_path (dir, VMCTL_SESSION_WARM);
      g_autofree char *agent = vmctl_lock_dir_is_held (dir) ? vmctl_read_text (mark, NULL) : NULL;

      if (agent != NULL)
        add_item (usage, "warm", agent, dir, "is ready for a start");
      else if (!g_hash_table_contains (seen, *name))
        add_item (usage, kind, *name, dir,
                  vmctl_lock_dir_is_held (dir) ? "is being written" : stays);
    }
}

VmctlUsage *
vmctl_usage_measure (VmctlStore *store, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlUsage) usage = vmctl_usage_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) none = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autoptr (VmctlRetention) retention = vmctl_retention_load (store, NULL);
  g_autofree const char **holds = vmctl_prune_find_holds (records, retention);
  g_autofree char *layers = vmctl_layer_dir (store, "");
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_autofree char *kept = vmctl_path (store->data, "kept");
  g_autofree char *memories = vmctl_memory_dir (store, "");
  g_autofree char *caches = vmctl_path (store->data, "caches");
  g_autoptr (GPtrArray) used = g_ptr_array_new_with_free_func (g_free);

  vmctl_prune_list_used_layers (store, used, NULL);
  VMCTL_FOREACH (char, id, used)
    add_layers (store, usage, seen, id, "is in use");
  VMCTL_FOREACH (VmctlRecord, record, records)
    add_layers (store, usage, seen, record->start.layer, "is old, and a session needs it");
  add_rest (usage, kept, none, "kept", "has logins and conversations");
  add_rest (usage, memories, none, "memory", "has its notes on each project");
  add_rest (usage, caches, none, "cache", NULL);
  for (guint i = 0; i < records->len; i++)
    {
      const VmctlRecord *record = records->pdata[i];

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;
      g_hash_table_add (seen, g_strdup (record->start.id));
      add_item (usage, "session", record->start.settings.name, record->dir, holds[i]);
    }
  add_rest (usage, layers, seen, "leftover",
            vmctl_prune_keeps_all_images (records) ? "may be a damaged session's" : NULL);
  add_rest (usage, sessions, seen, "leftover", NULL);
  vmctl_make_dir (store->data, NULL);
  usage->free = vmctl_free_space (store->data);
  usage->path = g_strdup (store->data);
  return g_steal_pointer (&usage);
}
