/* A settings file with tokens in it, such as .npmrc or .mcp.json, as a mixed file. The guest has
 * stand-ins for the tokens. A merge puts each token back into the setting that it came from, and
 * brings that setting back if the guest has removed it. */
#pragma once

#include "project/mixed/mixed.h"

extern const VmctlMixedFormat vmctl_mixed_token_file;

/* Whether the change could send one of the host's tokens elsewhere, or asks for another in its
 * place. Also TRUE if it can't be merged. */
gboolean vmctl_token_file_is_steered (const VmctlMixedChange *change);

/* What the guest sees of a file that git tracks: the host's @file, but with each setting that holds
 * a token as in @committed. A stand-in there would be a change, which `git commit -a` would record.
 */
GBytes *vmctl_token_file_clean_tracked (GBytes *file, GBytes *committed);
