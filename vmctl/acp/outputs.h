/* Codex's adapter sends a command's output only in `_meta`, for a terminal of the editor's to
 * interpret. This gathers the pieces, and shows them as the tool call's text. */
#pragma once

#include <json-glib/json-glib.h>

GHashTable *vmctl_acp_outputs_new (void);
/* @update is the agent's own. Adds to @shown, the editor's copy of it, when the call ends. */
void vmctl_acp_outputs_note (GHashTable *outputs, JsonObject *update, JsonObject *shown);
