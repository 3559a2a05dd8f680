/* What the user's branches have. They are the refs/heads/ and the HEADs of a repository that the
 * guest did not make, as they were before its first change there. All paths are the view's. */
#pragma once

#include "project/git/blob.h"
#include "project/view/guard.h"

typedef struct VmctlBranches VmctlBranches;

/* Borrows @guard, and reads nothing yet. */
VmctlBranches *vmctl_branches_new (VmctlGuard *guard);

/* Call before any change to the host's @path. */
void vmctl_branches_note (VmctlBranches *branches, const char *path);

/* Whether a checkout of one of the branches could turn the host's file at @path, which is @hosts,
 * into the guest's, which is @own at @place and is held for the reason @hold. */
gboolean vmctl_branches_let_pass (VmctlBranches *branches, const char *path, VmctlHold hold,
                                  const char *place, const VmctlState *own,
                                  const VmctlState *hosts);

/* The top of the innermost checkout that @path lies in, or NULL. */
char *vmctl_branches_find_top (VmctlBranches *branches, const char *path);

/* Any blob of the repository whose own folder is @folder, whoever wrote it; or NULL. */
GBytes *vmctl_branches_read_blob (VmctlBranches *branches, const char *folder,
                                  const VmctlGitId *id);
