/* What `vmctl session diff` prints about the disk, beside its changes. */
#pragma once

#include <json-glib/json-glib.h>

/* The flags of the session itself, the packages, and the notes on how the disk was read. */
void disk_print_summary (JsonObject *diff);
/* What differs in one change, such as "content, mode 0644 to 4755"; empty if its kind says all. */
char *disk_describe_change (JsonObject *change);
