/* Layers that are made from a session's disk, and an agent's way back from one. */
#pragma once

#include "store/layer.h"

/* A new layer over @onto, one of the ancestors of @image or itself, that reads as the disk in @dir
 * does over @image. It is not sealed yet, and @dir is only read. */
VmctlLayer *vmctl_generation_from_disk (VmctlStore *store, const char *dir, VmctlLayer *image,
                                        VmctlLayer *onto, GCancellable *cancellable,
                                        GError **error);

/* Makes the disk in @dir, over @snapshot, the next generation of agent @name. Fails if the agent
 * has moved on from that snapshot's. */
gboolean vmctl_generation_adopt (VmctlStore *store, const char *name, const char *dir,
                                 VmctlLayer *snapshot, GCancellable *cancellable, GError **error);

/* Swaps the agent's generation with the one that an edit, or a rebuild over edits, replaced. */
gboolean vmctl_generation_roll_back (VmctlStore *store, const char *name, GCancellable *cancellable,
                                     GError **error);
