/* What pnpm needs beyond a mark: the members of a workspace each have a node_modules that leads
 * into the top's. A @folder is an absolute path. */
#pragma once

#include "model/network.h"

/* Adds the guest's settings that keep pnpm's store out of the project. */
void vmctl_pnpm_keep_store_at_home (VmctlNetwork *network);

/* Whether @folder has a package that nobody has installed yet, and that the user is likely to
 * install with pnpm. */
gboolean vmctl_pnpm_is_expected (const char *folder);

/* The members that the lock file in @folder lists, as it spells their paths. */
GStrv vmctl_pnpm_list_locked (const char *folder);

/* The patterns for members of the workspace in @folder. */
GStrv vmctl_pnpm_list_patterns (const char *folder);
/* Whether those take in the folder at @path, from the workspace's top. */
gboolean vmctl_pnpm_is_member (GStrv patterns, const char *path);
