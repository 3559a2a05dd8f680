/* Whether a layer's files are still those that were sealed. */
#pragma once

#include "store/layer.h"

/* Puts the digest of each file among the layer's facts. */
gboolean vmctl_layer_record_digests (VmctlLayer *layer, GError **error);

/* Of this layer alone. Reads it whole if @thorough, or if its files have been touched since they
 * were last read. A failure is remembered. */
gboolean vmctl_layer_verify (VmctlLayer *layer, gboolean thorough, GError **error);
