/* Layers that are made from a session's disk, and an agent's way back from one. */
#include "agent/generations.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "sandbox/jail.h"

#define NEW_DISK ("/layers/new/" VMCTL_LAYER_DISK)
/* Each edit adds a layer, and a chain of layers has a limit. */
#define MAX_EDITS 40

/* qemu-img runs in a jail, since a hostile QEMU could have written @disk. */
static gboolean
rebase (const char *disk, VmctlLayer *image, VmctlLayer *onto, GCancellable *cancellable,
        GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("merging the disks");
  g_autofree char *backing = vmctl_path ("../../layers", onto->id, VMCTL_LAYER_DISK);

  vmctl_jail_add (jail, "--bind", disk, NEW_DISK, NULL);
  for (VmctlLayer *layer = image; layer != NULL; layer = layer->parent)
    {
      g_autofree char *file = vmctl_layer_file (layer, VMCTL_LAYER_DISK);
      g_autofree char *inside = vmctl_path ("/layers", layer->id, VMCTL_LAYER_DISK);

      vmctl_jail_add (jail, "--ro-bind", file, inside, NULL);
    }
  return vmctl_jail_start (jail,
                           VMCTL_ARGV ("/usr/bin/qemu-img", "rebase", "-q", "-f", "qcow2", "-F",
                                       "qcow2", "-b", backing, NEW_DISK),
                           error)
         && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error);
}

VmctlLayer *
vmctl_generation_from_disk (VmctlStore *store, const char *dir, VmctlLayer *image, VmctlLayer *onto,
                            GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLayer) layer =
      vmctl_store_check_space (store, vmctl_dir_usage (dir) + (VMCTL_GIB), "copy a session's disk",
                               error)
          ? vmctl_layer_new (store, onto, error)
          : NULL;
  g_autofree char *source = vmctl_path (dir, VMCTL_LAYER_DISK);
  g_autofree char *disk = layer != NULL ? vmctl_layer_file (layer, VMCTL_LAYER_DISK) : NULL;

  if (layer == NULL
      || !vmctl_run (VMCTL_ARGV ("/bin/cp", "--reflink=auto", "--", source, disk), NULL, NULL,
                     cancellable, error)
      || (!g_str_equal (image->id, onto->id) && !rebase (disk, image, onto, cancellable, error)))
    return NULL;
  layer->made->agent = g_strdup (image->parent->made->agent);
  layer->made->generation = image->parent->made->generation;
  return g_steal_pointer (&layer);
}

/* Saves @record with the layer @id as its generation, and with no snapshots. */
static gboolean
switch_to (VmctlStore *store, const char *name, const VmctlBuilt *record, char *id, GError **error)
{
  VmctlBuilt next = { .layer = id, .previous = record->layer, .generation = record->generation };

  return vmctl_store_save_built (store, "agent", name, &next, error);
}

gboolean
vmctl_generation_adopt (VmctlStore *store, const char *name, const char *dir, VmctlLayer *snapshot,
                        GCancellable *cancellable, GError **error)
{
  vmctl_autofd int lock = vmctl_store_lock_build (store, "agent", name, cancellable, error);
  g_autoptr (VmctlBuilt) record =
      lock >= 0 ? vmctl_store_load_built (store, "agent", name, error) : NULL;
  VmctlLayer *old = snapshot->parent;
  guint edits = 0;

  if (record == NULL)
    return FALSE;
  if (g_strcmp0 (record->layer, old->id) != 0)
    return vmctl_fail (error, WRONG_ETAG,
                       "agent '%s' has changed since this edit began\nEdit it again; `vmctl "
                       "session cp` gets files out of this session.",
                       name);
  for (const VmctlLayer *below = old; below != NULL; below = below->parent)
    edits += below->made->edited ? 1 : 0;
  if (edits >= MAX_EDITS)
    return vmctl_fail (error, NO_SPACE,
                       "agent '%s' has had %d edits, and can take no more\nMove them to its "
                       "cloud-init, and run `vmctl agent build %s --refresh`.",
                       name, MAX_EDITS, name);

  g_autoptr (VmctlLayer) layer =
      vmctl_generation_from_disk (store, dir, snapshot, old, cancellable, error);

  if (layer == NULL)
    return FALSE;
  layer->made->key = g_strdup (old->made->key);
  layer->made->copies = g_strdup (old->made->copies);
  layer->made->edited = TRUE;
  layer->made->generation = ++record->generation;
  return vmctl_layer_seal (layer, error) && switch_to (store, name, record, layer->id, error);
}

gboolean
vmctl_generation_roll_back (VmctlStore *store, const char *name, GCancellable *cancellable,
                            GError **error)
{
  vmctl_autofd int lock = vmctl_check_name ("agent", name, error)
                              ? vmctl_store_lock_build (store, "agent", name, cancellable, error)
                              : -1;
  g_autoptr (VmctlBuilt) record =
      lock >= 0 ? vmctl_store_load_built (store, "agent", name, error) : NULL;

  if (record != NULL && record->previous == NULL)
    return vmctl_fail (error, NOT_FOUND,
                       "agent '%s' has no other generation\nOnly `vmctl agent edit` leaves one.",
                       name);
  return record != NULL && switch_to (store, name, record, record->previous, error);
}
