/* Finds a project's repository, where that lies outside the project. */
#pragma once

#include "store/store.h"

/* The repository's real path, but only if it points back at @project: an earlier guest may have
 * written the .git file. Otherwise NULL, with *@objection set if that file names an outside folder.
 */
char *vmctl_repository_find_outside (VmctlStore *store, const char *project, char **objection);

/* The top of the checkout that the real path @folder is in, or NULL. A folder that can't be a
 * project doesn't count, or a .git in the home folder would make all projects one. */
char *vmctl_repository_find_top (VmctlStore *store, const char *folder);
