/* The hosts that a guest was denied, for a closing summary or a failed build. */
#pragma once

#include <json-glib/json-glib.h>

/* If the log's @entry is a denial that is new to @denials, adds {"host", "port", "rule", "reason",
 * "fix"}. The list stops growing at a length that a person might still read. */
void vmctl_denials_note (JsonArray *denials, JsonObject *entry);
