/* A git worktree and a branch for one task, beside the project. */
#pragma once

#include "store/store.h"

/* The real path of PROJECT.worktrees/NAME, which it makes unless that is there. */
char *vmctl_worktree_ensure (VmctlStore *store, const char *project, const char *name,
                             GCancellable *cancellable, GError **error);

/* The default name of a session in the worktree of @branch. */
char *vmctl_worktree_name_session (const char *branch);
