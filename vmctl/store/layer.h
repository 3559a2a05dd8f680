/* Layers: the unchanging disk images that templates, generations and snapshots are made of. Each
 * is a folder with a qcow2 file over its parent's. An open layer and its ancestors can't be
 * collected. */
#pragma once

#include "store/store.h"

#define VMCTL_LAYER_DISK "disk.qcow2"

typedef struct VmctlLayer VmctlLayer;

struct VmctlLayer
{
  char *id;
  char *dir;
  VmctlLayerFacts *made;
  VmctlLayer *parent; /* NULL for a template. */
  int lock;
  gboolean sealed;
};

/* Fails with NOT_FOUND, also for a NULL @id. */
VmctlLayer *vmctl_layer_open (VmctlStore *store, const char *id, GError **error);
/* The same, but a missing layer is no error, and leaves *@layer NULL. */
gboolean vmctl_layer_open_if_present (VmctlStore *store, const char *id, VmctlLayer **layer,
                                      GError **error);
/* A layer to fill in; with a @parent, it starts with an empty disk over the parent's. */
VmctlLayer *vmctl_layer_new (VmctlStore *store, VmctlLayer *parent, GError **error);
/* Makes the raw image at @raw the disk of a new @layer, and removes it. */
gboolean vmctl_layer_take_raw_disk (VmctlLayer *layer, const char *raw, GCancellable *cancellable,
                                    GError **error);
/* Makes @layer durable and read-only. Freeing a layer that is not sealed removes it. */
gboolean vmctl_layer_seal (VmctlLayer *layer, GError **error);
void vmctl_layer_free (VmctlLayer *layer);

char *vmctl_layer_file (VmctlLayer *layer, const char *name);
VmctlLayer *vmctl_layer_root (VmctlLayer *layer);

VmctlLayerKind vmctl_layer_kind (const VmctlLayer *layer);
/* The name of the template or agent that @layer was built for. */
const char *vmctl_layer_owner (const VmctlLayer *layer);
/* Whether VMs on it have a screen, a keyboard and a pointer. */
gboolean vmctl_layer_has_display (VmctlLayer *layer);

/* @layer may be NULL. */
VmctlLayerInfo *vmctl_layer_describe (VmctlLayer *layer);
/* The digest that the file @name had when @layer was sealed, or NULL. */
const char *vmctl_layer_get_digest (const VmctlLayer *layer, const char *name);
/* The folder that a layer has, or would have. */
char *vmctl_layer_dir (VmctlStore *store, const char *id);

/* Makes an empty disk over @layer in @dir, which lies two folders below the store's data. */
gboolean vmctl_layer_make_overlay (VmctlLayer *layer, const char *dir, GError **error);

/* Adds to @ids every layer that something still refers to. */
typedef gboolean (*VmctlLayerRootsFunc) (VmctlStore *store, GPtrArray *ids, GError **error);
typedef gboolean (*VmctlLayerRemoveFunc) (const char *dir, GError **error);

/* Removes the layers that are neither open, nor needed by one that @find_roots names. @clear_work
 * first takes away what an interrupted build left in each. Adds to *@freed. */
gboolean vmctl_layer_collect (VmctlStore *store, VmctlLayerRootsFunc find_roots,
                              VmctlLayerRemoveFunc clear_work, gint64 *freed, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlLayer, vmctl_layer_free)
