/* Plain types of the calls in vmctl/evidence.h. */
#pragma once

#include "vmctl/types.h"

G_BEGIN_DECLS

/* Gets what a session showed @seconds after its start. @text can draw on a terminal, and can do
 * nothing else to it. Returns FALSE to hear no more. */
typedef gboolean (*VmctlReplayFunc) (double seconds, const char *text, gpointer user_data);

G_END_DECLS
