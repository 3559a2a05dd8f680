/* The logins for private registries that a project's own files hold. */
#pragma once

#include "model/network.h"
#include "model/share.h"
#include "store/layer.h"

/* Has the injector swap the stand-ins in the project's .npmrc and its like for their tokens, each
 * at its own registry. Allows no host. Call it after the session's other secrets are added. */
void vmctl_registries_apply (const VmctlShare *share, VmctlNetwork *network);

/* Notes the user's mirrors and the template's npm registry in @share, so that a lockfile that names
 * one is not flagged. */
void vmctl_registries_note_mirrors (VmctlShare *share, const VmctlNetwork *network,
                                    VmctlLayer *template);
