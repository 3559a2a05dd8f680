/* Layers: the unchanging disk images that templates, generations and snapshots are made of. */
#include "store/layer.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "store/file.h"
#include "store/layer-digests.h"

#include <fcntl.h>
#include <sys/stat.h>

#define FACTS_FILE "layer.json"
#define MAX_DEPTH 64

char *
vmctl_layer_dir (VmctlStore *store, const char *id)
{
  return vmctl_path (store->data, "layers", id);
}

char *
vmctl_layer_file (VmctlLayer *layer, const char *name)
{
  return vmctl_path (layer->dir, name);
}

VmctlLayer *
vmctl_layer_root (VmctlLayer *layer)
{
  while (layer->parent != NULL)
    layer = layer->parent;
  return layer;
}

gboolean
vmctl_layer_has_display (VmctlLayer *layer)
{
  return vmctl_layer_root (layer)->made->display;
}

VmctlLayerKind
vmctl_layer_kind (const VmctlLayer *layer)
{
  if (layer->parent == NULL)
    return VMCTL_LAYER_TEMPLATE;
  return layer->made->agent != NULL ? VMCTL_LAYER_GENERATION : VMCTL_LAYER_SNAPSHOT;
}

const char *
vmctl_layer_owner (const VmctlLayer *layer)
{
  if (vmctl_layer_kind (layer) == VMCTL_LAYER_SNAPSHOT)
    layer = layer->parent;
  return layer->parent != NULL ? layer->made->agent : layer->made->template;
}

const char *
vmctl_layer_get_digest (const VmctlLayer *layer, const char *name)
{
  if (layer->made->digests != NULL)
    VMCTL_FOREACH (VmctlFileDigest, file, layer->made->digests)
      if (g_str_equal (file->name, name))
        return file->digest;
  return NULL;
}

static VmctlLayerFacts *
load_facts (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, FACTS_FILE);

  return vmctl_value_load (&vmctl_layer_facts_type, path, error);
}

static VmctlLayer *
open_one (VmctlStore *store, const char *id, GError **error)
{
  if (id == NULL || !vmctl_check_name ("layer", id, NULL))
    return vmctl_fail_null (error, NOT_FOUND, "the image is not built");

  g_autoptr (VmctlLayer) layer = g_new0 (VmctlLayer, 1);

  layer->id = g_strdup (id);
  layer->dir = vmctl_layer_dir (store, id);
  layer->sealed = TRUE;

  g_autofree char *lock = vmctl_layer_file (layer, VMCTL_LOCK_NAME);

  layer->lock = vmctl_lock_patiently (lock, VMCTL_LOCK_SHARED, &store->progress, "pruning images",
                                      NULL, error);
  if (layer->lock < 0 || (layer->made = load_facts (layer->dir, error)) == NULL)
    return NULL;
  return g_steal_pointer (&layer);
}

VmctlLayer *
vmctl_layer_open (VmctlStore *store, const char *id, GError **error)
{
  g_autoptr (VmctlLayer) top = open_one (store, id, error);
  int depth = 0;

  for (VmctlLayer *layer = top; layer != NULL; layer = layer->parent)
    {
      if (layer->made->parent == NULL)
        return g_steal_pointer (&top);
      if (depth++ == MAX_DEPTH)
        return vmctl_fail_null (error, INVALID_DATA, "%s is damaged: its parents have no end",
                                top->dir);
      layer->parent = open_one (store, layer->made->parent, error);
    }
  return NULL;
}

gboolean
vmctl_layer_open_if_present (VmctlStore *store, const char *id, VmctlLayer **layer, GError **error)
{
  g_autoptr (GError) failure = NULL;

  *layer = vmctl_layer_open (store, id, &failure);
  if (*layer != NULL || vmctl_error_is (failure, NOT_FOUND))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

VmctlLayerInfo *
vmctl_layer_describe (VmctlLayer *layer)
{
  VmctlLayerInfo *info = vmctl_layer_info_new ();

  if (layer != NULL)
    *info = (VmctlLayerInfo){ g_strdup (layer->made->created),
                              VMCTL_SOME (vmctl_dir_usage (layer->dir)),
                              vmctl_layer_file (layer, VMCTL_LAYER_DISK), g_strdup (layer->id) };
  return info;
}

gboolean
vmctl_layer_make_overlay (VmctlLayer *layer, const char *dir, GError **error)
{
  if (layer->made->disk_size <= 0)
    return vmctl_fail (error, INVALID_DATA, "%s is damaged: its disk has no size", layer->dir);

  g_autofree char *qemu_img = vmctl_find_program ("qemu-img", "qemu-utils", error);
  g_autofree char *backing = vmctl_path ("../../layers", layer->id, VMCTL_LAYER_DISK);
  g_autofree char *size = g_strdup_printf ("%" G_GINT64_FORMAT, layer->made->disk_size);
  g_autofree char *path = vmctl_path (dir, VMCTL_LAYER_DISK);

  /* With -u nothing outside a jail opens a disk that a guest has written. */
  return qemu_img != NULL
         && vmctl_run (VMCTL_ARGV (qemu_img, "create", "-q", "-u", "-f", "qcow2", "-F", "qcow2",
                                   "-b", backing, path, size),
                       NULL, NULL, NULL, error);
}

gboolean
vmctl_layer_take_raw_disk (VmctlLayer *layer, const char *raw, GCancellable *cancellable,
                           GError **error)
{
  g_autofree char *disk = vmctl_layer_file (layer, VMCTL_LAYER_DISK);

  /* A sparse raw file would do, until a backup or a copy fills it out. */
  return vmctl_run (VMCTL_ARGV ("qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, disk), NULL,
                    NULL, cancellable, error)
         && vmctl_remove_file (raw, error);
}

VmctlLayer *
vmctl_layer_new (VmctlStore *store, VmctlLayer *parent, GError **error)
{
  g_autofree char *layers = vmctl_layer_dir (store, "");
  g_autoptr (VmctlLayer) layer = g_new0 (VmctlLayer, 1);

  layer->lock = vmctl_lock_new_dir (layers, VMCTL_LOCK_SHARED, &layer->id, error);
  if (layer->lock < 0)
    return NULL;
  layer->dir = vmctl_layer_dir (store, layer->id);
  layer->made = vmctl_layer_facts_new ();
  if (parent != NULL)
    {
      layer->made->parent = g_strdup (parent->id);
      layer->made->disk_size = parent->made->disk_size;
      layer->parent = vmctl_layer_open (store, parent->id, error);
      if (layer->parent == NULL || !vmctl_layer_make_overlay (parent, layer->dir, error))
        return NULL;
    }
  return g_steal_pointer (&layer);
}

static gboolean
sync_path (const char *path, gboolean protect, GError **error)
{
  vmctl_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);

  if (fd < 0 || (protect && fchmod (fd, 0400) < 0) || fsync (fd) < 0)
    return vmctl_fail_errno (error, "can't save %s", path);
  return TRUE;
}

/* Makes the file @name durable and read-only, and puts its digest among the layer's facts. */
static gboolean
seal_file (VmctlLayer *layer, const char *name, GError **error)
{
  g_autofree char *path = vmctl_layer_file (layer, name);
  g_autofree char *digest = sync_path (path, TRUE, error) ? vmctl_digest_file (path, error) : NULL;

  if (digest != NULL)
    g_ptr_array_add (layer->made->digests,
                     vmctl_file_digest_copy (&(VmctlFileDigest){ name, digest }));
  return digest != NULL;
}

gboolean
vmctl_layer_seal (VmctlLayer *layer, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (layer->dir, "");
  g_autofree char *facts = vmctl_layer_file (layer, FACTS_FILE);

  layer->made->digests = vmctl_list_new (&vmctl_file_digest_type);
  for (GStrv name = names; *name != NULL; name++)
    if (!g_str_equal (*name, VMCTL_LOCK_NAME) && !seal_file (layer, *name, error))
      return FALSE;
  if (!vmctl_layer_note_whole (layer, error))
    return FALSE;
  layer->made->created = vmctl_timestamp_now ();
  layer->sealed = vmctl_value_save (&vmctl_layer_facts_type, layer->made, facts, error)
                  && sync_path (facts, TRUE, error) && sync_path (layer->dir, FALSE, error);
  return layer->sealed;
}

void
vmctl_layer_free (VmctlLayer *layer)
{
  if (layer == NULL)
    return;
  if (!layer->sealed && layer->dir != NULL)
    vmctl_remove_locked_dir (layer->dir, FACTS_FILE, NULL);
  vmctl_close (&layer->lock);
  vmctl_layer_free (layer->parent);
  vmctl_layer_facts_free (layer->made);
  g_free (layer->id);
  g_free (layer->dir);
  g_free (layer);
}

static void
release_lock (gpointer lock)
{
  close (GPOINTER_TO_INT (lock));
}

/* Takes each layer in @needed, and its ancestors, out of @garbage. */
static gboolean
spare (VmctlStore *store, GPtrArray *needed, GHashTable *garbage, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < needed->len; i++)
    {
      if (!g_hash_table_add (seen, needed->pdata[i]))
        continue;

      g_autofree char *dir = vmctl_layer_dir (store, needed->pdata[i]);
      g_autoptr (GError) failure = NULL;
      g_autoptr (VmctlLayerFacts) facts = load_facts (dir, &failure);

      if (facts == NULL && !vmctl_error_is (failure, NOT_FOUND))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      g_hash_table_remove (garbage, needed->pdata[i]);
      if (facts != NULL && facts->parent != NULL)
        g_ptr_array_add (needed, g_strdup (facts->parent));
    }
  return TRUE;
}

gboolean
vmctl_layer_collect (VmctlStore *store, VmctlLayerRootsFunc find_roots,
                     VmctlLayerRemoveFunc clear_work, gint64 *freed, GError **error)
{
  g_autofree char *layers = vmctl_layer_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (layers, "");
  g_autoptr (GHashTable) garbage =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, release_lock);
  g_autoptr (GPtrArray) needed = g_ptr_array_new_with_free_func (g_free);

  /* The locks are taken before the references are read. Whoever writes a new reference has the
   * layer open meanwhile, so one of the two shows that the layer is needed. */
  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_layer_dir (store, *id);
      int lock = vmctl_lock_dir (dir, 0, NULL, NULL);

      if (lock >= 0)
        g_hash_table_insert (garbage, *id, GINT_TO_POINTER (lock));
      else
        g_ptr_array_add (needed, g_strdup (*id));
    }
  if (!find_roots (store, needed, error) || !spare (store, needed, garbage, error))
    return FALSE;

  for (GStrv id = ids; *id != NULL; id++)
    {
      if (!g_hash_table_contains (garbage, *id))
        continue;

      g_autofree char *dir = vmctl_layer_dir (store, *id);

      *freed += vmctl_dir_usage (dir);
      if (!clear_work (dir, error) || !vmctl_remove_locked_dir (dir, FACTS_FILE, error))
        return FALSE;
    }
  return TRUE;
}
