/* Reads a terminal recording. */
#pragma once

#include "vmctl/types.h"

/* Gives @func the output, with only those control sequences that draw. */
gboolean vmctl_replay (const char *path, VmctlReplayFunc func, gpointer data, GError **error);
