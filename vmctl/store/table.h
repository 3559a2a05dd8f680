/* A table in share/: a YAML mapping from names to rows of text. */
#pragma once

#include "base/json.h"
#include "store/store.h"

/* The built-in file @name, and over it the user's own. A row may have @keys, and must have the
 * first @required of them. Each also gets "origin", its file and line. */
JsonObject *vmctl_table_load (VmctlStore *store, const char *name, const char *const *keys,
                              guint required, GError **error);
