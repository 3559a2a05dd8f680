/* What takes space in the store, and why it stays. */
#include "history/usage.h"

#include "agent/agent.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "history/prune.h"
#include "history/record.h"
#include "store/layer.h"

/* @stays is NULL for what pruning may remove. */
static void
add_item (JsonObject *usage, const char *kind, const char *name, const char *dir, const char *stays)
{
  JsonObject *item = vmctl_json_new ("kind", kind);
  gint64 size = vmctl_tree_usage (dir);

  vmctl_json_set_bytes (item, "name", name);
  json_object_set_int_member (item, "size", size);
  json_object_set_string_member (item, "stays", stays);
  json_array_add_object_element (vmctl_json_array (usage, "items"), item);
  json_object_set_int_member (usage, "size", vmctl_json_int (usage, "size") + size);
}

/* Each layer once, for the first that needs it. */
static void
add_layers (VmctlStore *store, JsonObject *usage, GHashTable *seen, const char *id,
            const char *stays)
{
  g_autoptr (VmctlLayer) top =
      id != NULL && !g_hash_table_contains (seen, id) ? vmctl_layer_open (store, id, NULL) : NULL;

  for (VmctlLayer *layer = top; layer != NULL && g_hash_table_add (seen, g_strdup (layer->id));
       layer = layer->parent)
    add_item (usage, vmctl_layer_kind (layer), vmctl_layer_owner (layer), layer->dir, stays);
}

static void
add_images (VmctlStore *store, JsonObject *usage, GHashTable *seen, const char *kind)
{
  g_autofree char *dir = g_strdup_printf ("%s/%ss", store->data, kind);
  g_auto (GStrv) names = vmctl_list_dir (dir, ".json");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (JsonObject) record = vmctl_store_load_record (store, kind, *name, NULL);
      g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);

      vmctl_agent_list_layers (record, ids);
      for (guint i = 0; i < ids->len; i++)
        add_layers (store, usage, seen, ids->pdata[i], "is in use");
    }
}

static void
add_rest (JsonObject *usage, const char *parent, GHashTable *seen, const char *kind,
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

JsonObject *
vmctl_usage (VmctlStore *store, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) usage = json_object_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) none = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autofree const char **holds = vmctl_prune_find_holds (store, records);
  g_autofree char *layers = vmctl_layer_dir (store, "");
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_autofree char *kept = vmctl_path (store->data, "kept");
  g_autofree char *caches = vmctl_path (store->data, "caches");

  json_object_set_array_member (usage, "items", json_array_new ());
  json_object_set_int_member (usage, "size", 0);
  add_images (store, usage, seen, "template");
  add_images (store, usage, seen, "agent");
  add_images (store, usage, seen, "project");
  for (guint i = 0; i < records->len; i++)
    add_layers (store, usage, seen, vmctl_json_string (records->pdata[i], "layer"),
                "is old, and a session needs it");
  add_rest (usage, kept, none, "kept", "has logins and conversations");
  add_rest (usage, caches, none, "cache", NULL);
  for (guint i = 0; i < records->len; i++)
    {
      g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (records->pdata[i], "id"));

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;
      g_hash_table_add (seen, vmctl_json_dup_bytes (records->pdata[i], "id"));
      add_item (usage, "session", vmctl_json_string (records->pdata[i], "name"), dir, holds[i]);
    }
  add_rest (usage, layers, seen, "leftover",
            vmctl_prune_keeps_all_images (records) ? "may be a damaged session's" : NULL);
  add_rest (usage, sessions, seen, "leftover", NULL);
  vmctl_make_dir (store->data, NULL);
  json_object_set_int_member (usage, "free", vmctl_free_space (store->data));
  vmctl_json_set_bytes (usage, "path", store->data);
  return g_steal_pointer (&usage);
}
