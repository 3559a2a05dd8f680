/* What a start would do, with nothing built or run. */
#pragma once

#include "session/request.h"

/* Refuses what a start would. Gives the settings as vmctl_settings_describe() does, with the
 * computer's mandate among them. */
JsonObject *vmctl_dry_run (VmctlStore *store, const VmctlRequest *request, GError **error);
