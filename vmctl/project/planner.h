/* Works out a share's plan, which plan.h describes. */
#pragma once

#include "settings/settings.h"
#include "store/store.h"

/* From a session's settings, whose "project" is a real path unless nothing is shared. */
JsonObject *vmctl_share_plan (VmctlStore *store, VmctlSettings *settings, GError **error);

/* For the settings' table. */
gboolean vmctl_check_share_mode (const char *mode, GError **error);
gboolean vmctl_check_project_pattern (const char *pattern, GError **error);
