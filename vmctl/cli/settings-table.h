/* What `start --dry-run` prints. */
#pragma once

#include <json-glib/json-glib.h>

/* Prints the result of vmctl_client_plan(), within 100 columns. */
void settings_table_print (JsonObject *settings);
