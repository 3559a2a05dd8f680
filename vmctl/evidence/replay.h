/* Reads a terminal recording. */
#pragma once

#include "redact/mask.h"
#include "vmctl/types.h"

/* Gives @func the output, with only those control sequences that draw. */
gboolean vmctl_replay (const char *path, VmctlReplayFunc func, gpointer data, GError **error);
/* The same, with secrets masked, however the recording has cut them into pieces. */
gboolean vmctl_replay_masked (const char *path, VmctlMask *mask, VmctlReplayFunc func,
                              gpointer data, GError **error);
