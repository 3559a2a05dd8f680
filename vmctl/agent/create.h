/* Makes a file the user's own definition of an agent. */
#pragma once

#include "store/store.h"

/* Checks the file at @path, and keeps a copy as the user's agent @name, with its cloud-config. */
gboolean vmctl_definition_create (VmctlStore *store, const char *name, const char *path,
                                  gboolean replace, GError **error);
