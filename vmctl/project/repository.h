/* Finds the repository of a worktree or a submodule, where that lies outside the project. */
#pragma once

#include "store/store.h"

/* Its real path, but only if it points back at @project: an earlier guest may have written the
 * .git file. Otherwise NULL, with a sentence in *@objection if the file names an outside folder. */
char *vmctl_repository_find_outside (VmctlStore *store, const char *project, char **objection);
