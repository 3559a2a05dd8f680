/* Whether a layer's files are still those that were sealed. */
#pragma once

#include "store/layer.h"

/* Remembers that the files, as they are now, match their digests. */
gboolean vmctl_layer_note_whole (VmctlLayer *layer, GError **error);

/* Checks @layer, but not its parents. Reads its files if @thorough, or if they have been touched
 * since they were last read. A failure is remembered. */
gboolean vmctl_layer_verify (VmctlLayer *layer, gboolean thorough, GError **error);
