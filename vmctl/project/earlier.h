/* What other sessions' guests have left in the repositories that a new session shares. */
#pragma once

#include "model/share.h"

/* Adds to @share's "carried" and "others_tips" what the session in @dir has for them. Without
 * these, one guest could commit a held file, and the next pass it to the host by a checkout. */
void vmctl_share_mind_earlier_commits (VmctlShare *share, const char *dir);
