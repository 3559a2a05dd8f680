/* Keeps a share's plan in its session's folder. vmctl_changes_load_plan() reads it back. */
#pragma once

#include <json-glib/json-glib.h>

/* Also makes the journal's empty folder. */
gboolean vmctl_stored_plan_save (const char *dir, JsonObject *plan, GError **error);
