/* What a session is told of who its user is: stand-ins for keys, and a name for git. */
#pragma once

#include "agent/definition.h"
#include "model/network.h"

/* Finds the value of each of the definition's secrets, and sets the secret's variable to a
 * stand-in. Gives a list of VmctlSecret. */
GPtrArray *vmctl_credentials_gather (VmctlStore *store, VmctlDefinition *definition,
                                     GCancellable *cancellable, GError **error);

/* Whether any secret has a value, other than a token for a code forge. Opens no keyring. */
gboolean vmctl_credentials_has_key (VmctlStore *store, const VmctlSpec *spec);

/* For settings that are only shown: hides any key that was given as a variable. */
void vmctl_credentials_hide (VmctlDefinition *definition);

/* Adds @secrets to @network, and the user's name and e-mail for git. @project may be NULL. */
void vmctl_credentials_apply (const GPtrArray *secrets, const char *project, VmctlNetwork *network);
