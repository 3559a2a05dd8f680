/* BRIDGE */
#pragma once

#include "project/share-settings.h"
#include "settings/settings.h"

JsonObject *vmctl_share_plan (VmctlStore *store, VmctlSettings *settings, GError **error);
/* END BRIDGE */
