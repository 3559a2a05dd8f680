/* What `vmctl session diff` prints about the disk, beside its changes. */
#pragma once

#include <json-glib/json-glib.h>

/* The flags of the session itself, the packages, and the notes on how the disk was read. */
void disk_print_summary (JsonObject *diff);
/* The notes and the session's flags on standard error, where the output is a patch. */
void disk_give_notices (JsonObject *diff);
/* How many changes each routine rule covers. */
void disk_print_folded (JsonArray *changes);
/* What differs in one change, such as "content, mode 0644 to 4755"; empty if its kind says all. */
char *disk_describe_change (JsonObject *change);
