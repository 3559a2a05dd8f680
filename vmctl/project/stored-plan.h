/* Keeps a share's plan in its session's folder, with a check and a spare copy. No jail can write
 * either file. vmctl_changes_load_plan() gives the plan of whichever file is intact. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_SHARE_SPARE_PLAN "share-spare.json"

/* Sets the check of @plan, and also makes the journal's empty folder. */
gboolean vmctl_stored_plan_save (const char *dir, JsonObject *plan, GError **error);

/* The plan, also one with no project. NULL with no error if there is neither a plan nor a journal.
 * If the plan comes from the spare copy, *@damage says why; @damage may be NULL. */
JsonObject *vmctl_stored_plan_load (const char *dir, GError **damage, GError **error);
