/* BRIDGE */
#pragma once

#include "project/announce.h"
#include "project/areas.h"

void vmctl_share_announce (VmctlStore *store, JsonObject *plan);
gboolean vmctl_share_has_mode (JsonObject *plan, const char *mode);
JsonObject *vmctl_share_folder (JsonObject *plan, const char *name);
int vmctl_share_open_folder (JsonObject *folder);
char *vmctl_share_show_path (JsonObject *plan, const char *path);
/* END BRIDGE */
