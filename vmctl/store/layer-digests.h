/* Whether a layer's files are still those that were sealed. */
#pragma once

#include "store/layer.h"

/* Puts the digest of each file among the layer's facts. */
gboolean vmctl_layer_record_digests (VmctlLayer *layer, GError **error);

/* Checks @layer, but not its parents. Reads its files if @thorough, or if they have been touched
 * since they were last read. A failure is remembered. */
gboolean vmctl_layer_verify (VmctlLayer *layer, gboolean thorough, GError **error);
