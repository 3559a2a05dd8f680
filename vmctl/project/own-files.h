/* The credential files that earlier guests wrote, such as their own Terraform state, or a key that
 * a test made. They are known by size and digest, so any edit of the user's hides them. */
#pragma once

#include "store/store.h"

#include <json-glib/json-glib.h>

/* The member of a plan that lists them, as objects with "size" and "digest". */
#define VMCTL_PLAN_OWN_FILES "own_files"

/* At the end of the session in @dir. */
void vmctl_own_files_save (const char *dir, JsonObject *plan, JsonArray *files);

/* Lists in @plan those of the sessions on its project that are still kept. */
void vmctl_own_files_recall (VmctlStore *store, JsonObject *plan);
