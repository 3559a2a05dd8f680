/* Whether a text is JSON that json-glib can safely be given. */
#pragma once

#include <glib.h>

#define VMCTL_JSON_MAX_DEPTH 32

/* One object or array, as RFC 8259 has it, with no half characters, and within the depth. Control
 * characters may stand in a string. The encoding is not looked at. */
gboolean vmctl_json_is_well_formed (const char *text, gsize size);
