/* Finds the repository of a worktree or a submodule, where that lies outside the project. */
#pragma once

#include "store/store.h"

/* The repository's real path, but only if it points back at @project: an earlier guest may have
 * written the .git file. Otherwise NULL, with *@objection set if that file names an outside folder.
 */
char *vmctl_repository_find_outside (VmctlStore *store, const char *project, char **objection);
