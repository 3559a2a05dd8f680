/* A replay in which secrets are masked, however the recording has cut them into pieces. */
#pragma once

#include "redact/mask.h"
#include "vmctl/types.h"

/* As vmctl_replay(), but @func gets each piece masked. */
gboolean vmctl_replay_masked (const char *path, VmctlMask *mask, VmctlReplayFunc func,
                              gpointer data, GError **error);
