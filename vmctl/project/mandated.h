/* The part of a share that the computer's mandate decides. */
#pragma once

#include "model/share.h"
#include "settings/mandate-file.h"

/* The lists of share/project.yaml that make exceptions. The others protect. */
#define VMCTL_EXCEPTING_LISTS                                                                      \
  "not-secrets", "fixtures", "dependencies", "git-writable", "git-inert", "git-settings"

/* Whether the user's project.yaml may only add protections. */
gboolean vmctl_mandate_fixes_file_lists (const VmctlMandateFile *mandate);

/* Adds what @mandate hides or holds, so that no `unhide` or `unhold` lifts it. @share has all its
 * areas. Fails if one of them lies inside a folder that is to be hidden. */
gboolean vmctl_share_obey_mandate (VmctlShare *share, VmctlStore *store,
                                   const VmctlMandateFile *mandate, GError **error);
