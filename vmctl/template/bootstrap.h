/* Makes a template's disk and kernel from a recipe, with mmdebstrap. */
#pragma once

#include "store/layer.h"
#include "template/recipe.h"

gboolean vmctl_bootstrap (VmctlStore *store, const VmctlRecipe *recipe, VmctlLayer *layer,
                          GCancellable *cancellable, GError **error);

/* Tries what a build needs of the host. */
gboolean vmctl_bootstrap_check (GCancellable *cancellable, GError **error);

/* Removes a build's work from a layer's folder. Its files may belong to the user's subordinate
 * ids, which puts them beyond a plain removal. */
gboolean vmctl_bootstrap_clear_work (const char *layer_dir, GError **error);
