/* Keyboard and pointer input for a session with a display. xdotool carries it out in the guest. */
#pragma once

#include "session/link.h"

/* The commands, each a GStrv, for @words such as "click" "10" "20". Fails with INVALID_ARGUMENT. */
GPtrArray *vmctl_input_to_commands (const char *const *words, GError **error);

gboolean vmctl_input_send (VmctlStore *store, const VmctlRecord *record, const char *const *words,
                           GCancellable *cancellable, GError **error);
