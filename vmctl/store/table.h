/* A table in share/: a YAML mapping from names to rows of text. */
#pragma once

#include "store/store.h"

/* A list of values of @type: the rows of the built-in file @name, and over them the user's own. The
 * type's first two fields get a row's name, and its file and line. The others, all texts, are the
 * keys that a row may have, or must have if they are REQUIRED. */
GPtrArray *vmctl_table_load (VmctlStore *store, const char *name, const VmctlType *type,
                             GError **error);
