/* Reads the user's own git configuration, and writes the guest's. */
#pragma once

#include "model/network.h"

/* Adds the guest's files to @network. @allowed is the "settings" list of share/guest-git.yaml, and
 * @project may be NULL. Gives the value of core.hooksPath in the project's repository, or NULL. */
char *vmctl_user_git_pass_on (const char *project, GStrv allowed, VmctlNetwork *network);
