/* Layers that are made from a session's disk, and an agent's way back from one. */
#pragma once

#include "store/layer.h"

/* Copies the disk in @dir, which lies over @image, into a new layer with the same contents over
 * @onto. @onto is @image or one of its ancestors. The layer is not sealed yet. */
VmctlLayer *vmctl_generation_from_disk (VmctlStore *store, const char *dir, VmctlLayer *image,
                                        VmctlLayer *onto, GCancellable *cancellable,
                                        GError **error);

/* Makes the disk in @dir, over @snapshot, the next generation of agent @name. Fails if the agent
 * has another generation by now than the one below @snapshot. */
gboolean vmctl_generation_adopt (VmctlStore *store, const char *name, const char *dir,
                                 VmctlLayer *snapshot, GCancellable *cancellable, GError **error);

/* Swaps the agent's generation with the one that an edit, or a rebuild over edits, replaced. */
gboolean vmctl_generation_roll_back (VmctlStore *store, const char *name, GCancellable *cancellable,
                                     GError **error);
