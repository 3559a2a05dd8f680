/* `vmctl project init`: a .vmctl.yaml from what a project's files show. */
#pragma once

#include "model/toolchain.h"
#include "store/store.h"

/* Writes the file, unless something is in its place. It is not approved: a guest may have written
 * the files that it comes from. */
VmctlProjectDraft *vmctl_draft_write (VmctlStore *store, const char *project, GError **error);
