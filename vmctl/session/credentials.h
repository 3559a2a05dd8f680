/* The stand-ins that a session gets for its user's keys. */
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

/* Adds @secrets to @network, and has git use those that are a forge's tokens. */
void vmctl_credentials_apply (const GPtrArray *secrets, VmctlNetwork *network);
