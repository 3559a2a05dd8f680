/* The folders that a guest has ever been able to write. A link in one may be a guest's, also long
 * after its session was removed, so nothing is ever taken off this list. */
#pragma once

#include "model/share.h"
#include "store/store.h"

/* Adds the folders of @share, if its guest can change them. */
gboolean vmctl_ever_shared_add (VmctlStore *store, const VmctlShare *share, GError **error);

/* Adds those of the sessions from before there was a list. Only the first call does any work. */
void vmctl_ever_shared_catch_up (VmctlStore *store);

/* The outermost such folder that is or holds the real path @folder, or NULL. */
char *vmctl_ever_shared_find (VmctlStore *store, const char *folder);
