/* BRIDGE */
#pragma once

#include "project/layout.h"
#include "project/stored-share.h"

JsonObject *vmctl_stored_plan_load (const char *dir, GError **damage, GError **error);
/* END BRIDGE */
