/* The credential files that earlier guests wrote, such as their own Terraform state, or a key that
 * a test made. They are known by size and digest, so any edit of the user's hides them. */
#pragma once

#include "model/share.h"
#include "store/store.h"

/* Keeps the VmctlOwnFiles in @files, at the end of the session in @dir. */
void vmctl_own_files_save (const char *dir, const VmctlShare *share, GPtrArray *files);

/* Adds to @share those of all kept sessions on its project. */
void vmctl_own_files_recall (VmctlStore *store, VmctlShare *share);
